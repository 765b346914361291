#include "decode/nanos6/threads.h"

#include "lib/diag.h"
#include "lib/intern.h"

void runtime_threads_note(struct runtime_threads *threads, u16 short_tid, u64 time, bool created)
{
	struct runtime_thread *own = map_ptr(&threads->by_short_tid, short_tid);

	if (own && (!created || !own->created)) {
		own->first = created ? time : MIN(own->first, time);
		own->created |= created;
		return;
	}
	own = NEW(struct runtime_thread);
	*own = (struct runtime_thread){ short_tid, created, .first = time };
	vec_push(&threads->all, own);
	map_put_ptr(&threads->by_short_tid, short_tid, own);
}

static bool is_alive(const struct thread *thread, u64 time)
{
	return thread->born <= time && (!thread->successor || thread->successor->born > time);
}

/*
 * How well a thread fits the rank, or 0 if it cannot be the rank's. A tid that a tracepoint only
 * mentions has no known process, so its name or its number must decide.
 */
static int likeness(const struct rank *rank, const struct thread *thread)
{
	if (thread->process->pid == rank->pid)
		return 3;
	if (thread->process != rank->source.node->unknown_process || thread->outside)
		return 0;
	if (thread->name && strncmp(thread->name, rank->binary, COMM_SIZE - 1) == 0)
		return 2;
	return thread->tid >= rank->pid;
}

static bool fits_better(const struct rank *rank, const struct thread *a, const struct thread *b)
{
	if (likeness(rank, a) != likeness(rank, b))
		return likeness(rank, a) > likeness(rank, b);
	return a->born > b->born;
}

static struct thread *match(const struct rank *rank, const struct runtime_thread *own,
			    const struct map *taken)
{
	u64 time = rank_node_time(rank, own->first);
	struct thread *best = NULL;

	vec_each(each, &rank->source.node->threads) {
		struct thread *thread = *each;

		if ((u16)thread->tid != own->short_tid || !is_alive(thread, time) ||
		    !likeness(rank, thread) || map_get(taken, (uintptr_t)thread))
			continue;
		if (!best || fits_better(rank, thread, best))
			best = thread;
	}
	return best;
}

static struct process *find_process(const struct rank *rank)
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
	return COMPARE((*(struct runtime_thread *const *)a)->first,
		       (*(struct runtime_thread *const *)b)->first);
}

/* Makes @thread, or a new thread if that is NULL, a thread of the rank's process. */
static void adopt(const struct rank *rank, struct process *process, struct runtime_thread *own,
		  struct thread *thread)
{
	struct node *node = rank->source.node;
	bool is_main = own->short_tid == (u16)rank->pid && !process->leader;

	if (!thread)
		thread = node_add_thread(node, process, is_main ? rank->pid : own->short_tid);
	thread->process = process;
	thread->name = thread->name ?: rank->binary;
	thread->comm = thread->comm ?: thread->name;
	if (is_main && thread->tid == rank->pid)
		process->leader = thread;
	own->thread = thread;
}

void runtime_threads_settle(struct runtime_threads *threads, const struct rank *rank)
{
	struct node *node = rank->source.node;
	struct process *process = find_process(rank);
	struct map taken = { 0 };

	vec_sort(&threads->all, by_first);
	vec_each(own, &threads->all) {
		adopt(rank, process, *own, match(rank, *own, &taken));
		map_put(&taken, (uintptr_t)(*own)->thread, true);
	}
	map_free(&taken);
	map_free(&threads->by_short_tid);
	for (size_t i = threads->all.n; i--;) {
		struct runtime_thread *own = threads->all.at[i];

		own->later = map_ptr(&threads->by_short_tid, own->short_tid);
		map_put_ptr(&threads->by_short_tid, own->short_tid, own);
	}
	vec_push(&node->program.roots, (struct program_root){ rank->pid, rank->number });
	vec_push(&node->program.namings,
		 (struct naming){ process, intern_n(rank->binary, COMM_SIZE - 1) });
}

struct runtime_thread *runtime_threads_find(struct runtime_threads *threads, u16 short_tid,
					    u64 time, struct source *source)
{
	struct runtime_thread *own = map_ptr(&threads->by_short_tid, short_tid);

	while (own && unlikely(own->later) && own->later->first <= time) {
		if (own->is_worker) {
			diag_warn(
				"%s: two workers' tids end in the same 16 bits, %u, which is all that the trace has\n"
				"  Once the second exists, it is given the events of both.",
				source->name, short_tid);
			source->damaged = true;
		}
		map_put_ptr(&threads->by_short_tid, short_tid, own = own->later);
	}
	return own;
}

void runtime_threads_free(struct runtime_threads *threads)
{
	vec_each(own, &threads->all)
		free(*own);
	vec_free(&threads->all);
	map_free(&threads->by_short_tid);
}
