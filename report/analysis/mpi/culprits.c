#include "report/analysis/mpi/culprits.h"

#include "lib/symbols/names.h"
#include "report/analysis/blame.h"

#define FEWEST_SAMPLES 10

/* The function in which a rank has most above the mean of all, if that is much of its lead. */
static const char *describe_excess(const struct limit *l, u32 row)
{
	double most = 0, all = 0;
	struct map sums = { 0 };
	u64 top = 0;

	vec_each(thread, &l->trace->rows.threads)
		if (l->usage->by_row[thread->row].calls_mpi)
			map_add_all(&sums, &l->usage->by_row[thread->row].by_function);
	map_each(slot, &l->usage->by_row[row].by_function) {
		double mean = (double)map_get(&sums, slot->key) / (double)l->f->n_callers;
		double excess = (double)slot->value - mean;

		all += MAX(excess, 0);
		if (excess > most || (excess == most && slot->key < top)) {
			most = excess;
			top = slot->key;
		}
	}
	map_free(&sums);
	if (most < FEWEST_SAMPLES || most < all / 5)
		return "";
	return intern_format(", and %.0f%% of its lead is in %s", 100 * most / all,
			     name_shortened(trace_label(l->trace, TYPE_SAMPLE, top)));
}

const char *describe_lead(const struct limit *l)
{
	struct load load = l->f->outside;

	return intern_format("%s spent %s outside MPI against a mean of %s%s",
			     trace_row_name(l->trace, load.busiest), NS(whole_ns(load.most)),
			     NS(whole_ns(load.mean)), describe_excess(l, load.busiest));
}

/* Workers that idle while their rank is in MPI count against MPI's factors. */
const char *describe_thread_waits(const struct limit *l)
{
	const struct factors *f = l->f;
	double in_mpi = f->n_callers ? (double)(f->n_threads - f->n_callers) *
					       ((double)l->usage->counted_ns - f->outside.mean)
				     : 0;
	struct blame waits = { 0 };

	map_each(slot, &l->usage->waits) {
		const char *construct = trace_label(l->trace, TYPE_TASK_SOURCE, slot->key);

		if (slot->key)
			blame_add(&waits, intern_format("in %s", construct), (double)slot->value);
		else
			blame_add(&waits, intern("for serial code"),
				  MAX((double)slot->value - in_mpi, 0));
	}

	const char *places = blame_take_text(&waits);

	return places ? intern_format("threads waited %s", places) : NULL;
}

struct top_site find_top_site(const struct limit *l, const char *lead, const char *key)
{
	struct top_site top = { "" };
	size_t its_row = 0;
	u64 most = 0;

	for (size_t row = 0; l->calls && row < table_rows(l->calls); row++) {
		enum mpi_call call = mpi_call_named(table_at(l->calls, row, "call")->text);
		u64 ns = table_at(l->calls, row, key)->whole;

		if (mpi_call_kind(call) == KIND_START || mpi_call_kind(call) == KIND_FINISH)
			continue;
		top.all_ns += ns;
		if (ns > most) {
			most = ns;
			its_row = row;
			top.call = call;
		}
	}
	if (!most)
		return top;

	const char *function = table_at(l->calls, its_row, "function")->text;
	const char *source = table_at(l->calls, its_row, "source")->text;
	const char *where =
		function ? intern_format("%s (%s)", name_shortened(function), source) : source;

	top.clause = intern_format("; %s %s%s%s", lead, mpi_call_name(top.call),
				   where ? " at " : "", where ?: "");
	return top;
}
