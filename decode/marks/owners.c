#include "decode/marks/owners.h"

#include "lib/intern.h"

struct holder {
	u64 born;
	struct thread *thread;
};

typedef VEC(struct holder) holder_list;

struct thread *owners_thread(struct owners *o, s32 tid, u64 time)
{
	struct thread *first = tid > 0 ? map_ptr(&o->node->by_tid, tid) : NULL;

	if (!first || !first->successor)
		return first;

	holder_list *holders = map_ptr(&o->holders, tid);

	if (!holders) {
		map_put_ptr(&o->holders, tid, holders = NEW(holder_list));
		for (struct thread *thread = first; thread; thread = thread->successor)
			vec_push(holders, (struct holder){ thread->born, thread });
	}

	size_t born = vec_count_upto(holders, born, time);

	return born ? holders->at[born - 1].thread : first;
}

struct process *owners_seen_process(struct owners *o, const struct origin *origin)
{
	/* A recording may lack the main thread. */
	const s32 tids[] = { origin->pid, origin->tid };

	for (size_t i = 0; i < COUNT(tids) && !origin->pid_namespace; i++) {
		const struct thread *thread = owners_thread(o, tids[i], origin->time);

		if (thread && thread->process->pid == origin->pid)
			return thread->process;
	}
	return NULL;
}

struct process *owners_process(struct owners *o, const struct origin *origin)
{
	u64 key = origin->pid_namespace * MAP_GOLDEN + (u32)origin->pid;
	struct process *process = owners_seen_process(o, origin) ?: map_ptr(&o->unseen, key);

	if (!process)
		map_put_ptr(&o->unseen, key, process = node_add_process(o->node, origin->pid));
	return process;
}

bool owners_share_pid(const struct owners *o, const struct origin *origin)
{
	const struct thread *first = map_ptr(&o->node->by_tid, (u32)origin->pid);

	return origin->pid_namespace || (first && first->successor);
}

const char *owners_name(struct owners *o, const struct process *process)
{
	const char *name = map_ptr(&o->names, (uintptr_t)process);

	if (name)
		return name;
	name = intern_format("%s %d", (process->leader ? process->leader->name : NULL) ?: "process",
			     process->pid);
	map_add(&o->namesakes, (uintptr_t)name, 1);

	u64 count = map_get(&o->namesakes, (uintptr_t)name);

	if (count > 1)
		name = intern_format("%s#%llu", name, count);
	map_put_ptr(&o->names, (uintptr_t)process, name);
	return name;
}

void owners_free(struct owners *o)
{
	map_each(slot, &o->holders)
		vec_free((holder_list *)slot->ptr);
	map_free_all(&o->holders);
	map_free(&o->unseen);
	map_free(&o->names);
	map_free(&o->namesakes);
}
