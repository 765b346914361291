/* Energy: the total and the mean power of each energy counter. */
#include "report/analysis/analysis.h"

static void finish(void *state, const struct trace *trace, struct results *results)
{
	struct table *table = tables_add(
		results->tables,
		(struct table){ "energy", QUESTION_POWER, "Energy", .shown = 8,
				.if_empty = "No energy was recorded: that takes -a, and RAPL." });

	(void)state;
	table_add_columns(table, { "source", "Counter", UNIT_TEXT },
			  { "joules", "Joules", UNIT_NUMBER }, { "watts", "Watts", UNIT_NUMBER });
	vec_each(each, &trace->model->timeline.tracks) {
		const struct track *track = *each;
		const char *title = track->spec.title; /* the counter's name, then its unit */

		if (type_in_range(track->spec.type, TYPE_RANGE(TYPE_ENERGY)))
			table_add(table, cell_text(intern_n(title, strcspn(title, " "))),
				  cell_ratio(track->total, 1),
				  cell_ratio(track->total, (double)trace->duration / NS_PER_S));
	}
}

const struct analysis analysis_energy = {
	.name = "energy",
	.gives = GIVES_TABLES,
	.finish = finish,
};
