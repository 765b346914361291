/* MPI's calls: what each call site cost, and how much of that was waiting for which late partner.
 */
#include "model/mpi.h"
#include "report/analysis/analysis.h"
#include "report/analysis/spread.h"

struct site_stats {
	enum mpi_call call;
	u64 site;
	struct sketch durations;
	struct batches batches;
	u64 bytes, late_ns, late_receiver_ns, transfer_ns;
	struct map late_by_row;
};

struct mpi_calls {
	struct map by_key;
	VEC(struct site_stats *) sites;
	struct map waits; /* their time, by wait_key() */
};

static const char *const state_names[] = {
	[LATE_SENDER] = "late sender",
	[LATE_RECEIVER] = "late receiver",
	[LATE_MEMBER] = "late member of a collective",
};

static u64 wait_key(const struct mpi_call_end *call)
{
	return key_pair(call->thread->row, call->late_row << 8 | call->state);
}

static void count_call(void *state, const struct mpi_call_end *call)
{
	struct mpi_calls *all = state;
	struct site_stats *stats = map_ptr(&all->by_key, key_pair(call->call, call->site));
	u64 ns = call->end - call->begin;

	if (unlikely(!stats)) {
		map_put_ptr(&all->by_key, key_pair(call->call, call->site),
			    stats = NEW(struct site_stats));
		*stats = (struct site_stats){ call->call, call->site };
		vec_push(&all->sites, stats);
	}
	sketch_add(&stats->durations, ns);
	batches_add(&stats->batches, (double)ns);
	stats->bytes += call->bytes;
	if (call->is_unknown || call->found_nothing)
		return;
	stats->late_ns += call->late_ns;
	stats->transfer_ns += ns - call->late_ns;
	if (!call->late_ns)
		return;
	stats->late_receiver_ns += call->state == LATE_RECEIVER ? call->late_ns : 0;
	map_add(&stats->late_by_row, call->late_row, call->late_ns);
	map_add(&all->waits, wait_key(call), call->late_ns);
}

static struct map_slot top_of(const struct map *amounts)
{
	struct map_slot top = { 0 };

	map_each(slot, amounts)
		if (slot->value > top.value || (slot->value == top.value && slot->key < top.key))
			top = *slot;
	return top;
}

static struct cell rank_cell(const struct trace *trace, u32 row)
{
	const struct thread *thread = row ? trace_thread(trace, row)->thread : NULL;

	return cell_whole_if(thread, thread ? mpi_rank_of(thread->process) : 0);
}

static void tabulate_sites(const struct mpi_calls *all, const struct trace *trace,
			   struct tables *tables)
{
	const struct track *sites = timeline_track(&trace->model->timeline, TYPE_MPI_SITE);
	struct table *table = tables_add(
		tables,
		(struct table){
			"mpi_calls", QUESTION_MPI, "MPI calls by call site, summed over ranks",
			.shown = 8,
			.note = "Late partner and Transfer leave out MPI's start and end, files, one-sided calls, polls that found nothing, and calls whose partner is not known." });

	table_add_columns(table, { "call", "Call", UNIT_TEXT },
			  { "function", "In", UNIT_TEXT, .is_function = true },
			  { "source", "At", UNIT_TEXT });
	table_add_spread_columns(table);
	table_add_columns(
		table, { "bytes", "Bytes", UNIT_COUNT }, { "late_ns", "Late partner", UNIT_NS },
		{ "late_receiver_ns", NULL, UNIT_NS }, { "transfer_ns", "Transfer", UNIT_NS },
		{ "unsplit_ns", NULL, UNIT_NS }, { "late_thread", "Mostly waited for", UNIT_TEXT },
		{ "late_rank", NULL, UNIT_COUNT }, { "error_ns", NULL, UNIT_NS },
		{ "batches", NULL, UNIT_TEXT });
	vec_each(each, &all->sites) {
		const struct site_stats *stats = *each;
		struct mpi_site site = mpi_site_of(track_find_label(sites, stats->site));
		u64 split = stats->late_ns + stats->transfer_ns;
		u32 late = top_of(&stats->late_by_row).key;

		table_add(table, cell_text(mpi_call_name(stats->call)), cell_text(site.function),
			  cell_text(site.line));
		table_add_spread(table, &stats->durations);
		table_add(table, cell_whole_if(split || stats->bytes, stats->bytes),
			  cell_whole_if(split, stats->late_ns),
			  cell_whole_if(split, stats->late_receiver_ns),
			  cell_whole_if(split, stats->transfer_ns),
			  cell_whole(stats->durations.total - split),
			  cell_text(late ? trace_row_name(trace, late) : NULL),
			  rank_cell(trace, late), cell_error(&stats->batches),
			  cell_batches(&stats->batches));
	}
	table_sort(table, "total_ns");
}

static int by_key(const void *a, const void *b)
{
	return COMPARE(((const struct map_slot *)a)->key, ((const struct map_slot *)b)->key);
}

static void tabulate_waits(const struct mpi_calls *all, const struct trace *trace,
			   struct tables *tables)
{
	struct table *table =
		tables_add(tables, (struct table){ "mpi_waits", QUESTION_MPI, "Who waited for whom",
						   .shown = 4 });
	VEC(struct map_slot) waits = { 0 };

	table_add_columns(table, { "thread", "Thread", UNIT_TEXT }, { "rank", NULL, UNIT_COUNT },
			  { "late_thread", "Waited for", UNIT_TEXT },
			  { "late_rank", NULL, UNIT_COUNT }, { "state", "Which was a", UNIT_TEXT },
			  { "late_ns", "For", UNIT_NS });
	map_each(slot, &all->waits)
		vec_push(&waits, *slot);
	vec_sort(&waits, by_key);
	vec_each(wait, &waits) {
		u32 row = wait->key >> 32, late = (u32)wait->key >> 8;

		table_add(table, cell_text(trace_row_name(trace, row)), rank_cell(trace, row),
			  cell_text(trace_row_name(trace, late)), rank_cell(trace, late),
			  cell_text(state_names[(u8)wait->key]), cell_whole(wait->value));
	}
	table_sort(table, "late_ns");
	vec_free(&waits);
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	const struct mpi_calls *all = state;

	if (!all->sites.n)
		return;
	tabulate_sites(all, trace, results->tables);
	tabulate_waits(all, trace, results->tables);
}

static void release(void *state)
{
	struct mpi_calls *all = state;

	vec_each(stats, &all->sites) {
		sketch_free(&(*stats)->durations);
		map_free(&(*stats)->late_by_row);
	}
	map_free_all(&all->by_key);
	vec_free(&all->sites);
	map_free(&all->waits);
}

const struct analysis analysis_mpi_calls = {
	.name = "mpi_calls",
	.gives = GIVES_TABLES | GIVES_FINDING,
	.needs = NEED(MPI),
	.state_size = sizeof(struct mpi_calls),
	.on = { .mpi_call_end = count_call },
	.finish = finish,
	.close = release,
};
