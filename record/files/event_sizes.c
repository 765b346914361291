#include "record/files/event_sizes.h"

#include "lib/intern.h"
#include "lib/formats/groups.h"

#define EVENT_SIZES_PT "Intel PT"
#define EVENT_SIZES_SWITCHES "context switches"

struct event_size {
	const char *name;
	u64 bytes;
};

static struct event_size *entry_named(struct event_sizes *sizes, const char *name)
{
	vec_each(entry, &sizes->entries)
		if (streq((*entry)->name, name))
			return *entry;
	vec_push(&sizes->entries, NEW(struct event_size));
	(*vec_last(&sizes->entries))->name = name;
	return *vec_last(&sizes->entries);
}

static u32 id_place(u64 sample_type)
{
	const u64 before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;

	if (sample_type & PERF_SAMPLE_IDENTIFIER)
		return RECORD_HEADER;
	return sample_type & PERF_SAMPLE_ID
		       ? RECORD_HEADER + sizeof(u64) * __builtin_popcountll(sample_type & before)
		       : 0;
}

void event_sizes_read_events(struct event_sizes *sizes, const struct perfdata *file)
{
	struct bytes list = file->features[FEATURE_EVENT_DESC];
	u32 count = take32(&list), attr_size = take32(&list);

	for (; count && !list.overrun; count--) {
		struct perf_event_attr attr;

		bytes_copy(&attr, sizeof(attr), take(&list, attr_size));
		u32 ids = take32(&list);
		struct bytes name = take(&list, take32(&list));
		/* Without the terms that it was given. */
		const char *whole = intern(take_string(&name));
		struct event_size *entry = entry_named(
			sizes, attr.type == PERF_TYPE_TRACEPOINT || attr.type == PERF_TYPE_SOFTWARE
				       ? intern_n(whole, strcspn(whole, "/"))
				       : whole);

		sizes->id_at = id_place(attr.sample_type);
		map_put_ptr(&sizes->by_id, 0, map_ptr(&sizes->by_id, 0) ?: entry);
		while (ids-- && !list.overrun)
			map_put_ptr(&sizes->by_id, take64(&list), entry);
	}
}

void event_sizes_add(struct event_sizes *sizes, const char *name, u64 bytes)
{
	entry_named(sizes, name)->bytes += bytes;
	sizes->bytes += bytes;
}

void event_sizes_add_record(struct event_sizes *sizes, const u8 *record, u64 extra)
{
	u32 type = record_type(record), size = record_size(record);

	if (type == PERF_RECORD_SAMPLE) {
		bool has_id = sizes->id_at && sizes->id_at + sizeof(u64) <= size;
		struct event_size *entry =
			map_ptr(&sizes->by_id, has_id ? load64(record + sizes->id_at) : 0);

		if (entry)
			entry->bytes += size;
		sizes->bytes += size;
		sizes->events++;
	} else if (type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE) {
		event_sizes_add(sizes, EVENT_SIZES_SWITCHES, size);
		sizes->events++;
	} else if (type == PERF_RECORD_AUXTRACE) {
		event_sizes_add(sizes, EVENT_SIZES_PT, size + extra);
	}
}

static const char *way_to_drop(const char *event)
{
	strings offered = { 0 }, chosen = { 0 };
	const char *way = streq(event, EVENT_SIZES_PT)	       ? "--without pt"
			  : streq(event, EVENT_SIZES_SWITCHES) ? "--without sched"
			  : streq(event, EVENT_SIZES_MARKS)    ? "--no-marks"
							       : NULL;

	strings_add(&offered, "%s", event);
	for (enum group group = 0; !way && group < GROUPS; group++) {
		group_select(group, &offered, &chosen);
		if (chosen.n || streq(event, groups[group].stand_in ?: ""))
			way = intern_format("--without %s", groups[group].name);
	}
	strings_free(&offered);
	strings_free(&chosen);
	return way;
}

void event_sizes_print_largest(const struct event_sizes *sizes, buffer *out)
{
	const struct event_size *most = NULL;

	vec_each(entry, &sizes->entries)
		if ((*entry)->bytes > (most ? most->bytes : 0))
			most = *entry;
	if (!most)
		return;

	const char *way = way_to_drop(most->name);

	buffer_printf(out, "\n  The noisiest is %s, with %.0f%% of the bytes; %s%s.", most->name,
		      100.0 * (double)most->bytes / (double)sizes->bytes,
		      way ?: "it was asked for by an option", way ? " leaves it out" : "");
}

void event_sizes_free(struct event_sizes *sizes)
{
	vec_each(entry, &sizes->entries)
		free(*entry);
	vec_free(&sizes->entries);
	map_free(&sizes->by_id);
}
