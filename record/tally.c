#include "record/tally.h"

#include "lib/intern.h"
#include "lib/formats/groups.h"

#define TALLY_PT "Intel PT"
#define TALLY_SWITCHES "context switches"

struct tally_entry {
	const char *name;
	u64 bytes;
};

static struct tally_entry *entry_named(struct tally *tally, const char *name)
{
	vec_each(entry, &tally->entries)
		if (streq((*entry)->name, name))
			return *entry;
	vec_push(&tally->entries, NEW(struct tally_entry));
	(*vec_last(&tally->entries))->name = name;
	return *vec_last(&tally->entries);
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

void tally_learn_events(struct tally *tally, const struct perfdata *file)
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
		struct tally_entry *entry = entry_named(
			tally, attr.type == PERF_TYPE_TRACEPOINT || attr.type == PERF_TYPE_SOFTWARE
				       ? intern_n(whole, strcspn(whole, "/"))
				       : whole);

		tally->id_at = id_place(attr.sample_type);
		map_put_ptr(&tally->by_id, 0, map_ptr(&tally->by_id, 0) ?: entry);
		while (ids-- && !list.overrun)
			map_put_ptr(&tally->by_id, take64(&list), entry);
	}
}

void tally_add(struct tally *tally, const char *name, u64 bytes)
{
	entry_named(tally, name)->bytes += bytes;
	tally->bytes += bytes;
}

void tally_record(struct tally *tally, const u8 *record, u64 extra)
{
	u32 type = record_type(record), size = record_size(record);

	if (type == PERF_RECORD_SAMPLE) {
		bool has_id = tally->id_at && tally->id_at + sizeof(u64) <= size;
		struct tally_entry *entry =
			map_ptr(&tally->by_id, has_id ? load64(record + tally->id_at) : 0);

		if (entry)
			entry->bytes += size;
		tally->bytes += size;
		tally->events++;
	} else if (type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE) {
		tally_add(tally, TALLY_SWITCHES, size);
		tally->events++;
	} else if (type == PERF_RECORD_AUXTRACE) {
		tally_add(tally, TALLY_PT, size + extra);
	}
}

static const char *way_to_drop(const char *event)
{
	strings offered = { 0 }, chosen = { 0 };
	const char *way = streq(event, TALLY_PT)	 ? "--without pt"
			  : streq(event, TALLY_SWITCHES) ? "--without sched"
			  : streq(event, TALLY_MARKS)	 ? "--no-marks"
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

void tally_tell_noisiest(const struct tally *tally, buffer *out)
{
	const struct tally_entry *most = NULL;

	vec_each(entry, &tally->entries)
		if ((*entry)->bytes > (most ? most->bytes : 0))
			most = *entry;
	if (!most)
		return;

	const char *way = way_to_drop(most->name);

	buffer_printf(out, "\n  The noisiest is %s, with %.0f%% of the bytes; %s%s.", most->name,
		      100.0 * (double)most->bytes / (double)tally->bytes,
		      way ?: "it was asked for by an option", way ? " leaves it out" : "");
}

void tally_free(struct tally *tally)
{
	vec_each(entry, &tally->entries)
		free(*entry);
	vec_free(&tally->entries);
	map_free(&tally->by_id);
}
