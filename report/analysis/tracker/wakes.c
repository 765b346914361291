#include "report/analysis/tracker/wakes.h"

#include "report/analysis/tracker/outsiders.h"
#include "report/analysis/tracker/sleeps.h"
#include "report/analysis/tracker/spans.h"

#define IDLE_TIMES 100 /* a thread that sleeps this much longer than it then runs does nothing */

static const struct process *process_of(const struct linked_thread *own)
{
	return own->thread->thread->process;
}

static bool is_top(const struct thread *thread)
{
	const struct process *parent = thread->process->parent;

	return thread_in_program(thread) && !(parent && parent->in_program);
}

static struct point *exits_around(const struct links *l, const struct linked_thread *own)
{
	return map_ptr(&l->exits, (uintptr_t)process_of(own));
}

static bool is_exiting(const struct linked_thread *own)
{
	enum syscall_kind kind = own->thread->call.kind;

	return own->is_cut_off || kind == SYSCALL_EXIT || kind == SYSCALL_EXIT_GROUP ||
	       kind == SYSCALL_KILLED;
}

/* Call it before the sleep that own->cause holds is added. */
static bool follows_timeouts(struct links *l, struct linked_thread *own)
{
	if (unlikely(own->timeouts.first) &&
	    (own->timeouts.is_in_doubt || own->cause.call != own->timeouts.call ||
	     own->ran_ns > own->timeouts.most_ran_ns))
		point_drop(&l->graph, &own->timeouts.first);
	return own->timeouts.first;
}

/* The same, for a sleep that no thread has ended. A main thread's timers are the program's pace. */
static void time_out(struct links *l, struct linked_thread *own)
{
	if (own->wait_kind || own->cause.part != PATH_BLOCKED ||
	    own->thread->thread->tid == process_of(own)->pid ||
	    (own->thread->call.kind != SYSCALL_POLL && !own->thread->call.futex))
		return;
	if (!follows_timeouts(l, own))
		own->timeouts.first = graph_point(&l->graph, &own->strand);
	own->timeouts.call = own->cause.call;
	own->timeouts.is_in_doubt = true;
	own->timeouts.most_ran_ns = own->ran_ns + (own->until - own->strand.now.time) / IDLE_TIMES;
}

/*
 * Ends the sleep that own->cause holds. It needs up to two points, and a detour may tell how it
 * went on after them. Within a longer wait, the first point is only a candidate for that wait.
 */
static void end_sleep(struct links *l, struct linked_thread *own, u64 detour, struct point *first,
		      const struct point *second)
{
	if (own->wait_kind) {
		if (first && first->at.time >= own->strand.now.time) {
			point_drop(&l->graph, &own->waker);
			own->waker = point_hold(first);
		}
		spans_add(l, own, detour);
		return;
	}

	bool is_woken = first && first->at.time >= own->strand.now.time;
	struct point *begin = is_woken && follows_timeouts(l, own)
				      ? point_hold(own->timeouts.first)
				      : graph_point(&l->graph, &own->strand);
	struct wait wait;

	wait_begin(&wait, &own->strand, begin, PATH_OWN);
	point_drop(&l->graph, &own->timeouts.first);
	spans_add(l, own, detour);
	if (is_woken)
		wait_need(&l->graph, &wait, first, false);
	wait_need(&l->graph, &wait, second, false);
	wait.detour = (struct position){ 0 };
	own->idle_ns += wait.source.time - wait.begin->at.time;
	wait_end(&l->graph, &wait, 0);
	point_drop(&l->graph, &wait.begin);
}

/* Whoever waits for one exit has, as a rule, waited for the earlier ones too. */
static void pass_to(struct links *l, struct linked_thread *own, u64 waker_id, u64 now)
{
	struct waker waker = outsiders_find_waker(l, waker_id, now);

	if (!waker.own) {
		if (waker.place) {
			end_sleep(l, own, waker.place, waker.origin, NULL);
		} else {
			time_out(l, own);
			spans_add(l, own, 0);
		}
	} else if (likely(!own->wait_kind && !is_exiting(waker.own) && !follows_timeouts(l, own))) {
		if (own->cause.part == PATH_BLOCKED)
			own->idle_ns += now - own->strand.now.time;
		graph_jump(&l->graph, &own->strand, &waker.own->strand);
	} else if (own->wait_kind && waker.own->wait_kind) {
		/* A thread may release a lock as it begins to wait for something else. */
		end_sleep(l, own, waker.place,
			  own->wait_kind == MARKED_WAIT && own->party_key != waker.own->party_key
				  ? waker.own->entry
				  : NULL,
			  NULL);
	} else {
		struct point *point = graph_point(&l->graph, &waker.own->strand);

		end_sleep(l, own, waker.place, point,
			  own->wait_kind || is_exiting(waker.own) ? exits_around(l, own) : NULL);
		point_drop(&l->graph, &point);
	}
}

static void take_wakeup(void *state, const struct wakeup *wakeup)
{
	const struct tracked_thread *thread = wakeup->thread;
	struct linked_thread *own = linked(state, thread);

	/* A thread that has not run since the trace began has slept until now. */
	if (!own || (!state_is_sleep(thread->state) &&
		     (thread->state != STATE_UNKNOWN || own->worked_until)))
		return;
	spans_catch_up(state, own, thread->woken_at);
	if (own->cause.part == PATH_BLOCKED)
		own->cause.who = thread->waker;
	pass_to(state, own, thread->waker & WHO_IS_THREAD ? thread->waker & ~WHO_IS_THREAD : 0,
		thread->woken_at);
}

void wakes_take_birth(struct links *l, struct linked_thread *own, u64 parent, u64 now)
{
	if (own->strand.now.place || parent == thread_id(own->thread->thread))
		return;
	own->cause = (struct span_cause){ WHO_UNBORN, .part = PATH_UNKNOWN };
	own->until = l->last_birth = now;
	pass_to(l, own, parent, now);
}

/* Where only the program is recorded, a thread's events end before it wakes those who wait. */
static void end_unseen_sleep(struct links *l, struct linked_thread *own, u64 now)
{
	struct point *exits = exits_around(l, own);
	enum syscall_kind kind = own->thread->call.kind;

	if (exits && exits->at.time > own->strand.now.time && kind != SYSCALL_SLEEP &&
	    (kind == SYSCALL_WAIT || now - exits->at.time <= EXITING_NS))
		end_sleep(l, own, 0, exits, NULL);
	else
		time_out(l, own);
}

static void cut_off(struct links *l, struct linked_thread *own, struct linked_thread *by, u64 now)
{
	if (!own->thread || own == by || own->is_cut_off || own->thread->state == STATE_NOT_ALIVE)
		return;
	strand_now(l, own, now);
	if (own->worked_until == now)
		own->idle_ns += now;
	links_drop_wait(l, own);
	own->is_cut_off = true;
	graph_cut_off(&l->graph, &own->strand, strand_now(l, by, now));
}

/* The threads of a process have rows that follow each other. */
static void end_process(struct links *l, struct linked_thread *own, u64 now)
{
	const struct linked_thread *end = l->threads + l->n_rows + 1;

	if (own->is_cut_off)
		return;
	for (struct linked_thread *other = &l->threads[process_of(own)->lane.row];
	     other < end && other->thread && process_of(other) == process_of(own); other++)
		cut_off(l, other, own, now);
}

/* A signal or an exec is known to have ended a process once a thread dies of it. */
void wakes_take_call(struct links *l, struct linked_thread *own, enum syscall_kind kind, u64 now)
{
	struct linked_thread *killer = map_ptr(&l->killers, (uintptr_t)process_of(own));

	if (kind == SYSCALL_TIMED_OUT) {
		own->timeouts.is_in_doubt = false;
	} else if (kind == SYSCALL_EXIT_GROUP) {
		end_process(l, own, now);
	} else if (kind == SYSCALL_FATAL) {
		own->fatal_call_at = now;
		map_put_ptr(&l->killers, (uintptr_t)process_of(own), own);
	} else if (kind == SYSCALL_KILLED && killer && !killer->has_exited &&
		   now - killer->fatal_call_at <= EXITING_NS) {
		end_process(l, killer, now);
	}
}

static void add_exit(struct links *l, const struct process *process, const struct strand *strand)
{
	struct point *exits = map_ptr(&l->exits, (uintptr_t)process);

	graph_gather(&l->graph, &exits, strand);
	map_put_ptr(&l->exits, (uintptr_t)process, exits);
}

/* Whatever outlives the program's first processes is not waited for. */
static void end_thread(struct links *l, struct linked_thread *own, u64 now)
{
	const struct process *process = process_of(own);

	strand_now(l, own, now);
	links_drop_wait(l, own);
	add_exit(l, process, &own->strand);
	if (process->parent && process->parent->in_program)
		add_exit(l, process->parent, &own->strand);
	own->has_exited = true;
	l->last_exit = own;
	own->is_counted = false;
	l->n_alive--;
	if (is_top(own->thread->thread) && !--l->n_top && l->n_alive)
		for (u32 row = 1; row <= l->n_rows; row++)
			cut_off(l, &l->threads[row], own, now);
}

static void find_hole(struct links *l, u64 now)
{
	u64 length = now - l->elapsed->totals.alive - l->dead_ns;

	l->dead_ns += length;
	if (length && l->holes.n && vec_last(&l->holes)->end == now - length)
		vec_last(&l->holes)->end = now;
	else if (length)
		vec_push(&l->holes, (struct hole){ now - length, now });
}

static void take_state(void *state, const struct thread_state_change *change)
{
	struct links *l = state;
	const struct tracked_thread *thread = change->thread;
	struct linked_thread *own = linked(l, thread);

	if (unlikely(l->elapsed->totals.alive + l->dead_ns != change->time))
		find_hole(l, change->time);
	if (!own || l->has_ended)
		return;
	if (!own->is_counted && change->state != STATE_NOT_ALIVE) {
		spans_catch_up(l, own, change->time);
		own->is_counted = true;
		own->has_exited = own->is_cut_off = false;
		l->n_alive++;
		l->n_top += is_top(thread->thread);
	} else if (change->state == STATE_NOT_ALIVE) {
		if (own->is_counted)
			end_thread(l, own, change->time);
	} else if (change->state == STATE_RUNNING && state_is_sleep(thread->state) &&
		   !thread->woken) {
		end_unseen_sleep(l, own, change->time);
	}
}

/* A parent that finds its child gone does not sleep, but would have if it had come sooner. */
static void take_return(void *state, const struct call *call)
{
	struct links *l = state;
	struct linked_thread *own = linked(l, call->thread);

	if (unlikely(call->thread->call.kind == SYSCALL_WAIT) && own && !own->wait_kind) {
		strand_now(l, own, call->end);
		end_sleep(l, own, 0, NULL, exits_around(l, own));
	}
}

const struct callbacks wake_callbacks = {
	.wakeup = take_wakeup,
	.thread_state_change = take_state,
	.call_end = take_return,
};

/*
 * If the program is cut off, it ends in the live thread that has worked last. If that has slept
 * through the latest exit, the path passes from there to the thread that exited.
 */
void wakes_finish(struct links *l, u64 end)
{
	struct linked_thread *last = NULL;

	for (struct linked_thread *own = l->threads; own <= l->threads + l->n_rows; own++) {
		if (!own->thread || own->thread->state == STATE_NOT_ALIVE)
			continue;
		spans_catch_up(l, own, end);
		if (own->cause.part != PATH_BLOCKED)
			spans_add(l, own, 0);
		if (!last || own->worked_until > last->worked_until)
			last = own;
	}
	if (last && l->last_exit && !last->wait_kind &&
	    l->last_exit->strand.now.time > last->strand.now.time) {
		struct point *exit = graph_point(&l->graph, &l->last_exit->strand);

		end_sleep(l, last, 0, exit, NULL);
		point_drop(&l->graph, &exit);
	}
	if (last)
		spans_add(l, last, 0);
	l->has_ended = true;
	if (last && !last->worked_until && last->thread->state == STATE_UNKNOWN)
		last = l->last_exit ?: last;
	l->last = last ?: l->last_exit;
}
