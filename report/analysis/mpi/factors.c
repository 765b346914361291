#include "report/analysis/mpi/factors.h"

#include <math.h>

#include "model/mpi.h"

#define MOST_UNKNOWN 0.05 /* of the time, for the ideal run to be believed */

/* The threads of one process. */
struct team {
	size_t n_threads, n_callers;
};

static void add_load(struct load *load, double ns, double weight, u32 row)
{
	load->mean += ns * weight;
	if (ns > load->most || !load->busiest) {
		load->most = ns;
		load->busiest = row;
	}
}

static struct team *team_of(struct map *teams, const struct tracked_thread *thread)
{
	u64 key = thread->thread ? (uintptr_t)thread->thread->process : 0;

	if (!map_get(teams, key))
		map_put_ptr(teams, key, NEW(struct team));
	return map_ptr(teams, key);
}

/* Returns whether each process has a rank of its own. */
static bool count_teams(struct factors *f, const struct usage *usage, struct map *teams)
{
	struct map ranks = { 0 };

	vec_each(thread, &usage->trace->rows.threads) {
		const struct thread_usage *own = &usage->by_row[thread->row];

		if (!counted_ns(own))
			continue;

		struct team *team = team_of(teams, thread);

		team->n_threads++;
		team->n_callers += own->calls_mpi;
		f->n_threads++;
		f->n_callers += own->calls_mpi;
		map_put(&ranks, thread->thread ? mpi_rank_of(thread->thread->process) : NO_ID,
			true);
	}

	bool is_one_job = ranks.n == teams->n;

	map_free(&ranks);
	return is_one_job;
}

/* A rank weighs as much as it has threads. */
static void add_loads(struct factors *f, const struct usage *usage, struct map *teams)
{
	vec_each(thread, &usage->trace->rows.threads) {
		const struct thread_usage *own = &usage->by_row[thread->row];
		double each = 1 / (double)f->n_threads;

		if (!counted_ns(own))
			continue;
		add_load(&f->useful, (double)own->ns[USEFUL], each, thread->row);
		f->system_ns += (double)own->system_ns[USEFUL] * each;
		if (!own->calls_mpi)
			continue;

		const struct team *team = team_of(teams, thread);
		double outside = (double)(own->ns[USEFUL] + own->ns[USEFUL_NOT]);

		each *= (double)team->n_threads / (double)team->n_callers;
		add_load(&f->outside, outside, each, thread->row);
		add_load(&f->outside_net, outside - (double)own->system_ns[USEFUL], each,
			 thread->row);
		f->system_in_mpi_ns += (double)own->system_ns[USEFUL_IN_MPI];
	}
}

static const char *why_no_ideal(const struct factors *f, const struct usage *usage)
{
	double unknown = (double)usage->unknown_call_ns / (double)f->n_callers +
			 (double)usage->partly_known_ns;

	if (f->n_callers > f->n_ranks)
		return "Serialisation and transfer are not known, since several threads of a rank call MPI.";
	if (unknown > MOST_UNKNOWN * (double)usage->counted_ns)
		return "Serialisation and transfer are not known, since too much time is in gaps, in one-sided calls, in polls that found nothing, or in calls whose partners were not recorded.";
	return NULL;
}

/* How long the time that counts would be on an ideal network. */
static double ideal_ns(const struct factors *f, const struct usage *usage)
{
	u64 end = 0;

	vec_each(thread, &usage->trace->rows.threads) {
		u64 real = MIN(thread->ideal.real_end, usage->span.end);

		end = MAX(end, real - MIN(real, thread->ideal.lead_ns));
	}
	return MAX((double)usage->counted_ns - (double)(usage->span.end - end), f->outside.most);
}

/* Sets a parallel efficiency, and the two factors that follow it in enum factor. */
static void set_three(double *value, struct load load, u64 ns)
{
	value[0] = load.mean / (double)ns;
	value[1] = load.mean / load.most;
	value[2] = load.most / (double)ns;
}

static void set_values(struct factors *f, const struct usage *usage)
{
	double *value = f->value;

	set_three(&value[PARALLEL], f->useful, usage->counted_ns);
	if (trace_meets(usage->trace, NEED_SWITCHES))
		value[SYSTEM] = 1 - f->system_ns / f->useful.mean;
	if (!f->n_callers)
		return;
	set_three(&value[MPI_PARALLEL], f->outside, usage->counted_ns);
	for (int i = 0; i < 3; i++)
		value[OPENMP_PARALLEL + i] = value[PARALLEL + i] / value[MPI_PARALLEL + i];
	f->no_ideal = why_no_ideal(f, usage);
	if (f->no_ideal)
		return;
	value[SERIALISATION] = f->outside.most / ideal_ns(f, usage);
	value[TRANSFER] = ideal_ns(f, usage) / (double)usage->counted_ns;
}

/* How many ranks the job has, as far as its communicators tell. */
static size_t job_size(const struct usage *usage)
{
	vec_each(thread, &usage->trace->rows.threads) {
		const struct mpi_process *mpi =
			thread->thread ? thread->thread->process->mpi : NULL;
		const struct membership *world =
			mpi ? map_ptr(&mpi->communicators, WORLD_NUMBER) : NULL;

		if (world && usage->by_row[thread->row].calls_mpi)
			return world->size;
	}
	return 0;
}

const char *factors_find(struct factors *f, const struct usage *usage)
{
	struct map teams = { 0 };
	const char *refusal = NULL;

	*f = (struct factors){ 0 };
	for (enum factor factor = 0; factor < FACTORS; factor++)
		f->value[factor] = NAN;
	if (!count_teams(f, usage, &teams))
		refusal =
			"The recording has several jobs or programs. Choose one with --time or --pid.";
	else if (!f->n_threads)
		refusal =
			"There is no time between MPI's start and its end in which all threads are known.";
	if (!refusal) {
		f->is_hybrid = f->n_callers && f->n_threads > f->n_callers;
		f->n_ranks = teams.n;
		f->job_size = MAX(job_size(usage), teams.n);
		add_loads(f, usage, &teams);
		set_values(f, usage);
	}
	map_free_all(&teams);
	return refusal;
}
