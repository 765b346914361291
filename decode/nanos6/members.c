/* Matches the runtime's threads, of which its trace has 16 bits of tid, to the node's. */
#include "decode/nanos6/rank.h"
#include "lib/diag.h"
#include "model/runtime.h"

void nanos6_note_member(struct rank *rank, u16 short_tid, u64 time, bool created)
{
	struct member *member = map_ptr(&rank->by_short_tid, short_tid);

	if (member && (!created || !member->created)) {
		member->first = created ? time : MIN(member->first, time);
		member->created |= created;
		return;
	}
	member = NEW(struct member);
	*member = (struct member){ short_tid, created, time };
	vec_push(&rank->members, member);
	map_put_ptr(&rank->by_short_tid, short_tid, member);
}

static bool is_alive(const struct thread *thread, u64 time)
{
	return thread->born <= time && (!thread->successor || thread->successor->born > time);
}

/* A tid that a tracepoint only mentions has no known process, and so may be the rank's. */
static int likeness(const struct rank *rank, const struct thread *thread)
{
	if (thread->process->pid == rank->pid)
		return 3;
	if (thread->process != rank->source.node->unknown_process || thread->outside)
		return 0;
	return thread->name && strncmp(thread->name, rank->binary, COMM_SIZE - 1) == 0
		       ? 2
		       : thread->tid >= rank->pid;
}

static struct thread *match(const struct rank *rank, const struct member *member,
			    const struct map *taken)
{
	u64 time = nanos6_node_time(rank, member->first);
	struct thread *best = NULL;

	vec_each(each, &rank->source.node->threads) {
		struct thread *thread = *each;

		if ((u16)thread->tid != member->short_tid || !is_alive(thread, time) ||
		    !likeness(rank, thread) || map_get(taken, (uintptr_t)thread))
			continue;
		if (!best || (COMPARE(likeness(rank, thread), likeness(rank, best))
				      ?: COMPARE(thread->born, best->born)) > 0)
			best = thread;
	}
	return best;
}

static struct process *find_process(struct rank *rank)
{
	struct node *node = rank->source.node;
	struct process *found = NULL;

	vec_each(each, &node->processes) {
		const struct thread *leader = (*each)->leader;

		if ((*each)->pid == rank->pid &&
		    (!found || (leader && leader->born <= rank->source.first_time)))
			found = *each;
	}
	return found ?: node_add_process(node, rank->pid);
}

static int by_first(const void *a, const void *b)
{
	return COMPARE((*(struct member *const *)a)->first, (*(struct member *const *)b)->first);
}

static void adopt(struct rank *rank, struct member *member, struct thread *thread)
{
	struct node *node = rank->source.node;
	bool is_main = member->short_tid == (u16)rank->pid && !rank->process->leader;

	thread = thread
			 ?: node_add_thread(node, rank->process,
					    is_main ? rank->pid : member->short_tid);
	thread->process = rank->process;
	thread->name = thread->name ?: rank->binary;
	thread->comm = thread->comm ?: thread->name;
	if (is_main && thread->tid == rank->pid)
		rank->process->leader = thread;
	member->thread = thread;
}

void nanos6_settle(struct source *source)
{
	struct rank *rank = container_of(source, struct rank, source);
	struct node *node = source->node;
	struct map taken = { 0 };

	rank->process = find_process(rank);
	vec_sort(&rank->members, by_first);
	vec_each(member, &rank->members) {
		adopt(rank, *member, match(rank, *member, &taken));
		map_put(&taken, (uintptr_t)(*member)->thread, true);
	}
	map_free(&taken);
	map_free(&rank->by_short_tid);
	for (size_t i = rank->members.n; i--;) {
		struct member *member = rank->members.at[i];

		member->later = map_ptr(&rank->by_short_tid, member->short_tid);
		map_put_ptr(&rank->by_short_tid, member->short_tid, member);
	}
	vec_push(&node->program.roots, (struct program_root){ rank->pid, rank->number });
	vec_push(&node->program.namings,
		 (struct naming){ rank->process, intern_n(rank->binary, COMM_SIZE - 1) });
}

struct thread *nanos6_thread(struct rank *rank, u16 short_tid, u64 time)
{
	struct member *member = map_ptr(&rank->by_short_tid, short_tid);

	while (member && unlikely(member->later) && member->later->first <= time) {
		const struct worker *worker = member->thread->worker;

		if (worker && !worker->external) {
			diag_warn(
				"%s: two workers' tids end in the same 16 bits, %u, which is all that the trace has\n"
				"  Once the second exists, it is given the events of both.",
				rank->source.name, short_tid);
			rank->source.damaged = true;
		}
		map_put_ptr(&rank->by_short_tid, short_tid, member = member->later);
	}
	return member ? member->thread : NULL;
}
