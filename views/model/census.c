#include "views/model/census.h"

#include "lib/diag.h"
#include "lib/name.h"

/* In the order in which they apply at one instant. */
enum fact_kind {
	FACT_BIRTH,
	FACT_TRACED_BIRTH,
	FACT_SEEN,
	FACT_NAME,
	FACT_TRACED_NAME
};

struct ids {
	s32 pid, tid, kernel_tid;
};

struct fact {
	u64 time;
	enum fact_kind kind;
	u32 order;
	struct ids ids, parent;
	const char *name;
};

/* All events with the same ids, folded into one. */
struct sighting {
	struct ids ids;
	u64 first, named_at;
	char comm[COMM_SIZE];
};

/* From some time on, a thread of the kernel has this id in the recorder's PID namespace. */
struct alias {
	u64 since;
	s32 tid;
	struct alias *earlier;
};

struct census {
	struct map sightings;
	struct sighting *latest;
	VEC(struct fact) facts;
	/* Each way of telling of threads counts them anew: the two births, and which ids are known.
	 */
	u32 births[FACT_SEEN], sighted[2][2];
	u32 most; /* by any one way */
	struct map threads, processes; /* the latest to have each id */
	struct map told_once; /* threads whose fork's tracepoint has yet to come */
	struct map makers; /* by thread, the process that forked it */
};

struct census_hook {
	const char *event;
	void (*count)(struct census *census, const struct event *event);
	const char *fields[4];
};

static bool same_ids(struct ids a, struct ids b)
{
	return a.tid == b.tid && a.kernel_tid == b.kernel_tid && a.pid == b.pid;
}

static void count_thread(struct census *census, u32 *way)
{
	++*way;
	census->most = MAX(census->most, *way);
}

static NOINLINE struct sighting *add_sighting(struct census *census, u64 key, struct ids ids)
{
	struct sighting *s = NEW(struct sighting);

	*s = (struct sighting){ .ids = ids, .first = U64_MAX };
	map_put_ptr(&census->sightings, key, s);
	count_thread(census, &census->sighted[ids.tid == NO_ID][ids.kernel_tid == NO_ID]);
	return s;
}

static ALWAYS_INLINE struct sighting *sight(struct census *census, struct ids ids, u64 time)
{
	u64 key = key_pair(ids.pid ^ ids.tid ^ ids.kernel_tid, MAX(ids.tid, ids.kernel_tid));
	struct sighting *s;

	while ((s = map_ptr(&census->sightings, key)) && !same_ids(s->ids, ids))
		key += BIT(63) + BIT(32);
	s = s ?: add_sighting(census, key, ids);
	s->first = MIN(s->first, time);
	return s;
}

static void add_fact(struct census *census, struct fact fact)
{
	if (fact.kind < FACT_SEEN)
		count_thread(census, &census->births[fact.kind]);
	fact.order = census->facts.n;
	vec_push(&census->facts, fact);
}

static struct ids own_ids(const struct event *event)
{
	return (struct ids){ event->pid, event->tid, event->kernel_tid };
}

static struct ids ids_in_field(const struct event *event, int field)
{
	return (struct ids){ NO_ID, NO_ID,
			     (s32)field_number(event->class->census_fields[field], event) };
}

/* A thread that a tracepoint mentions: its id in one field, its name in the next. */
static void count_mention(struct census *census, const struct event *event, int field)
{
	struct sighting *s = sight(census, ids_in_field(event, field), event->time);
	const struct field *comm = event->class->census_fields[field + 1];

	if (comm && event->time >= s->named_at) {
		s->named_at = event->time;
		if (likely(comm->kind == FIELD_CHARS && comm->size == sizeof(s->comm)))
			memcpy(s->comm, event->data + comm->offset, sizeof(s->comm));
		else
			bytes_copy(s->comm, sizeof(s->comm), field_bytes(comm, event));
	}
}

static void count_one(struct census *census, const struct event *event)
{
	count_mention(census, event, 0);
}

static void count_switch(struct census *census, const struct event *event)
{
	count_mention(census, event, 0);
	count_mention(census, event, 2);
	/* No process's own events would show the idle task leaving. */
	if (!ids_in_field(event, 0).kernel_tid)
		event->class->flags |= CLASS_EVERY_THREAD;
}

static void count_traced_fork(struct census *census, const struct event *event)
{
	add_fact(census, (struct fact){ .kind = FACT_TRACED_BIRTH,
					.time = event->time,
					.ids = ids_in_field(event, 0),
					.parent = ids_in_field(event, 1) });
}

static void count_fork(struct census *census, const struct event *event)
{
	const struct task_payload *task = (const void *)event->data;

	add_fact(census, (struct fact){ .kind = FACT_BIRTH,
					.time = event->time,
					.ids = own_ids(event),
					.parent = { task->parent_pid, task->parent_tid, NO_ID } });
}

static void count_name(struct census *census, const struct event *event)
{
	const struct task_payload *task = (const void *)event->data;

	add_fact(census, (struct fact){ .kind = FACT_NAME,
					.time = event->time,
					.ids = own_ids(event),
					.name = task->name });
}

static void count_other(struct census *census, const struct event *event)
{
	const struct switch_payload *sw = (const void *)event->data;

	sight(census, (struct ids){ sw->other_pid, sw->other_tid, NO_ID }, event->time);
}

static const struct census_hook hooks[] = {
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

void census_prepare(struct event_class *class)
{
	if (!class->node->census)
		class->node->census = NEW(struct census);
	for (const struct census_hook *hook = hooks; hook < hooks + COUNT(hooks); hook++)
		if (streq(hook->event, class->name) &&
		    !class_bind(class, hook->fields, COUNT(hook->fields), class->census_fields))
			class->census = hook;
}

int census_count(const struct event *event, const char *input)
{
	struct event_class *class = event->class;
	struct census *census = class->node->census;
	struct sighting *latest = census->latest;

	class->occurs = true;
	if (unlikely(event->cpu >= CPUS_LIMIT))
		return fail("%s has an event on CPU %d, past the limit of %d CPUs\n"
			    "  It is probably damaged; record again.",
			    input, event->cpu, CPUS_LIMIT);
	if (event->cpu >= 0 && !(class->flags & CLASS_SETUP))
		(node_cpu(class->node, event->cpu) ?: node_add_cpu(class->node, event->cpu))
			->active = true;
	if (latest && same_ids(latest->ids, own_ids(event)) && event->time >= latest->first &&
	    !class->census)
		return 0;

	census->latest = sight(census, own_ids(event), event->time);
	if (class->census)
		class->census->count(census, event);
	/* A thread is born and named twice. */
	if (unlikely(census->most > THREADS_LIMIT || census->facts.n > 4ULL * THREADS_LIMIT))
		return fail("%s is past the limit of %d threads\n"
			    "  Record a shorter time, or only the program.",
			    input, THREADS_LIMIT);
	return 0;
}

bool census_has_pid(const struct node *node, s32 pid)
{
	if (node->census) {
		map_each(slot, &node->census->sightings)
			if (((const struct sighting *)slot->ptr)->ids.pid == pid)
				return true;
	}
	return false;
}

u64 census_key(const struct node *node, s32 kernel_tid, u64 time)
{
	const struct alias *alias = map_ptr(&node->by_kernel_tid, kernel_tid);

	if (!alias)
		return node->by_kernel_tid.n ? OUTSIDE_KEY(kernel_tid) : (u64)kernel_tid;
	while (alias->earlier && alias->since > time)
		alias = alias->earlier;
	return alias->tid ? (u64)alias->tid : OUTSIDE_KEY(kernel_tid);
}

/* A tracepoint's sample has both ids of its thread. Outside the namespace, the recorder's is 0. */
static void find_aliases(struct node *node, const struct census *census)
{
	bool in_namespace = false;

	vec_each(fact, &census->facts)
		in_namespace |= fact->ids.kernel_tid > 0 && fact->ids.tid >= 0 &&
				fact->ids.tid != fact->ids.kernel_tid;
	vec_each(fact, &census->facts) {
		if (!in_namespace || fact->ids.kernel_tid <= 0 || fact->ids.tid < 0)
			continue;

		struct alias *alias = NEW(struct alias);

		*alias = (struct alias){ fact->time, fact->ids.tid,
					 map_ptr(&node->by_kernel_tid, fact->ids.kernel_tid) };
		map_put_ptr(&node->by_kernel_tid, fact->ids.kernel_tid, alias);
	}
}

/* 0 for the idle task, and where there is no id. */
static u64 key_of(const struct node *node, struct ids ids, u64 time)
{
	return ids.kernel_tid > 0 ? census_key(node, ids.kernel_tid, time) : (u64)MAX(ids.tid, 0);
}

static struct process *process_new(struct node *node, s32 pid)
{
	struct process *process = node_add_process(node, pid);

	map_put_ptr(&node->census->processes, pid, process);
	return process;
}

static struct process *process_of(struct node *node, s32 pid)
{
	return map_ptr(&node->census->processes, pid) ?: process_new(node, pid);
}

static struct thread *thread_new(struct node *node, u64 key, u64 born)
{
	struct thread *thread = node_add_thread(node, node->unknown_process, (s32)key);
	struct thread *before = map_ptr(&node->census->threads, key);

	thread->outside = key >> 32;
	thread->born = born;
	if (born)
		thread->state = STATE_NOT_ALIVE;
	map_put_ptr(&node->census->threads, key, thread);
	if (before)
		before->successor = thread;
	else
		map_put_ptr(&node->by_tid, key, thread);
	return thread;
}

static void join(struct node *node, struct thread *thread, s32 pid)
{
	if (pid <= 0 || thread->outside || thread->process != node->unknown_process)
		return;

	bool founds = thread->tid == pid && thread->born;

	thread->process = founds ? process_new(node, pid) : process_of(node, pid);
	if (thread->tid != pid)
		return;
	thread->process->leader = thread;
	thread->process->parent = map_ptr(&node->census->makers, (uintptr_t)thread);
}

static void apply_birth(struct node *node, const struct fact *fact, u64 key)
{
	struct census *census = node->census;
	struct thread *thread = map_ptr(&census->threads, key);
	struct thread *parent = map_ptr(&census->threads, key_of(node, fact->parent, fact->time));

	/* Most births are told twice, by a record and then by a tracepoint. */
	if (fact->kind == FACT_TRACED_BIRTH && map_get(&census->told_once, key)) {
		map_remove(&census->told_once, key);
		return;
	}
	if (!thread || (fact->time && thread->born != fact->time))
		thread = thread_new(node, key, fact->time);
	if (fact->time)
		thread->name = thread->comm = parent ? parent->name : NULL;
	if (fact->time && fact->kind == FACT_BIRTH)
		map_put(&census->told_once, key, true);
	if (fact->parent.pid > 0 || parent)
		map_put_ptr(&census->makers, (uintptr_t)thread,
			    fact->parent.pid > 0 ? process_of(node, fact->parent.pid)
						 : parent->process);
	join(node, thread, fact->ids.pid);
}

static void apply_name(struct node *node, const struct fact *fact, struct thread *thread)
{
	if (fact->kind == FACT_TRACED_NAME && thread->named)
		return;
	if (thread->process->leader == thread)
		vec_push(&node->namings, (struct naming){ .process = thread->process,
							  .name = fact->name,
							  .before = thread->name,
							  .time = fact->time });
	thread->named |= fact->kind == FACT_NAME;
	thread->name = fact->name;
	if (!thread->comm && (!fact->time || fact->kind == FACT_TRACED_NAME))
		thread->comm = fact->name;
}

static void apply(struct node *node, const struct fact *fact)
{
	struct census *census = node->census;
	u64 key = key_of(node, fact->ids, fact->time);

	if (!key)
		return;
	if (fact->kind <= FACT_TRACED_BIRTH) {
		apply_birth(node, fact, key);
		return;
	}

	struct thread *thread = map_ptr(&census->threads, key) ?: thread_new(node, key, 0);

	join(node, thread, fact->ids.pid);
	if (fact->name)
		apply_name(node, fact, thread);
}

static int by_time(const void *pa, const void *pb)
{
	const struct fact *a = pa, *b = pb;
	int order = COMPARE(a->time, b->time) ?: COMPARE(a->kind, b->kind);

	return order ?: COMPARE(a->ids.tid, b->ids.tid) ?: COMPARE(a->order, b->order);
}

static void forget_counts(struct census *census)
{
	map_free_all(&census->sightings);
	vec_free(&census->facts);
	map_free(&census->threads);
	map_free(&census->processes);
	map_free(&census->told_once);
	map_free(&census->makers);
}

void census_finish(struct node *node)
{
	struct census *census = node->census;

	if (!census)
		return;
	map_each(slot, &census->sightings) {
		const struct sighting *s = slot->ptr;

		add_fact(census,
			 (struct fact){ .kind = FACT_SEEN, .time = s->first, .ids = s->ids });
		if (*s->comm)
			add_fact(census, (struct fact){ .kind = FACT_TRACED_NAME,
							.time = s->named_at,
							.ids = s->ids,
							.name = name_from(s->comm, COMM_SIZE) });
	}
	vec_sort(&census->facts, by_time);
	find_aliases(node, census);
	vec_each(fact, &census->facts)
		apply(node, fact);
	forget_counts(census);
}

void census_free(struct node *node)
{
	map_each(slot, &node->by_kernel_tid) {
		for (struct alias *alias = slot->ptr, *earlier; alias; alias = earlier) {
			earlier = alias->earlier;
			free(alias);
		}
	}
	map_free(&node->by_kernel_tid);
	if (node->census)
		forget_counts(node->census);
	free(node->census);
}
