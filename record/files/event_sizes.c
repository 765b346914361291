#include "record/files/event_sizes.h"

#include "lib/formats/groups.h"
#include "lib/formats/perfattr.h"
#include "lib/intern.h"

#define EVENT_SIZES_PT "Intel PT"
#define EVENT_SIZES_STACKS "the copying of stacks"
#define EVENT_SIZES_SWITCHES "context switches"

struct event_size {
	const char *name;
	u64 bytes;
	bool is_call; /* of one of the CALL_GROUPS */
};

/* The group that records @event, or GROUPS if the user asked for it. */
static enum group group_of(const char *event)
{
	strings offered = { 0 }, chosen = { 0 };
	enum group group = 0;

	strings_add(&offered, "%s", event);
	for (; group < GROUPS; group++) {
		group_select(group, &offered, &chosen);
		if (chosen.n || streq(event, groups[group].fallback_event ?: ""))
			break;
	}
	strings_free(&offered);
	strings_free(&chosen);
	return group;
}

static struct event_size *entry_named(struct event_sizes *sizes, const char *name)
{
	vec_each(entry, &sizes->entries)
		if (streq((*entry)->name, name))
			return *entry;
	vec_push(&sizes->entries, NEW(struct event_size));
	(*vec_last(&sizes->entries))->name = name;
	return *vec_last(&sizes->entries);
}

/* Tracepoints and software events are named without the terms that they were given. */
static const char *short_name(const struct event_desc *event)
{
	if (strstr(event->name, "call-graph="))
		return EVENT_SIZES_STACKS;
	if (event->attr.type == PERF_TYPE_TRACEPOINT || event->attr.type == PERF_TYPE_SOFTWARE)
		return intern_n(event->name, strcspn(event->name, "/"));
	return event->name;
}

void event_sizes_read_events(struct event_sizes *sizes, const struct perfdata *file)
{
	struct event_desc_reader reader = event_desc_begin(file->features[FEATURE_EVENT_DESC]);

	for (struct event_desc event; event_desc_next(&reader, &event);) {
		struct event_size *entry = entry_named(sizes, short_name(&event));

		entry->is_call = CALL_GROUPS & BIT(group_of(entry->name));
		sizes->pid_at = sample_places(event.attr.sample_type).tid;
		sizes->id_at = sample_places(event.attr.sample_type).id;
		if (!map_ptr(&sizes->by_id, 0))
			map_put_ptr(&sizes->by_id, 0, entry);
		while (event.ids.size)
			map_put_ptr(&sizes->by_id, take64(&event.ids), entry);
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
		if (entry && entry->is_call && sizes->pid_at + sizeof(u32) <= size)
			map_add(&sizes->calls_by_pid, load32(record + sizes->pid_at), size);
		sizes->bytes += size;
		sizes->events++;
	} else if (type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE) {
		event_sizes_add(sizes, EVENT_SIZES_SWITCHES, size);
		sizes->events++;
	} else if (type == PERF_RECORD_AUXTRACE) {
		event_sizes_add(sizes, EVENT_SIZES_PT, size + extra);
	}
}

/* The option that leaves @event out, or NULL if the user asked for the event. */
static const char *option_to_drop(const char *event)
{
	enum group group = group_of(event);

	if (streq(event, EVENT_SIZES_PT))
		return "--without pt";
	if (streq(event, EVENT_SIZES_SWITCHES))
		return "--without sched";
	if (streq(event, EVENT_SIZES_MARKS))
		return "--no-marks";
	return group < GROUPS ? intern_format("--without %s", groups[group].name) : NULL;
}

void event_sizes_print_largest(const struct event_sizes *sizes, buffer *out)
{
	const struct event_size *largest = NULL;

	vec_each(entry, &sizes->entries)
		if ((*entry)->bytes > (largest ? largest->bytes : 0))
			largest = *entry;
	if (!largest)
		return;

	const char *option = option_to_drop(largest->name);
	const char *advice = option ? intern_format("%s leaves it out", option)
				    : "it was asked for by an option";

	if (streq(largest->name, EVENT_SIZES_STACKS))
		advice = "--stacks=4K copies less, and -z packs it";
	buffer_printf(out, "\n  The noisiest is %s, with %.0f%% of the bytes; %s.", largest->name,
		      100.0 * (double)largest->bytes / (double)sizes->bytes, advice);
}

void event_sizes_free(struct event_sizes *sizes)
{
	vec_each(entry, &sizes->entries)
		free(*entry);
	vec_free(&sizes->entries);
	map_free(&sizes->by_id);
	map_free(&sizes->calls_by_pid);
}
