/* Efficiency: the POP factors of MPI, OpenMP or both, and what the system took of the useful time.
 */
#include <math.h>

#include "model/mpi.h"
#include "report/analysis/mpi/limit.h"

static const struct {
	const char *key, *meaning;
} names[FACTORS] = {
	[PARALLEL] = { "parallel", "the useful share of all threads' time" },
	[LOAD_BALANCE] = { "load_balance", "the mean useful time against the greatest" },
	[COMMUNICATION] = { "communication", "the useful share of the busiest thread's time" },
	[MPI_PARALLEL] = { "mpi_parallel", "the share of the ranks' time outside MPI" },
	[MPI_LOAD_BALANCE] = { "mpi_load_balance",
			       "the mean time outside MPI against the greatest" },
	[MPI_COMMUNICATION] = { "mpi_communication", "the busiest rank's share outside MPI" },
	[SERIALISATION] = { "serialisation", "what an ideal network would leave of communication" },
	[TRANSFER] = { "transfer", "the time on an ideal network against the real time" },
	[OPENMP_PARALLEL] = { "openmp_parallel", "parallel divided by mpi_parallel" },
	[OPENMP_LOAD_BALANCE] = { "openmp_load_balance", "load_balance divided by MPI's" },
	[OPENMP_COMMUNICATION] = { "openmp_communication", "communication divided by MPI's" },
	[SYSTEM] = { "system", "the useful time that no preemption, interrupt or stall took" },
};

static bool applies(const struct factors *f, enum factor factor)
{
	if (factor == SERIALISATION || factor == TRANSFER)
		return f->n_callers;
	return factor <= COMMUNICATION || factor == SYSTEM || f->is_hybrid;
}

static const char *describe_scope(const struct factors *f, const struct usage *usage)
{
	const struct trace *trace = usage->trace;
	buffer text = { 0 };

	buffer_printf(&text, "Over %s of %zu thread%s%s.", NS(usage->counted_ns), f->n_threads,
		      plural(f->n_threads), f->n_callers ? ", without MPI's start and end" : "");
	if (usage->counted_ns < interval_length(usage->span) || usage->partly_known_ns)
		buffer_printf(&text, " Gaps are left out.");
	if (f->n_ranks < f->job_size)
		buffer_printf(&text, " The job has %zu ranks, and not all are here.", f->job_size);
	if (f->no_ideal)
		buffer_printf(&text, " %s", f->no_ideal);
	if (!isnan(f->value[SYSTEM]) && !trace_meets(trace, NEED_IRQS))
		buffer_printf(&text, " Interrupts were not recorded, so system leaves them out.");

	const char *note = intern(buffer_text(&text));

	vec_free(&text);
	return note;
}

static void tabulate_factors(struct table *table, const struct factors *f,
			     const struct usage *usage)
{
	table->note = describe_scope(f, usage);
	table->needs_note = true;
	for (enum factor factor = 0; factor < FACTORS; factor++) {
		double value = f->value[factor];
		bool is_known = isfinite(value);

		if (applies(f, factor))
			table_add(table, cell_text(names[factor].key),
				  (struct cell){ is_known, .number = is_known ? MIN(value, 1) : 0 },
				  (struct cell){ is_known, .number = is_known ? value : 0 },
				  cell_text(names[factor].meaning), cell_whole(usage->span.begin),
				  cell_whole(usage->counted_ns), cell_text(table->note));
	}
}

static void tabulate_threads(struct tables *tables, const struct usage *usage)
{
	const struct trace *trace = usage->trace;
	struct table *table = tables_add(
		tables, (struct table){ "useful", QUESTION_MPI, "Useful time by thread" });
	bool sees_system = trace_meets(trace, NEED_SWITCHES);

	table_add_columns(table, { "thread", "Thread", UNIT_TEXT }, { "rank", NULL, UNIT_COUNT },
			  { "useful_ns", "Useful", UNIT_NS },
			  { "system_ns", "Of that, the system's", UNIT_NS },
			  { "mpi_ns", "In MPI", UNIT_NS }, { "other_ns", "Other", UNIT_NS });
	vec_each(thread, &trace->rows.threads) {
		const struct thread_usage *own = &usage->by_row[thread->row];
		s32 rank = thread->thread ? mpi_rank_of(thread->thread->process) : NO_ID;

		if (!counted_ns(own))
			continue;
		vec_push(&tables->counted_rows, thread->row);
		table_add(table, cell_text(trace_row_name(trace, thread->row)),
			  cell_whole_if(rank >= 0, rank), cell_whole(own->ns[USEFUL]),
			  cell_whole_if(sees_system, own->system_ns[USEFUL]),
			  cell_whole(own->ns[USEFUL_IN_MPI]),
			  cell_whole(usage->counted_ns - own->ns[USEFUL] - own->ns[USEFUL_IN_MPI]));
	}
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	const struct track *useful = timeline_track(&trace->model->timeline, TYPE_USEFUL);
	struct usage *usage = state;
	struct factors factors;

	if (!useful || !useful->drawn)
		return;
	usage_finish(usage);

	const char *refusal = factors_find(&factors, usage);
	struct table *table = tables_add(results->tables,
					 (struct table){ "efficiency", QUESTION_MPI, "Efficiency",
							 .shown = FACTORS, .if_empty = refusal });

	table_add_columns(table, { "factor", "Factor", UNIT_TEXT },
			  { "value", "Value", UNIT_SHARE }, { "uncapped", NULL, UNIT_NUMBER },
			  { "meaning", "It is", UNIT_TEXT }, { "begin_ns", NULL, UNIT_NS },
			  { "duration_ns", NULL, UNIT_NS }, { "scope", NULL, UNIT_TEXT });
	tables_move_before(results->tables, "mpi_calls");
	if (refusal)
		return;
	results->tables->counted = usage->span;
	tabulate_factors(table, &factors, usage);
	tabulate_threads(results->tables, usage);
	limit_add_finding(&factors, usage, results);
}

const struct analysis analysis_efficiency = {
	.name = "efficiency",
	.gives = GIVES_TABLES | GIVES_FINDING | GIVES_COUNTED,
	.needs = NEED(MPI) | NEED(OPENMP),
	.state_size = sizeof(struct usage),
	.open = usage_open,
	.on = {
		.time_spent = usage_take_noise,
		.parts = BIT(PART_IRQ) | BIT(PART_SOFT_IRQ) | BIT(PART_PREEMPTED) | BIT(PART_QUEUED),
		.mpi_call_end = usage_take_call,
		VALUES({ TYPE_USEFUL, usage_take_value }, { TYPE_STALL, usage_take_value },
		       { TYPE_TASK_SOURCE, usage_take_value }, { TYPE_SAMPLE, usage_take_value }),
	},
	.finish = finish,
	.close = usage_close,
};
