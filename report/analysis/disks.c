/* Disks: how many block requests each device completed, their bytes and their latency. */
#include "report/analysis/analysis.h"
#include "report/analysis/spread.h"

/* Both maps have a key for each disk's row and operation. */
struct disks {
	struct sketches latencies;
	struct map bytes;
	u64 key; /* of the completion whose points are arriving */
};

static void take_operation(void *state, const struct row_value *point)
{
	struct disks *disks = state;

	disks->key = key_pair(point->row, point->value);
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
		(struct table){ "disks", "What did the disks do?",
				"Block requests of all processes, and their latency", .shown = 16,
				.if_empty =
					"No request was seen from its issue to its completion." });

	table_add_columns(table, { "device", "Device", UNIT_TEXT },
			  { "operation", "Operation", UNIT_TEXT },
			  { "bytes", "Bytes", UNIT_COUNT });
	table_add_spread_columns(table);
	sketches_sort(&disks->latencies);
	vec_each(each, &disks->latencies.all) {
		u64 key = (*each)->key;

		table_add(table, cell_text(trace_row_name(trace, key >> 32)),
			  cell_text(operations[(u32)key]), cell_whole(map_get(&disks->bytes, key)));
		table_add_spread(table, &(*each)->sketch);
	}
}

static void close_disks(void *state)
{
	struct disks *disks = state;

	sketches_free(&disks->latencies);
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
