#include "report/analysis/mpi/limit.h"

#include <math.h>

#include "report/analysis/mpi/culprits.h"

#define MOST_OF_IT "most of it is in"

static double loss_of(const struct limit *l, enum factor factor)
{
	return (1 - l->f->value[factor]) * (double)l->usage->counted_ns;
}

static struct finding limited_by(const struct limit *l, enum finding_kind kind, const char *name,
				 enum factor factor, const char *detail, const char *next_step)
{
	const double *value = l->f->value;

	return (struct finding){
		kind, loss_of(l, factor),
		intern_format("%s limits scaling: it is %.2f, of a parallel efficiency of %.2f; %s",
			      name, value[factor], value[PARALLEL], detail),
		next_step
	};
}

/* The factor is low for the system's sake. The findings on noise name the thieves. */
static struct finding on_system(const struct limit *l, const char *name, enum factor factor)
{
	const struct factors *f = l->f;

	return (struct finding){
		FINDING_SYSTEM,
		f->system_ns + f->system_in_mpi_ns / (double)f->n_threads,
		intern_format(
			"the system limits scaling: preemption, interrupts and stalls took %.0f%% of the useful time and %s in MPI, and so %s is only %.2f",
			100 * (1 - f->value[SYSTEM]), NS(whole_ns(f->system_in_mpi_ns)), name,
			f->value[factor]),
		"Give each rank a core that nothing else uses, before you change the code",
	};
}

/* A rank that loses its CPU holds up the others, in a call or outside one. */
static bool is_for_system(const struct limit *l, enum factor factor)
{
	const struct factors *f = l->f;
	double taken = f->system_in_mpi_ns / 2;

	if (factor != TRANSFER)
		taken += f->system_ns * (double)f->n_threads / 2;
	return taken > loss_of(l, factor) / 2;
}

static struct finding on_balance(const struct limit *l)
{
	const struct factors *f = l->f;
	struct top_site top = find_top_site(l, "the others waited most in", "late_ns");

	if (f->outside_net.most - f->outside_net.mean < (f->outside.most - f->outside.mean) / 2)
		return on_system(l, "load balance", MPI_LOAD_BALANCE);
	return limited_by(l, FINDING_IMBALANCE, "load balance", MPI_LOAD_BALANCE,
			  intern_format("%s%s", describe_lead(l), top.clause),
			  "Move work away from the ranks that have most");
}

static struct finding on_serialisation(const struct limit *l)
{
	if (is_for_system(l, SERIALISATION))
		return on_system(l, "serialisation", SERIALISATION);
	return limited_by(l, FINDING_SERIALISATION, "serialisation", SERIALISATION,
			  intern_format("ranks wait for each other in turn%s",
					find_top_site(l, MOST_OF_IT, "late_ns").clause),
			  "Break the chain: send earlier, receive later, or even out each step");
}

/* The ideal network also saves the waits of sends that the real MPI has not buffered. */
static struct finding on_transfer(const struct limit *l)
{
	struct top_site top = find_top_site(l, MOST_OF_IT, "transfer_ns");

	if (top.all_ns < whole_ns(loss_of(l, TRANSFER) / 2))
		return limited_by(
			l, FINDING_TRANSFER, "transfer", TRANSFER,
			intern_format(
				"ranks wait for the receivers of small messages, which an ideal network would buffer%s",
				find_top_site(l, MOST_OF_IT, "late_receiver_ns").clause),
			"Post the receives earlier, send with MPI_Isend, or raise MPI's eager limit");
	if (is_for_system(l, TRANSFER))
		return on_system(l, "transfer", TRANSFER);
	return limited_by(
		l, FINDING_TRANSFER, "transfer", TRANSFER,
		intern_format("moving data takes time although both sides are there%s", top.clause),
		"Send less, in fewer messages, or overlap it with work");
}

static struct finding on_communication(const struct limit *l)
{
	struct top_site top = find_top_site(l, MOST_OF_IT, "total_ns");
	bool polls = top.call && (mpi_call_kind(top.call) == KIND_TEST ||
				  mpi_call_kind(top.call) == KIND_IPROBE);

	if (is_for_system(l, MPI_COMMUNICATION))
		return on_system(l, "communication", MPI_COMMUNICATION);
	return limited_by(
		l, FINDING_WAITING, "communication", MPI_COMMUNICATION,
		intern_format("even the busiest rank spends time in MPI%s", top.clause),
		polls ? "Work of under 250 ns between two polls counts as MPI's time: if there is such work, poll less often"
		      : "Send less, or synchronize less often");
}

static struct finding on_missing_ranks(const struct limit *l)
{
	const struct factors *f = l->f;

	return (struct finding){
		FINDING_WAITING,
		loss_of(l, MPI_PARALLEL),
		intern_format(
			"%zu of the job's %zu ranks spent %.0f%% of the time in MPI, and without the others this recording cannot tell why%s",
			f->n_ranks, f->job_size, 100 * (1 - f->value[MPI_PARALLEL]),
			find_top_site(l, MOST_OF_IT, "total_ns").clause),
		"Convert the files of all ranks together",
	};
}

static enum factor lowest_of(const struct factors *f)
{
	const enum factor choices[] = { f->no_ideal ? MPI_COMMUNICATION : SERIALISATION, TRANSFER,
					OPENMP_PARALLEL };
	enum factor lowest = MPI_LOAD_BALANCE;

	for (size_t i = 0; i < COUNT(choices); i++)
		if (f->value[choices[i]] < f->value[lowest] &&
		    (choices[i] != OPENMP_PARALLEL || f->is_hybrid))
			lowest = choices[i];
	return lowest;
}

static struct finding find_limit(const struct limit *l)
{
	if (l->f->n_ranks < l->f->job_size)
		return on_missing_ranks(l);
	switch (lowest_of(l->f)) {
	case MPI_LOAD_BALANCE:
		return on_balance(l);
	case SERIALISATION:
		return on_serialisation(l);
	case TRANSFER:
		return on_transfer(l);
	case MPI_COMMUNICATION:
		return on_communication(l);
	default:
		return limited_by(
			l, FINDING_IMBALANCE, "OpenMP's efficiency", OPENMP_PARALLEL,
			describe_thread_waits(l) ?: "threads had no work",
			"Spread each rank's work more evenly over its threads, or use more ranks with fewer threads");
	}
}

/* The sleeps and waits in these calls are MPI's own, and no business of the program's. */
static struct finding on_start_and_end(const struct usage *usage)
{
	struct interval span = usage->span;
	u64 start = usage->first_start ? span.begin - MIN(usage->first_start, span.begin) : 0;
	u64 end = usage->last_finish - MIN(span.end, usage->last_finish);

	return (struct finding){
		FINDING_MPI_START,
		(double)(start + end),
		intern_format(
			"starting and ending MPI took %s: %s in MPI_Init, and %s in MPI_Finalize",
			trace_part_of_run(usage->trace, (double)(start + end)), NS(start), NS(end)),
		"That hardly grows with the length of a run, so judge the program by a longer one",
		BIT(FINDING_BLOCKED),
	};
}

/* The findings on threads have said who waited already, and gain the factors and the code. */
static void amend_findings(const struct limit *l, struct findings *findings)
{
	const char *waits = describe_thread_waits(l);
	const double *value = l->f->value;

	vec_each(finding, &findings->all)
		if (waits &&
		    (finding->kind == FINDING_IMBALANCE || finding->kind == FINDING_SERIAL))
			finding->text = intern_format(
				"%s; parallel efficiency is %.2f, with a load balance of %.2f: %s",
				finding->text, value[PARALLEL], value[LOAD_BALANCE], waits);
}

/* The findings on waiting count MPI's start and end too, so these take their place. */
void limit_add_finding(const struct factors *f, const struct usage *usage, struct results *results)
{
	const struct limit l = { f, usage, usage->trace,
				 tables_find(results->tables, "mpi_calls") };
	struct findings *findings = &results->findings;
	size_t kept = 0;

	if (!f->n_callers) {
		amend_findings(&l, findings);
		return;
	}
	if (isnan(f->value[MPI_LOAD_BALANCE]))
		return;
	vec_each(finding, &findings->all)
		if (finding->kind != FINDING_IMBALANCE && finding->kind != FINDING_WAITING)
			findings->all.at[kept++] = *finding;
	findings->all.n = kept;
	findings_add(findings, on_start_and_end(usage));
	findings_add(findings, find_limit(&l));
	vec_last(&findings->all)->out_of_ns = usage->counted_ns;
}
