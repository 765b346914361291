#include "model/thread_scan.h"

#include "lib/diag.h"
#include "lib/intern.h"
#include "model/lineage.h"

/* All events with the same ids, folded into one. */
struct sighting {
	struct ids ids;
	u64 first, named_at;
	char comm[COMM_SIZE];
};

struct census {
	struct map sightings;
	struct sighting *latest;
	fact_list facts;
	/* Each way of telling of threads counts them anew: the two births, and which ids are known.
	 */
	u32 births[FACT_SEEN], sighted[2][2];
	u32 most; /* by any one way */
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

static void forget_counts(struct census *census)
{
	map_free_all(&census->sightings);
	vec_free(&census->facts);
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
	lineage_build(node, &census->facts);
	forget_counts(census);
}

void census_free(struct node *node)
{
	if (node->census)
		forget_counts(node->census);
	free(node->census);
}
