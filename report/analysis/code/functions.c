/* Functions and lines: where the samples of the program, and of each thread, fell. */
#include "report/analysis/code/functions.h"

#include "report/analysis/analysis.h"

#define LISTED_IN_PART 20 /* functions of a thread or a region, by self time */
#define CALLER_DIVISOR 10 /* and any other with this part of the total */
#define FEW_CUT_DIVISOR 20

void functions_add_columns(struct table *table)
{
	table_add_columns(table, { "function", "Function", UNIT_TEXT, .is_function = true },
			  { "object", "In", UNIT_TEXT }, { "source", "Source", UNIT_TEXT },
			  { "self_ns", "Self", UNIT_NS }, { "self_share", "Share", UNIT_SHARE },
			  { "total_ns", "Total", UNIT_NS }, { "total_share", "Share", UNIT_SHARE });
}

static struct cell cell_time(bool is_known, u64 periods, double ns)
{
	return cell_whole_if(is_known && ns, whole_ns((double)periods * ns));
}

static void add_function(struct table *table, const struct trace *trace,
			 const struct profile *profile, const struct function_time *time, double ns)
{
	const struct function *function = &profile->stacks->functions.at[time->function];
	/* Without stacks, what a function calls is not known. */
	bool has_total = trace->nodes_meeting[NEED_STACKS];

	if (!time->self && !has_total)
		return;
	table_add(table, cell_text(function->name), cell_text(function->object),
		  cell_text(function->source), cell_time(true, time->self, ns),
		  cell_ratio((double)time->self, (double)profile->all),
		  cell_time(has_total, time->total, ns),
		  cell_ratio((double)time->total, has_total ? (double)profile->all : 0));
}

void functions_add_rows(struct table *table, const struct trace *trace, const struct map *ledger,
			double ns, const struct cell *whose, size_t n_whose)
{
	struct profile profile = { trace->model->stacks };

	profile_add_samples(&profile, ledger);
	profile_sort(&profile);
	vec_each(time, &profile.functions) {
		bool is_hot = time->self && time < profile.functions.at + LISTED_IN_PART;

		if (!is_hot && (time->total < profile.all / CALLER_DIVISOR ||
				!trace->nodes_meeting[NEED_STACKS]))
			continue;
		table_append_cells(table, whose, n_whose);
		add_function(table, trace, &profile, time, ns);
	}
	profile_free(&profile);
}

static void tabulate_program(struct tables *tables, const struct trace *trace,
			     const struct map *samples, double ns)
{
	struct profile profile = { trace->model->stacks };
	struct table *table = tables_add(
		tables,
		(struct table){
			"functions", QUESTION_SLOW, "Functions, by samples of running time",
			.shown = 10,
			.note = "Self has what is inlined in a function, and Total also what it calls. A row without a function is the code of that file that has no symbols." });

	functions_add_columns(table);
	profile_add_samples(&profile, samples);
	profile_sort(&profile);
	vec_each(time, &profile.functions)
		add_function(table, trace, &profile, time, ns);
	if (profile.cut > profile.all / FEW_CUT_DIVISOR)
		table->title = intern_format(
			"%s; %.0f%% of the stacks are cut short, so outer functions' totals are too low",
			table->title, 100 * (double)profile.cut / (double)profile.all);
	profile_free(&profile);
}

/* A line that is inlined in several functions has a row for each. */
static void tabulate_lines(struct tables *tables, const struct stacks *stacks,
			   const struct map *samples, double ns)
{
	struct table *table = tables_add(
		tables, (struct table){ "lines", QUESTION_SLOW, "Their lines", .shown = 5 });
	struct map by_line = { 0 };
	u64 all = 0;

	table_add_columns(table, { "source", "Line", UNIT_TEXT },
			  { "function", "Function", UNIT_TEXT, .is_function = true },
			  { "inlined_in", "Inlined in", UNIT_TEXT, .is_function = true },
			  { "self_ns", "Self", UNIT_NS }, { "self_share", "Share", UNIT_SHARE });
	map_each(slot, samples) {
		u32 stack = who_of(slot->key);
		u32 outer = stack_frame(stacks, stack_not_inlined(stacks, stack))->function;

		all += slot->value;
		if (stack_frame(stacks, stack)->line)
			map_add(&by_line, key_pair(outer, stacks->all.at[stack].frame),
				slot->value);
	}
	map_each(slot, &by_line) {
		const struct stack_frame *frame = &stacks->frames.at[(u32)slot->key];

		table_add(table, cell_text(frame->line),
			  cell_text(stacks->functions.at[frame->function].name),
			  cell_text(frame->is_inlined ? stacks->functions.at[slot->key >> 32].name
						      : NULL),
			  cell_time(true, slot->value, ns),
			  cell_ratio((double)slot->value, (double)all));
	}
	/* Shares are never negative, so their bits sort as whole numbers do. */
	table_sort(table, "self_share");
	map_free(&by_line);
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	struct map samples = { 0 };
	double ns = sample_ns(trace);

	(void)state;
	vec_each(thread, &trace->rows.threads)
		map_each(slot, lifetime_ledger(thread))
			if (thread->of_program && item_of(slot->key) == ITEM_SAMPLED_AT)
				map_add(&samples, slot->key, slot->value);
	tabulate_program(results->tables, trace, &samples, ns);
	tabulate_lines(results->tables, trace->model->stacks, &samples, ns);
	map_free(&samples);

	struct table *table =
		tables_add(results->tables, (struct table){ "thread_functions", QUESTION_SLOW,
							    "Functions of each thread" });

	table_add_columns(table, { "thread", "Thread", UNIT_TEXT });
	functions_add_columns(table);
	vec_each(thread, &trace->rows.threads) {
		struct cell name = cell_text(trace_row_name(trace, thread->row));

		functions_add_rows(table, trace, lifetime_ledger(thread), ns, &name, 1);
	}
	table_sort(table, "self_ns");
}

const struct analysis analysis_functions = {
	.name = "functions",
	.gives = GIVES_TABLES,
	.needs = NEED(SAMPLES),
	.finish = finish,
};
