#include "report/analysis/mpi/limit.h"

#include <math.h>

#include "lib/symbols/names.h"

#define FEWEST_SAMPLES 10

struct limit {
	const struct factors *f;
	const struct usage *usage;
	const struct trace *trace;
	const struct table *calls; /* or NULL */
};

static const struct map *map_of(const struct thread_usage *thread, u32 type)
{
	return type == TYPE_SAMPLE ? &thread->by_function : &thread->by_construct;
}

/* The code in which a thread has most above the mean of its peers, if that is much of its lead. */
static const char *find_excess(const struct limit *l, u32 row, u32 type, bool among_callers)
{
	const struct map *own = map_of(&l->usage->by_row[row], type);
	double peers = (double)(among_callers ? l->f->n_callers : l->f->n_threads);
	double most = 0, all = 0;
	struct map sums = { 0 };
	u64 top = 0;

	vec_each(thread, &l->trace->rows.threads)
		if (!among_callers || l->usage->by_row[thread->row].calls_mpi)
			map_add_all(&sums, map_of(&l->usage->by_row[thread->row], type));
	map_each(slot, own) {
		double excess = (double)slot->value - (double)map_get(&sums, slot->key) / peers;

		all += MAX(excess, 0);
		if (excess > most || (excess == most && slot->key < top)) {
			most = excess;
			top = slot->key;
		}
	}
	map_free(&sums);
	if (most < FEWEST_SAMPLES || most < all / 5)
		return NULL;
	return intern_format("%.0f%% of its lead is in %s", 100 * most / all,
			     name_shortened(trace_label(l->trace, type, top)));
}

static const char *describe_lead(const struct limit *l, struct load load, bool among_callers)
{
	const char *code = find_excess(l, load.busiest, TYPE_SAMPLE, among_callers);

	if (!among_callers)
		code = find_excess(l, load.busiest, TYPE_TASK_SOURCE, false) ?: code;
	return intern_format("%s worked %s against a mean of %s%s%s",
			     trace_row_name(l->trace, load.busiest), NS(whole_ns(load.most)),
			     NS(whole_ns(load.mean)), code ? ", and " : "", code ?: "");
}

/* A clause on the call site that has most in the column @key. */
static const char *describe_site(const struct limit *l, const char *lead, const char *key)
{
	size_t top = 0;
	u64 most = 0;

	for (size_t row = 0; l->calls && row < table_rows(l->calls); row++) {
		const char *call = table_at(l->calls, row, "call")->text;
		u64 ns = table_at(l->calls, row, key)->whole;

		if (ns > most && !skip_prefix(call, "MPI_Init") && !streq(call, "MPI_Finalize")) {
			most = ns;
			top = row;
		}
	}
	if (!most)
		return "";

	const char *function = table_at(l->calls, top, "function")->text;
	const char *source = table_at(l->calls, top, "source")->text;
	const char *where =
		function ? intern_format("%s (%s)", name_shortened(function), source) : source;

	return intern_format("; %s %s%s%s", lead, table_at(l->calls, top, "call")->text,
			     where ? " at " : "", where ?: "");
}

static struct finding limited_by(const struct limit *l, enum finding_kind kind, const char *name,
				 enum factor factor, const char *detail, const char *next_step)
{
	const double *value = l->f->value;

	return (struct finding){
		kind,
		(1 - value[factor]) * (double)l->usage->counted_ns,
		intern_format("%s limits scaling: it is %.2f, of a parallel efficiency of %.2f; %s",
			      name, value[factor], value[PARALLEL], detail),
		next_step,
		BIT(FINDING_IMBALANCE) | BIT(FINDING_WAITING),
	};
}

/* The factor that is low for the system's sake. The findings on noise name the thieves. */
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
		BIT(FINDING_IMBALANCE) | BIT(FINDING_WAITING),
	};
}

static struct finding on_balance(const struct limit *l)
{
	const struct factors *f = l->f;

	if (f->outside_net.most - f->outside_net.mean < (f->outside.most - f->outside.mean) / 2)
		return on_system(l, "load balance", MPI_LOAD_BALANCE);
	return limited_by(l, FINDING_IMBALANCE, "load balance", MPI_LOAD_BALANCE,
			  intern_format("%s%s", describe_lead(l, f->outside, true),
					describe_site(l, "the others waited most in", "late_ns")),
			  "Move work away from the ranks that have most");
}

/* A rank that loses its CPU holds up the others, in a call or outside one. */
static bool is_for_system(const struct limit *l, enum factor factor)
{
	const struct factors *f = l->f;
	double taken = f->system_in_mpi_ns / 2;

	if (factor != TRANSFER)
		taken += f->system_ns * (double)f->n_threads / 2;
	return taken > (1 - f->value[factor]) * (double)l->usage->counted_ns / 2;
}

static struct finding on_communication(const struct limit *l, enum factor factor)
{
	static const struct {
		enum finding_kind kind;
		const char *name, *what, *key, *next_step;
	} about[FACTORS] = {
		[SERIALISATION] = { FINDING_SERIALISATION, "serialisation",
				    "ranks wait for each other in turn", "late_ns",
				    "Break the chain: send earlier, receive later, or even out each step" },
		[TRANSFER] = { FINDING_TRANSFER, "transfer",
			       "moving data takes time although both sides are there",
			       "transfer_ns",
			       "Send less, in fewer messages, or overlap it with work" },
		[MPI_COMMUNICATION] = { FINDING_WAITING, "communication",
					"even the busiest rank spends time in MPI", "total_ns",
					"Send less, or synchronize less often" },
	};

	if (is_for_system(l, factor))
		return on_system(l, about[factor].name, factor);
	return limited_by(l, about[factor].kind, about[factor].name, factor,
			  intern_format("%s%s", about[factor].what,
					describe_site(l, "most of it is in", about[factor].key)),
			  about[factor].next_step);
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

/* The findings on threads have said who waited already, and gain the factor and the code. */
static void amend_findings(const struct limit *l, struct findings *findings)
{
	const double *value = l->f->value;
	bool is_balance = value[LOAD_BALANCE] <= value[COMMUNICATION];
	const char *code = find_excess(l, l->f->useful.busiest, TYPE_TASK_SOURCE, false);

	vec_each(finding, &findings->all) {
		if (finding->kind != FINDING_IMBALANCE && finding->kind != FINDING_SERIAL &&
		    finding->kind != FINDING_WAITING)
			continue;
		finding->text = intern_format("%s; %s limits scaling, at %.2f", finding->text,
					      is_balance ? "load balance" : "communication",
					      value[is_balance ? LOAD_BALANCE : COMMUNICATION]);
		if (is_balance && code)
			finding->text =
				intern_format("%s: %s is busiest, and %s", finding->text,
					      trace_row_name(l->trace, l->f->useful.busiest), code);
	}
}

static struct finding find_limit(const struct limit *l)
{
	enum factor lowest = lowest_of(l->f);

	if (lowest == MPI_LOAD_BALANCE)
		return on_balance(l);
	if (lowest != OPENMP_PARALLEL)
		return on_communication(l, lowest);
	return limited_by(
		l, FINDING_IMBALANCE, "OpenMP's efficiency", OPENMP_PARALLEL,
		describe_lead(l, l->f->useful, false),
		"Spread more of each rank's work over its threads, or use more ranks with fewer threads");
}

/* The findings on waiting count MPI's start and end too, so this one takes their place. */
void limit_add_finding(const struct factors *f, const struct usage *usage, struct results *results)
{
	const struct limit l = { f, usage, usage->trace,
				 tables_find(results->tables, "mpi_calls") };
	struct findings *findings = &results->findings;
	size_t kept = 0;

	if (f->n_threads < 2 || isnan(f->value[LOAD_BALANCE]))
		return;
	if (!f->n_callers) {
		amend_findings(&l, findings);
		return;
	}
	vec_each(finding, &findings->all)
		if (finding->kind != FINDING_IMBALANCE)
			findings->all.at[kept++] = *finding;
	findings->all.n = kept;
	findings_add(findings, find_limit(&l));
}
