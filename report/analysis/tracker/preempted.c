#include "report/analysis/tracker/preempted.h"

#define FEW_PREEMPTORS 8
#define TURNS_FOR_EACH_THREAD 4 /* that pay for booking it */

static void count(const struct tracked_thread *thread, int change)
{
	struct preempted_threads *preempted = &thread->preempted_from->preempted;

	if (thread->of_program)
		*(thread->waiting ? &preempted->n_waiting : &preempted->n_working) += change;
}

static struct preempted_shares read_shares(const struct elapsed *e, u64 now)
{
	return (struct preempted_shares){ share_clock_read(&e->working, now),
					  share_clock_read(&e->kept_waiting, now) };
}

void preempted_join(struct tracked_thread *thread, struct tracked_cpu *cpu, u64 now)
{
	struct preempted_threads *preempted = &cpu->preempted;

	thread->preempted_from = cpu;
	thread->preemption.index = preempted->threads.n;
	thread->preemption.booked.n = 0;
	vec_each(total, &preempted->totals)
		vec_push(&thread->preemption.booked, *total);
	vec_push(&preempted->threads, thread);
	preempted->shares_then = read_shares(preempted->elapsed, now);
	count(thread, 1);
}

void preempted_leave(struct tracked_thread *thread)
{
	struct preempted_threads *preempted = &thread->preempted_from->preempted;
	struct tracked_thread *last = preempted->threads.at[--preempted->threads.n];

	last->preemption.index = thread->preemption.index;
	preempted->threads.at[last->preemption.index] = last;
	count(thread, -1);
	thread->preempted_from = NULL;
	if (!preempted->threads.n)
		preempted_restart(preempted);
}

static struct preemptor_total *total_of(struct preempted_threads *preempted, u64 who)
{
	vec_each(total, &preempted->totals)
		if (total->who == who)
			return total;
	vec_push(&preempted->totals, (struct preemptor_total){ who });
	return vec_last(&preempted->totals);
}

void preempted_book(const struct subscribers *to, struct tracked_cpu *cpu, u64 begin, u64 end)
{
	struct preempted_threads *preempted = &cpu->preempted;
	struct preemptor_total *total = total_of(preempted, cpu_preemptor(cpu));
	struct preempted_shares now = read_shares(preempted->elapsed, end);
	double working = now.working - preempted->shares_then.working;
	double waiting = now.waiting - preempted->shares_then.waiting;

	preempted->shares_then = now;
	total->ns += end - begin;
	total->shares.working += working;
	total->shares.waiting += waiting;
	if (preempted_any_of_program(preempted))
		tell(to, preempted_time,
		     &(struct preempted_time){ cpu, begin, end, !preempted->n_working,
					       working * preempted->n_working +
						       waiting * preempted->n_waiting });
}

struct taken_time preempted_take(struct tracked_thread *thread, size_t index)
{
	struct preemptor_total now = thread->preempted_from->preempted.totals.at[index];

	if (index == thread->preemption.booked.n)
		vec_push(&thread->preemption.booked, (struct preemptor_total){ 0 });

	struct preemptor_total then = thread->preemption.booked.at[index];
	double elapsed = thread->waiting ? now.shares.waiting - then.shares.waiting
					 : now.shares.working - then.shares.working;

	thread->preemption.booked.at[index] = now;
	return (struct taken_time){ now.who, now.ns - then.ns, thread->of_program ? elapsed : 0 };
}

bool preempted_count_turn(struct preempted_threads *preempted)
{
	return ++preempted->n_turns > TURNS_FOR_EACH_THREAD * preempted->threads.n &&
	       preempted->totals.n > FEW_PREEMPTORS;
}

void preempted_restart(struct preempted_threads *preempted)
{
	vec_each(thread, &preempted->threads)
		(*thread)->preemption.booked.n = 0;
	preempted->totals.n = preempted->n_turns = 0;
}

void preempted_free(struct preempted_threads *preempted)
{
	vec_free(&preempted->threads);
	vec_free(&preempted->totals);
}
