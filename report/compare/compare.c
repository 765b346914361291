#include "report/compare/comparison.h"

#define CHANGES_SHOWN 12
#define CAUSES_SHOWN 5
#define MANY_TIMES 10 /* a larger change says nothing as a percentage */
#define SHOWN_SHARE 0.03 /* of the largest; the text leaves out what is smaller */

static const struct {
	const char *what, *of, *title;
} subjects[SUBJECTS] = {
	[OF_RUN] = { "run", "run", "run" },
	[OF_REGION] = { "region", "region", "region" },
	[OF_MPI_SITE] = { "region", "mpi_site", "MPI call" },
	[OF_FUNCTION] = { "function", "function", "function" },
	[OF_SYSCALL] = { "syscall", "syscall", "system call" },
	[OF_PATH] = { "part", "critical_path", "critical path" },
	[OF_RANK] = { "part", "useful", "useful time" },
	[OF_EFFICIENCY] = { "factor", "efficiency", "efficiency" },
	[OF_FREQUENCY] = { "factor", "frequency", "power" },
	[OF_ENERGY] = { "factor", "energy", "power" },
};

static const char *amount_text(enum subject of, double amount)
{
	if (of < OF_EFFICIENCY)
		return amount ? intern(SPAN(amount)) : "0";
	if (of == OF_EFFICIENCY)
		return intern_format("%.2f", fabs(amount));
	return intern_format(of == OF_FREQUENCY ? "%.0f MHz" : "%.4g J", fabs(amount));
}

static const char *signed_text(enum subject of, double amount)
{
	return amount ? intern_format("%c%s", amount > 0 ? '+' : '-', amount_text(of, amount))
		      : "0";
}

static const char *change_text(const struct change *change)
{
	double before = change->in[BEFORE].value;

	if (!change->in[BEFORE].is_there || !change->in[AFTER].is_there)
		return change->in[AFTER].is_there ? "new" : "gone";
	if (change->of == OF_EFFICIENCY || !before || !change_of(change))
		return signed_text(change->of, change_of(change));
	if (change_of(change) >= MANY_TIMES * before)
		return signed_text(change->of, change_of(change));
	return intern_format("%s (%+.0f%%)", signed_text(change->of, change_of(change)),
			     100 * change_of(change) / before);
}

static struct cell significance_cell(enum significance significance)
{
	return cell_whole_if(significance != CANNOT_TELL, significance == SIGNIFICANT);
}

static const char *significance_text(enum significance significance)
{
	static const char *const texts[] = {
		[NOT_SIGNIFICANT] = "no", [CANNOT_TELL] = "cannot tell", [SIGNIFICANT] = "yes"
	};

	return texts[significance];
}

static struct cell number_if(bool is_known, double number)
{
	return (struct cell){ is_known && isfinite(number),
			      .number = isfinite(number) ? number : 0 };
}

static void add_change(struct table *table, const struct change *change)
{
	const struct measure *before = &change->in[BEFORE], *after = &change->in[AFTER];
	const char *status = before->is_there ? "gone" : "new";

	table_add(table, cell_text(subjects[change->of].what), cell_text(subjects[change->of].of),
		  cell_text(change->name), cell_text(change->who),
		  cell_text(before->is_there && after->is_there ? "both" : status),
		  cell_text(subjects[change->of].title), cell_text(change->title),
		  cell_text(after->is_there ? after->source : before->source),
		  number_if(before->is_there, before->value),
		  number_if(after->is_there, after->value),
		  number_if(before->is_there, before->count),
		  number_if(after->is_there, after->count), number_if(true, round(cost_of(change))),
		  significance_cell(change->significance),
		  cell_text(before->is_there ? amount_text(change->of, before->value) : NULL),
		  cell_text(after->is_there ? amount_text(change->of, after->value) : NULL),
		  cell_text(change_text(change)),
		  cell_text(significance_text(change->significance)));
}

static struct table *add_table(struct tables *tables, const char *first, const char *key,
			       const char *title, size_t shown)
{
	struct table *table =
		tables_add(tables, (struct table){ key, QUESTION_CHANGES, title, shown });

	tables_move_before(tables, first);
	return table;
}

static void tabulate_causes(const struct run_comparison *c, struct table *table)
{
	static const char *const sides[] = { [SIDE_PROGRAM] = "program",
					     [SIDE_SURROUNDINGS] = "surroundings",
					     [SIDE_EITHER] = "either" };

	table->hides_rest = true;
	table_add_columns(table, { "cause", NULL, UNIT_TEXT }, { "who", NULL, UNIT_TEXT },
			  { "ns", NULL, UNIT_NUMBER }, { "significant", NULL, UNIT_FLAG },
			  { "change_text", "Change", UNIT_TEXT }, { "side", "Of", UNIT_TEXT },
			  { "significant_text", "Significant", UNIT_TEXT },
			  { "text", "Cause", UNIT_TEXT });
	vec_each(cause, &c->causes)
		table->shown += table->shown < CAUSES_SHOWN &&
				fabs(cause->ns) >= SHOWN_SHARE * fabs(c->causes.at->ns);
	vec_each(cause, &c->causes)
		table_add(table, cell_text(cause->key), cell_text(cause->who),
			  number_if(true, round(cause->ns)), significance_cell(cause->significance),
			  cell_text(signed_text(OF_RUN, cause->ns)), cell_text(sides[cause->side]),
			  cell_text(significance_text(cause->significance)),
			  cell_text(cause->text));
}

static void tabulate_changes(const struct run_comparison *c, struct table *table)
{
	table_add_columns(
		table, { "what", NULL, UNIT_TEXT }, { "of", NULL, UNIT_TEXT },
		{ "name", NULL, UNIT_TEXT }, { "who", NULL, UNIT_TEXT },
		{ "status", NULL, UNIT_TEXT }, { "kind_text", "What", UNIT_TEXT },
		{ "title", "Name", UNIT_TEXT, .is_function = true },
		{ "source", "Source", UNIT_TEXT }, { "before", NULL, UNIT_NUMBER },
		{ "after", NULL, UNIT_NUMBER }, { "count_before", NULL, UNIT_NUMBER },
		{ "count_after", NULL, UNIT_NUMBER }, { "cost_ns", NULL, UNIT_NUMBER },
		{ "significant", NULL, UNIT_FLAG }, { "before_text", "Before", UNIT_TEXT },
		{ "after_text", "After", UNIT_TEXT }, { "change_text", "Change", UNIT_TEXT },
		{ "significant_text", "Significant", UNIT_TEXT });
	vec_each(change, &c->changes) {
		table->shown += table->shown < CHANGES_SHOWN &&
				fabs(cost_of(change)) >= SHOWN_SHARE * fabs(cost_of(c->changes.at));
		add_change(table, change);
	}
}

/* Of two that are as large, the more general comes first. */
static int by_cost(const void *pa, const void *pb)
{
	const struct change *a = pa, *b = pb;

	return COMPARE(round(fabs(cost_of(b))), round(fabs(cost_of(a)))) ?: COMPARE(a->of, b->of)
	       ?: strcmp(a->title ?: "", b->title ?: "") ?: strcmp(a->in[AFTER].source ?: "", b->in[AFTER].source ?: "")
	       ?: strcmp(a->in[BEFORE].source ?: "", b->in[BEFORE].source ?: "");
}

static double elapsed_of(const struct tables *run)
{
	double ns = row_number(row_find(run, "parallelism", NULL, NULL), "elapsed_ns");

	return ns >= 1 ? ns : (double)run->duration;
}

enum judgement compare_runs(const struct tables *before, struct tables *after,
			    const struct compare_settings *settings)
{
	struct run_comparison c = { { before, after },
				    settings,
				    { elapsed_of(before), elapsed_of(after) } };
	const char *first = after->all.at[1]->key; /* the findings stay in front */

	changes_find(&c);
	changes_judge(&c);
	causes_find(&c);
	doubt_causes(&c);
	vec_each(change, &c.changes)
		if (change->of == OF_RUN)
			change->significance = run_judge(&c, run_change(&c), false);
	vec_sort(&c.changes, by_cost);

	struct table *verdicts = add_table(after, first, "verdicts", "Verdicts", 0);

	table_add_columns(verdicts, { "what", NULL, UNIT_TEXT }, { "name", NULL, UNIT_TEXT },
			  { "text", "Verdict", UNIT_TEXT });
	tabulate_causes(&c, add_table(after, first, "causes", "Why the elapsed time changed", 0));
	tabulate_changes(&c, add_table(after, first, "changes", "Changes, the largest first", 0));

	struct table *scaling = add_table(after, first, "scaling", "Scaling", SIZE_MAX);
	struct table *notes =
		add_table(after, first, "comparison_notes", "What makes the runs unlike", 0);

	table_add_columns(scaling, { "factor", "Factor", UNIT_TEXT },
			  { "strong", "Strong", UNIT_NUMBER }, { "weak", "Weak", UNIT_NUMBER },
			  { "from", NULL, UNIT_COUNT }, { "to", NULL, UNIT_COUNT },
			  { "meaning", "It is", UNIT_TEXT });
	table_add_columns(notes, { "topic", NULL, UNIT_TEXT }, { "text", "Note", UNIT_TEXT });
	scaling_add(&c, scaling);
	warn_of_doubts(&c, notes);
	growth_add_trees(&c, after);

	enum judgement judgement = verdicts_add(&c, verdicts);

	vec_free(&c.changes);
	vec_free(&c.causes);
	return judgement;
}
