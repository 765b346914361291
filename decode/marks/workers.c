#include "decode/marks/workers.h"

#define ENTRY(kind) (2 * (kind))
#define EXIT(kind) (2 * (kind) + 1)
#define LABEL_LIMIT 1000 /* bytes, so that two fit a locator */

enum {
	HAS_ID = 1,
	HAS_TYPE = 2,
	HAS_KIND = 4,
	HAS_TEXTS = 8,
	SILENT = 16
};

struct payload {
	u64 id, type;
	u32 label, source; /* locators */
};

/* clang-format off */
#define PAIR(kind, name, role, flags) \
	[ENTRY(kind)] = { name "_enter", role "_enter", flags }, \
	[EXIT(kind)] = { name "_exit", role "_exit", flags }
/* clang-format on */

static const struct {
	const char *name, *role;
	unsigned flags;
} classes[OPENMP_CLASSES] = {
	PAIR(IN_BARRIER, "barrier", "from_task:barrier", 0),
	PAIR(IN_TASKWAIT, "taskwait", "from_task:taskwait", 0),
	PAIR(IN_TASKGROUP, "taskgroup", "from_task:taskgroup", 0),
	PAIR(IN_LOCK, "lock", "from_task:mutex_lock", 0),
	PAIR(IN_FORK, "parallel", "from_task:fork_join", HAS_ID),
	PAIR(IN_CHILD, "child", "from_task:child", SILENT),
	PAIR(IN_IDLE, "idle", "busy_wait", 0),
	[ENTRY(IN_TASK)] = { "task_start", "task_start", HAS_ID },
	[EXIT(IN_TASK)] = { "task_end", "task_end", HAS_ID },
	[TELL_IMPLICIT_TASK] = { "implicit_task_start", "task_start", HAS_ID | HAS_KIND },
	[TELL_PAUSE] = { "task_pause", "task_pause", HAS_ID },
	[TELL_BLOCK] = { "task_block", "task_block", SILENT },
	[TELL_UNBLOCK] = { "task_unblock", "task_unblock", SILENT },
	[TELL_LABEL] = { "task_label", "task_label", HAS_TYPE | HAS_TEXTS },
	[TELL_CREATE] = { "task_create", "task_create", HAS_ID | HAS_TYPE },
	[TELL_DEPENDENCE_BEGIN] = { "task_release", "dependence_begin", HAS_ID },
	[TELL_DEPENDENCE_END] = { "dependence_end", "dependence_end", HAS_ID | SILENT },
	[TELL_THREAD_BEGIN] = { "thread_begin", "thread_resume" },
	[TELL_THREAD_END] = { "thread_end", "thread_shutdown" },
	[TELL_KNOWN] = { "known", "stack_empty", SILENT },
	[TELL_UNKNOWN] = { "unknown", "stack_unknown", SILENT },
};

#define ADD_FIELD(class, name, member, kind)                                           \
	class_add_field(class, (struct field){ name, offsetof(struct payload, member), \
					       sizeof((struct payload){ 0 }.member), kind })

void workers_prepare(struct telling *telling, struct node *node)
{
	for (enum openmp_class i = 0; i < OPENMP_CLASSES; i++) {
		unsigned flags = classes[i].flags;
		struct event_class *class =
			class_new(node, intern_format("openmp:%s", classes[i].name),
				  flags & SILENT ? CLASS_SILENT : 0);

		class->role = intern_format("runtime:%s", classes[i].role);
		class->describe = describe_fields;
		if (flags & HAS_ID)
			ADD_FIELD(class, "id", id, FIELD_NUMBER);
		if (flags & (HAS_TYPE | HAS_KIND))
			ADD_FIELD(class, flags & HAS_TYPE ? "type" : "of_type", type, FIELD_NUMBER);
		if (flags & HAS_TEXTS) {
			ADD_FIELD(class, "label", label, FIELD_LOCATOR);
			ADD_FIELD(class, "source", source, FIELD_LOCATOR);
		}
		telling->classes[i] = class;
	}
}

struct event *worker_tell(struct omp_worker *w, enum openmp_class class, u64 id, u64 type)
{
	struct made *made = outbox_add(w->telling->outbox, &w->like, w->telling->classes[class]);

	made->event.time = w->telling->time;
	made->words[0] = id;
	made->words[1] = type;
	return &made->event;
}

void worker_tell_label(struct omp_worker *w, u64 type, const char *label, const char *source,
		       buffer *room)
{
	u32 first = strnlen(label, LABEL_LIMIT), second = strnlen(source, LABEL_LIMIT);
	const struct payload payload = { .type = type,
					 .label = first << 16 | sizeof(payload),
					 .source = second << 16 | (sizeof(payload) + first) };
	struct event *event = worker_tell(w, TELL_LABEL, 0, type);

	room->n = 0;
	buffer_add(room, &payload, sizeof(payload));
	buffer_add(room, label, first);
	buffer_add(room, source, second);
	event->data = room->at;
	event->size = room->n;
}

static bool is_in(const struct omp_worker *w, enum frame_kind kind)
{
	return w->frames.n && vec_last(&w->frames)->kind == kind;
}

static void push(struct omp_worker *w, enum frame_kind kind, u64 id, u64 type)
{
	/* Who waits for a lock keeps the thread, and so still counts as running. */
	bool blocks = is_in(w, IN_TASK) && kind != IN_LOCK;

	worker_tell(w, type ? TELL_IMPLICIT_TASK : ENTRY(kind), id, type);
	if (blocks)
		worker_tell(w, TELL_BLOCK, 0, 0);
	vec_push(&w->frames, (struct frame){ kind, blocks, id });
}

void worker_enter(struct omp_worker *w, enum frame_kind kind, u64 id, u64 type)
{
	if (kind == IN_TASK && is_in(w, IN_TASK))
		push(w, IN_CHILD, 0, 0);
	push(w, kind, id, type);
}

size_t worker_find(const struct omp_worker *w, enum frame_kind kind, u64 task)
{
	size_t depth = w->frames.n;

	while (depth && (w->frames.at[depth - 1].kind != kind ||
			 (kind == IN_TASK && w->frames.at[depth - 1].id != task)))
		depth--;
	return depth;
}

void worker_leave(struct omp_worker *w, size_t depth, bool pauses)
{
	while (w->frames.n > depth || is_in(w, IN_CHILD)) {
		const struct frame *frame = &w->frames.at[--w->frames.n];

		if (frame->blocks)
			worker_tell(w, TELL_UNBLOCK, 0, 0);
		worker_tell(w, pauses && w->frames.n == depth ? TELL_PAUSE : EXIT(frame->kind),
			    frame->id, 0);
	}
}

void worker_empty(struct omp_worker *w)
{
	worker_leave(w, 0, false);
	if (!w->known)
		worker_tell(w, TELL_KNOWN, 0, 0);
	w->known = true;
	w->team = 0;
}

void worker_forget(struct omp_worker *w)
{
	w->frames.n = 0;
	w->known = false;
	worker_tell(w, TELL_UNKNOWN, 0, 0);
}
