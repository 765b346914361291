#include "model/accounts.h"

#define NS_PER_US 1000

static void annotate(const struct node *node, const struct lane *lane, u64 moment,
		     enum annotation what, u64 value)
{
	if (lane && lane->row)
		stream_add(&node->model->timeline.stream, moment, value,
			   record_packed(RECORD_ANNOTATION, RECORD_WHOLE, what, lane->row, 0));
}

/* Unlike node_thread(), this leaves the thread as it is, and gives it no shared row. */
static const struct thread *thread_at(const struct node *node, s32 tid, u64 time)
{
	const struct thread *thread = map_ptr(&node->by_tid, tid);

	while (thread && thread->successor && thread->successor->born <= time)
		thread = thread->successor;
	return thread && thread->born <= time ? thread : NULL;
}

void accounts_annotate_run_delay(struct annotated_accounts *a, u64 moment,
				 const struct side_run_delay *reading, u64 read_at)
{
	const struct thread *thread = thread_at(a->node, reading->tid, read_at);

	if (thread && (thread->process->pid == reading->pid || thread->process->pid == NO_ID))
		annotate(a->node, &thread->lane, moment, ANNOTATION_RUN_DELAY, reading->ns);
}

/* The part of an @increase up to @total that no other recording of the node has already given. */
static u64 not_yet_counted(struct map *totals, u64 key, u64 increase, u64 total)
{
	u64 counted = map_get(totals, key);

	if (!total)
		return increase;
	map_put(totals, key, MAX(counted, total));
	return MIN(increase, total - MIN(total, counted));
}

void accounts_annotate_steal(struct annotated_accounts *a, u64 moment,
			     const struct side_steal *reading)
{
	const struct cpu *cpu = node_cpu(a->node, reading->cpu);
	u64 stolen = not_yet_counted(&a->stolen, reading->cpu, reading->stolen_ns,
				     reading->total_stolen_ns);
	u64 busy =
		not_yet_counted(&a->busy, reading->cpu, reading->busy_ns, reading->total_busy_ns);
	u64 stolen_us = stolen / NS_PER_US, busy_us = MAX(busy, stolen) / NS_PER_US;

	/* A time that is too long for half of a value takes several annotations. */
	for (u64 parts = (busy_us + INT32_MAX - 1) / INT32_MAX; cpu && parts; parts--) {
		u64 stolen_part = stolen_us / parts, busy_part = busy_us / parts;

		annotate(a->node, &cpu->lane, moment, ANNOTATION_STEAL,
			 key_pair(stolen_part, busy_part));
		stolen_us -= stolen_part;
		busy_us -= busy_part;
	}
}

static const struct lane *any_cpu_row(const struct node *node)
{
	vec_each(cpu, &node->cpus)
		if (*cpu && (*cpu)->lane.row)
			return &(*cpu)->lane;
	return NULL;
}

void accounts_begin_throttle(struct annotated_accounts *a, u64 moment,
			     const struct side_throttle *throttle, const char *cgroup, u64 until)
{
	/* One recording never repeats itself, and there a total may begin anew with its cgroup. */
	u64 total = a->node->inputs > 1 ? throttle->total_ns : 0;
	u64 ns = not_yet_counted(&a->throttled, (uintptr_t)cgroup, throttle->ns, total);

	if (!ns)
		return;
	annotate(a->node, any_cpu_row(a->node), moment, ANNOTATION_THROTTLED, ns);
	a->throttled_until = MAX(a->throttled_until, until);
}

void accounts_end_throttle(struct annotated_accounts *a, u64 moment, u64 now)
{
	if (!a->throttled_until || a->throttled_until > now)
		return;
	annotate(a->node, any_cpu_row(a->node), moment, ANNOTATION_THROTTLED_END, 0);
	a->throttled_until = 0;
}

void annotated_accounts_free(struct annotated_accounts *a)
{
	map_free(&a->throttled);
	map_free(&a->stolen);
	map_free(&a->busy);
}
