#include "model/lineage.h"

/* From some time on, a thread of the kernel has this id in the recorder's PID namespace. */
struct alias {
	u64 since;
	s32 tid;
	struct alias *earlier;
};

struct lineage {
	struct node *node;
	struct map threads, processes; /* the latest to have each id */
	struct map awaiting_tracepoint; /* threads whose fork has had only its record */
	struct map parents; /* by thread, the process that forked it */
};

u64 lineage_key(const struct node *node, s32 kernel_tid, u64 time)
{
	const struct alias *alias = map_ptr(&node->by_kernel_tid, kernel_tid);

	if (!alias)
		return node->by_kernel_tid.n ? OUTSIDE_KEY(kernel_tid) : (u64)kernel_tid;
	while (alias->earlier && alias->since > time)
		alias = alias->earlier;
	return alias->tid ? (u64)alias->tid : OUTSIDE_KEY(kernel_tid);
}

/* A tracepoint's sample has both ids of its thread. Outside the namespace, the recorder's is 0. */
static void find_aliases(struct node *node, const fact_list *facts)
{
	bool in_namespace = false;

	vec_each(fact, facts)
		in_namespace |= fact->ids.kernel_tid > 0 && fact->ids.tid >= 0 &&
				fact->ids.tid != fact->ids.kernel_tid;
	vec_each(fact, facts) {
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
	return ids.kernel_tid > 0 ? lineage_key(node, ids.kernel_tid, time) : (u64)MAX(ids.tid, 0);
}

static struct process *process_new(struct lineage *l, s32 pid)
{
	struct process *process = node_add_process(l->node, pid);

	map_put_ptr(&l->processes, pid, process);
	return process;
}

static struct process *process_of(struct lineage *l, s32 pid)
{
	return map_ptr(&l->processes, pid) ?: process_new(l, pid);
}

static struct thread *thread_new(struct lineage *l, u64 key, u64 born)
{
	struct thread *thread = node_add_thread(l->node, l->node->unknown_process, (s32)key);
	struct thread *before = map_ptr(&l->threads, key);

	thread->outside = key >> 32;
	thread->born = born;
	if (born)
		thread->state = STATE_NOT_ALIVE;
	map_put_ptr(&l->threads, key, thread);
	if (before)
		before->successor = thread;
	else
		map_put_ptr(&l->node->by_tid, key, thread);
	return thread;
}

static void join(struct lineage *l, struct thread *thread, s32 pid)
{
	if (pid <= 0 || thread->outside || thread->process != l->node->unknown_process)
		return;

	bool founds = thread->tid == pid && thread->born;

	thread->process = founds ? process_new(l, pid) : process_of(l, pid);
	if (thread->tid != pid)
		return;
	thread->process->leader = thread;
	thread->process->parent = map_ptr(&l->parents, (uintptr_t)thread);
}

static void apply_birth(struct lineage *l, const struct fact *fact, u64 key)
{
	struct thread *thread = map_ptr(&l->threads, key);
	struct thread *parent = map_ptr(&l->threads, key_of(l->node, fact->parent, fact->time));

	/* Most births are told twice, by a record and then by a tracepoint. */
	if (fact->kind == FACT_TRACED_BIRTH && map_get(&l->awaiting_tracepoint, key)) {
		map_remove(&l->awaiting_tracepoint, key);
		return;
	}
	if (!thread || (fact->time && thread->born != fact->time))
		thread = thread_new(l, key, fact->time);
	if (fact->time)
		thread->name = thread->comm = parent ? parent->name : NULL;
	if (fact->time && fact->kind == FACT_BIRTH)
		map_put(&l->awaiting_tracepoint, key, true);
	if (fact->parent.pid > 0 || parent)
		map_put_ptr(&l->parents, (uintptr_t)thread,
			    fact->parent.pid > 0 ? process_of(l, fact->parent.pid)
						 : parent->process);
	join(l, thread, fact->ids.pid);
}

static void apply_name(struct lineage *l, const struct fact *fact, struct thread *thread)
{
	if (fact->kind == FACT_TRACED_NAME && thread->named)
		return;
	if (thread->process->leader == thread)
		vec_push(&l->node->program.namings, (struct naming){ .process = thread->process,
								     .name = fact->name,
								     .before = thread->name,
								     .time = fact->time });
	thread->named |= fact->kind == FACT_NAME;
	thread->name = fact->name;
	if (!thread->comm && (!fact->time || fact->kind == FACT_TRACED_NAME))
		thread->comm = fact->name;
}

static void apply(struct lineage *l, const struct fact *fact)
{
	u64 key = key_of(l->node, fact->ids, fact->time);

	if (!key)
		return;
	if (fact->kind <= FACT_TRACED_BIRTH) {
		apply_birth(l, fact, key);
		return;
	}

	struct thread *thread = map_ptr(&l->threads, key) ?: thread_new(l, key, 0);

	join(l, thread, fact->ids.pid);
	if (fact->name)
		apply_name(l, fact, thread);
}

static int by_time(const void *pa, const void *pb)
{
	const struct fact *a = pa, *b = pb;
	int order = COMPARE(a->time, b->time) ?: COMPARE(a->kind, b->kind);

	return order ?: COMPARE(a->ids.tid, b->ids.tid) ?: COMPARE(a->order, b->order);
}

void lineage_build(struct node *node, fact_list *facts)
{
	struct lineage l = { node };

	vec_sort(facts, by_time);
	find_aliases(node, facts);
	vec_each(fact, facts)
		apply(&l, fact);
	map_free(&l.threads);
	map_free(&l.processes);
	map_free(&l.awaiting_tracepoint);
	map_free(&l.parents);
}

void lineage_free(struct node *node)
{
	map_each(slot, &node->by_kernel_tid) {
		for (struct alias *alias = slot->ptr, *earlier; alias; alias = earlier) {
			earlier = alias->earlier;
			free(alias);
		}
	}
	map_free(&node->by_kernel_tid);
}
