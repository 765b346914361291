#include "model/thread_scan.h"

#include "lib/diag.h"
#include "lib/intern.h"
#include "model/dispatch.h"
#include "model/lineage.h"

#define RECENT_REFS 256

/* All events with the same ids, folded into one. */
struct thread_ref {
	struct ids ids;
	u64 first, named_at;
	char comm[COMM_SIZE];
};

struct thread_scan {
	struct map thread_refs;
	struct thread_ref *latest;
	struct thread_ref *recent[RECENT_REFS]; /* in front of the map */
	fact_list facts;
	/*
	 * One thread may be counted in several ways, so each way has its own count: births by
	 * record and by tracepoint, and references by which of their ids are known.
	 */
	u32 births[FACT_SEEN], refs_by_ids[2][2];
	u32 most; /* the highest of those counts */
};

struct scan_hook {
	const char *event;
	void (*count)(struct thread_scan *thread_scan, const struct event *event);
	const char *fields[4];
};

static bool same_ids(struct ids a, struct ids b)
{
	return a.tid == b.tid && a.kernel_tid == b.kernel_tid && a.pid == b.pid;
}

static void count_thread(struct thread_scan *thread_scan, u32 *counter)
{
	++*counter;
	thread_scan->most = MAX(thread_scan->most, *counter);
}

static NOINLINE struct thread_ref *add_thread_ref(struct thread_scan *thread_scan, u64 key,
						  struct ids ids)
{
	struct thread_ref *s = NEW(struct thread_ref);

	*s = (struct thread_ref){ .ids = ids, .first = U64_MAX };
	map_put_ptr(&thread_scan->thread_refs, key, s);
	count_thread(thread_scan,
		     &thread_scan->refs_by_ids[ids.tid == NO_ID][ids.kernel_tid == NO_ID]);
	return s;
}

static NOINLINE struct thread_ref *look_up_ref(struct thread_scan *thread_scan, struct ids ids)
{
	u64 key = key_pair(ids.pid ^ ids.tid ^ ids.kernel_tid, MAX(ids.tid, ids.kernel_tid));
	struct thread_ref *s;

	while ((s = map_ptr(&thread_scan->thread_refs, key)) && !same_ids(s->ids, ids))
		key += BIT(63) + BIT(32);
	return s ?: add_thread_ref(thread_scan, key, ids);
}

static ALWAYS_INLINE struct thread_ref *find_ref(struct thread_scan *thread_scan, struct ids ids,
						 u64 time)
{
	u32 place = 2 * (u32)MAX(ids.tid, ids.kernel_tid) + (ids.tid == NO_ID);
	struct thread_ref **recent = &thread_scan->recent[place % RECENT_REFS];

	if (unlikely(!*recent || !same_ids((*recent)->ids, ids)))
		*recent = look_up_ref(thread_scan, ids);
	if (unlikely(time < (*recent)->first))
		(*recent)->first = time;
	return *recent;
}

static void add_fact(struct thread_scan *thread_scan, struct fact fact)
{
	if (fact.kind < FACT_SEEN)
		count_thread(thread_scan, &thread_scan->births[fact.kind]);
	fact.order = thread_scan->facts.n;
	vec_push(&thread_scan->facts, fact);
}

static struct ids own_ids(const struct event *event)
{
	return (struct ids){ event->pid, event->tid, event->kernel_tid };
}

static struct ids ids_in_field(const struct event *event, int field)
{
	return (struct ids){ NO_ID, NO_ID,
			     (s32)field_number(event->class->scan_fields[field], event) };
}

/* A thread that a tracepoint mentions: its id in one field, its name in the next. */
static void count_mention(struct thread_scan *thread_scan, const struct event *event, int field)
{
	struct thread_ref *s = find_ref(thread_scan, ids_in_field(event, field), event->time);
	const struct field *comm = event->class->scan_fields[field + 1];

	if (comm && event->time >= s->named_at) {
		s->named_at = event->time;
		if (likely(comm->kind == FIELD_CHARS && comm->size == sizeof(s->comm)))
			memcpy(s->comm, event->data + comm->offset, sizeof(s->comm));
		else
			bytes_copy(s->comm, sizeof(s->comm), field_bytes(comm, event));
	}
}

static void count_one(struct thread_scan *thread_scan, const struct event *event)
{
	count_mention(thread_scan, event, 0);
}

static void count_switch(struct thread_scan *thread_scan, const struct event *event)
{
	count_mention(thread_scan, event, 0);
	count_mention(thread_scan, event, 2);
	/* No process's own events would show the idle task leaving. */
	if (!ids_in_field(event, 0).kernel_tid)
		event->class->flags |= CLASS_EVERY_THREAD;
}

static void count_traced_fork(struct thread_scan *thread_scan, const struct event *event)
{
	add_fact(thread_scan, (struct fact){ .kind = FACT_TRACED_BIRTH,
					     .time = event->time,
					     .ids = ids_in_field(event, 0),
					     .parent = ids_in_field(event, 1) });
}

static void count_fork(struct thread_scan *thread_scan, const struct event *event)
{
	const struct task_payload *task = (const void *)event->data;

	add_fact(thread_scan,
		 (struct fact){ .kind = FACT_BIRTH,
				.time = event->time,
				.ids = own_ids(event),
				.parent = { task->parent_pid, task->parent_tid, NO_ID } });
}

static void count_name(struct thread_scan *thread_scan, const struct event *event)
{
	const struct task_payload *task = (const void *)event->data;

	add_fact(thread_scan, (struct fact){ .kind = FACT_NAME,
					     .time = event->time,
					     .ids = own_ids(event),
					     .name = task->name });
}

static void count_other(struct thread_scan *thread_scan, const struct event *event)
{
	const struct switch_payload *sw = (const void *)event->data;

	find_ref(thread_scan, (struct ids){ sw->other_pid, sw->other_tid, NO_ID }, event->time);
}

static const struct scan_hook hooks[] = {
	{ "sched:sched_switch",
	  count_switch,
	  { "prev_pid", "prev_comm?", "next_pid", "next_comm?" } },
	{ "sched:sched_waking", count_one, { "pid", "comm?" } },
	{ "sched:sched_wakeup", count_one, { "pid", "comm?" } },
	{ "sched:sched_wakeup_new", count_one, { "pid", "comm?" } },
	{ "sched:sched_process_fork", count_traced_fork, { "child_pid", "parent_pid" } },
	{ "task:fork", count_fork, { NULL } },
	{ "task:name", count_name, { NULL } },
	{ "task:exec", count_name, { NULL } },
	{ "task:switch", count_other, { NULL } },
};

void thread_scan_prepare(struct event_class *class)
{
	if (!class->node->thread_scan)
		class->node->thread_scan = NEW(struct thread_scan);
	for (const struct scan_hook *hook = hooks; hook < hooks + COUNT(hooks); hook++)
		if (streq(hook->event, class->name) &&
		    !class_bind(class, hook->fields, COUNT(hook->fields), class->scan_fields))
			class->thread_scan = hook;
	dispatch_bind_first_pass(class);
}

int thread_scan_count(const struct event *event, const char *input)
{
	struct event_class *class = event->class;
	struct thread_scan *thread_scan = class->node->thread_scan;
	struct thread_ref *latest = thread_scan->latest;

	class->occurs = true;
	if (unlikely(class->first_pass))
		dispatch_first_pass(event);
	if (unlikely(event->cpu >= CPUS_LIMIT))
		return fail("%s has an event on CPU %d, past the limit of %d CPUs\n"
			    "  It is probably damaged; record again.",
			    input, event->cpu, CPUS_LIMIT);
	if (event->cpu >= 0 && !(class->flags & CLASS_SETUP))
		(node_cpu(class->node, event->cpu) ?: node_add_cpu(class->node, event->cpu))
			->active = true;
	if (latest && same_ids(latest->ids, own_ids(event)) && event->time >= latest->first &&
	    !class->thread_scan)
		return 0;

	thread_scan->latest = find_ref(thread_scan, own_ids(event), event->time);
	if (class->thread_scan)
		class->thread_scan->count(thread_scan, event);
	/*
	 * A thread has up to four facts: its birth and its name, each by record and by tracepoint.
	 */
	if (unlikely(thread_scan->most > THREADS_LIMIT ||
		     thread_scan->facts.n > 4ULL * THREADS_LIMIT))
		return fail("%s is past the limit of %d threads\n"
			    "  Record a shorter time, or only the program.",
			    input, THREADS_LIMIT);
	return 0;
}

bool thread_scan_has_pid(const struct node *node, s32 pid)
{
	if (node->thread_scan) {
		map_each(slot, &node->thread_scan->thread_refs)
			if (((const struct thread_ref *)slot->ptr)->ids.pid == pid)
				return true;
	}
	return false;
}

static void forget_counts(struct thread_scan *thread_scan)
{
	map_free_all(&thread_scan->thread_refs);
	vec_free(&thread_scan->facts);
}

void thread_scan_finish(struct node *node)
{
	struct thread_scan *thread_scan = node->thread_scan;

	if (!thread_scan)
		return;
	map_each(slot, &thread_scan->thread_refs) {
		const struct thread_ref *s = slot->ptr;

		add_fact(thread_scan,
			 (struct fact){ .kind = FACT_SEEN, .time = s->first, .ids = s->ids });
		if (*s->comm)
			add_fact(thread_scan,
				 (struct fact){ .kind = FACT_TRACED_NAME,
						.time = s->named_at,
						.ids = s->ids,
						.name = intern_n(s->comm, COMM_SIZE) });
	}
	lineage_build(node, &thread_scan->facts);
	forget_counts(thread_scan);
}

void thread_scan_free(struct node *node)
{
	if (node->thread_scan)
		forget_counts(node->thread_scan);
	free(node->thread_scan);
}
