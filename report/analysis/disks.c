/* Disks: how many block requests each device completed, their bytes and their latency. */
#include "report/analysis/analysis.h"
#include "report/analysis/spread.h"

/* These have a key for each disk's row and operation. */
struct disks {
	struct sketches latencies;
	struct map completions, bytes;
	u64 key; /* of the completion whose points are arriving */
};

static void take_operation(void *state, const struct row_value *point)
{
	struct disks *disks = state;

	disks->key = key_pair(point->row, point->value);
	map_add(&disks->completions, disks->key, 1);
	sketches_at(&disks->latencies,
		    disks->key); /* so that it gets a row even if none is timed */
}

static void take_bytes(void *state, const struct row_value *point)
{
	struct disks *disks = state;

	if (point->value)
		map_add(&disks->bytes, disks->key, point->value);
}

static void take_latency(void *state, const struct row_value *point)
{
	struct disks *disks = state;

	sketch_add(sketches_at(&disks->latencies, disks->key), point->value);
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	static const char *const operations[DISK_OPERATIONS] = {
		[DISK_READ] = "read",	[DISK_WRITE] = "write", [DISK_DISCARD] = "discard",
		[DISK_FLUSH] = "flush", [DISK_OTHER] = "other",
	};
	struct disks *disks = state;
	struct table *table = tables_add(
		results->tables,
		(struct table){
			"disks", "What did the disks do?",
			"Latency and bytes of all processes' block requests", .shown = 16,
			.if_empty =
				"None completed, or not every CPU was recorded: that takes -a without -C." });

	table_add_columns(table, { "device", "Device", UNIT_TEXT },
			  { "operation", "Operation", UNIT_TEXT });
	table_add_spread_columns(table);
	table_add_columns(table, { "untimed", "Not timed", UNIT_COUNT },
			  { "bytes", "Bytes", UNIT_COUNT }, { "mb_per_s", "MB/s", UNIT_NUMBER });
	sketches_sort(&disks->latencies);
	vec_each(each, &disks->latencies.all) {
		const struct sketch *latencies = &(*each)->sketch;
		u64 key = (*each)->key, bytes = map_get(&disks->bytes, key);

		table_add(table, cell_text(trace_row_name(trace, key >> 32)),
			  cell_text(operations[(u32)key]));
		table_add_spread(table, latencies);
		table_add(table, cell_whole(map_get(&disks->completions, key) - latencies->count),
			  cell_whole(bytes),
			  cell_ratio((double)bytes / 1e6, (double)trace->duration / NS_PER_S));
	}
}

static void close_disks(void *state)
{
	struct disks *disks = state;

	sketches_free(&disks->latencies);
	map_free(&disks->completions);
	map_free(&disks->bytes);
}

const struct analysis analysis_disks = {
	.name = "disks",
	.gives = GIVES_TABLES,
	.needs = NEED(BLOCK_REQUESTS),
	.state_size = sizeof(struct disks),
	.on = { VALUES({ TYPE_DISK_COMPLETED, take_operation }, { TYPE_DISK_BYTES, take_bytes },
		       { TYPE_DISK_LATENCY, take_latency }) },
	.finish = finish,
	.close = close_disks,
};
