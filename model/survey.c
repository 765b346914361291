#include "model/survey.h"

#include "model/coverage.h"
#include "model/mpi.h"
#include "model/sched.h"

static bool is_same_table(const idle_table *a, const idle_table *b)
{
	for (size_t i = 0; a->n == b->n && i < a->n; i++)
		if (a->at[i].index != b->at[i].index || a->at[i].hint != b->at[i].hint ||
		    a->at[i].name != b->at[i].name)
			return false;
	return a->n == b->n;
}

static void add_idle_table(struct survey *survey, const idle_table *table)
{
	idle_table copy = { 0 };

	vec_each(known, &survey->idle_tables)
		if (is_same_table(known, table))
			return;
	vec_each(state, table)
		vec_push(&copy, *state);
	vec_push(&survey->idle_tables, copy);
}

static void add_node(struct survey *survey, const struct node *node)
{
	survey->n_nodes++;
	for (enum need need = 0; need < NEEDS; need++) {
		if (!(survey->may_meet & BIT(need)) && node_may_meet(node, need))
			survey->may_meet |= BIT(need);
		if (!(survey->has_events & BIT(need)) && node_has_events_for(node, BIT(need)))
			survey->has_events |= BIT(need);
	}
	vec_each(process, &node->processes) {
		survey->has_mpi |= mpi_rank_of(*process) >= 0;
		survey->has_openmp |= (*process)->has_openmp;
	}
	add_idle_table(survey, &node->idle_states);
}

void survey_nodes(struct model *model)
{
	vec_each(node, &model->nodes) {
		sched_settle_coverage(*node);
		add_node(&model->survey, *node);
	}
}

void survey_add(struct survey *into, const struct survey *from)
{
	into->n_nodes += from->n_nodes;
	into->may_meet |= from->may_meet;
	into->has_events |= from->has_events;
	into->has_mpi |= from->has_mpi;
	into->has_openmp |= from->has_openmp;
	vec_each(table, &from->idle_tables)
		add_idle_table(into, table);
}

void survey_free(struct survey *survey)
{
	vec_each(table, &survey->idle_tables)
		vec_free(table);
	vec_free(&survey->idle_tables);
	*survey = (struct survey){ 0 };
}
