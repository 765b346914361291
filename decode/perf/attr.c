#include "decode/perf/attr.h"

#include "lib/diag.h"
#include "lib/formats/perfnames.h"
#include "lib/intern.h"

#define WORD sizeof(u64)
#define PLAIN_IDS_MOST 32768

static int add_attr(struct attrs *attrs, struct bytes bytes, struct bytes ids, const char *input)
{
	if (attrs->all.n == ATTRS_LIMIT)
		return fail(
			"%s is past the limit of %d events\n  It is probably damaged; record again.",
			input, ATTRS_LIMIT);

	struct attr *attr = NEW(struct attr);

	vec_push(&attrs->all, attr);
	bytes_copy(&attr->perf, sizeof(attr->perf), bytes);
	attr->sample = sample_places(attr->perf.sample_type);
	if (attr->perf.sample_id_all)
		attr->trailer = trailer_places(attr->perf.sample_type);
	while (ids.size >= WORD) {
		u64 id = take64(&ids);
		struct attr_id *entry = map_ptr(&attrs->by_id, id) ?: NEW(struct attr_id);

		entry->attr = attr;
		entry->cpu = entry->buffer = NO_ID;
		map_put_ptr(&attrs->by_id, id, entry);
	}
	return 0;
}

/* Empties the cache, since a new event may have taken over an id of an earlier event. */
static void renew_plain_ids(struct attrs *attrs)
{
	free(attrs->plain);
	attrs->plain_mask = MIN(attrs->by_id.mask, PLAIN_IDS_MOST - 1);
	attrs->plain = xcalloc(attrs->plain_mask + 1, sizeof(*attrs->plain));
}

static int bad_attrs(const char *input)
{
	return fail("%s is damaged in its list of events, so no record can be read\n"
		    "  Copy it again, or record again.",
		    input);
}

int attrs_read(struct attrs *attrs, const struct perfdata *file)
{
	struct header_event event;
	u64 id_bytes = 0;

	if (file->is_pipe)
		return 0;
	for (struct bytes list = file->attrs; header_event_next(file, &list, &event);) {
		id_bytes += event.ids.size;
		if (event.ids.overrun || id_bytes > file->file.size)
			return bad_attrs(file->name);
		if (add_attr(attrs, event.attr, event.ids, file->name))
			return -1;
	}
	if (!attrs->all.n)
		return bad_attrs(file->name);
	renew_plain_ids(attrs);
	return 0;
}

static void index_ids(struct attrs *attrs, struct bytes body)
{
	for (u64 count = take64(&body); count && body.size >= sizeof(struct id_index_entry);
	     count--) {
		struct id_index_entry entry;

		bytes_copy(&entry, sizeof(entry), take(&body, sizeof(entry)));

		struct attr_id *id = map_ptr(&attrs->by_id, entry.id);

		if (id) {
			id->cpu = MAX((s32)entry.cpu, NO_ID);
			id->buffer = (s32)entry.idx;
		}
	}
}

int attrs_update(struct attrs *attrs, const u8 *record, const char *input)
{
	struct bytes body = record_body(record);

	if (record_type(record) == PERF_RECORD_ID_INDEX) {
		index_ids(attrs, body);
	} else if (record_type(record) == PERF_RECORD_EVENT_UPDATE) {
		u64 type = take64(&body);
		struct attr_id *id = map_ptr(&attrs->by_id, take64(&body));

		if (id && type == PERF_EVENT_UPDATE__NAME && body.size)
			id->attr->name = intern_n(body.at, body.size);
	} else {
		struct bytes start =
			bytes_slice(body, offsetof(struct perf_event_attr, size), WORD);
		struct bytes attr = take(&body, take32(&start) ?: PERF_ATTR_SIZE_VER0);

		if (attr.size < PERF_ATTR_SIZE_VER0)
			return bad_attrs(input);
		if (add_attr(attrs, attr, body, input))
			return -1;
		renew_plain_ids(attrs);
	}
	return 0;
}

void attrs_name(struct attrs *attrs, struct bytes descriptions)
{
	struct event_desc_reader reader = event_desc_begin(descriptions);
	struct event_desc event;

	for (u32 i = 0; event_desc_next(&reader, &event); i++) {
		struct attr_id *id = map_ptr(&attrs->by_id, take64(&event.ids));

		/* An event without a known id is matched by its position. */
		if (!id && i >= attrs->all.n)
			continue;

		struct attr *attr = id ? id->attr : attrs->all.at[i];

		if (*event.name && !attr->name)
			attr->name = event.name;
	}
}

struct attr_id *attrs_take_member(const struct attrs *attrs, const struct attr *leader,
				  struct bytes *counters, u64 *count)
{
	*count = take64(counters);

	struct attr_id *id = map_ptr(&attrs->by_id, take64(counters));

	take(counters, leader->perf.read_format & PERF_FORMAT_LOST ? WORD : 0);
	return id;
}

const char *attr_generic_name(const struct attr *attr)
{
	/* The high half is dropped: on a hybrid CPU it says which kind of core. */
	u32 config = attr->perf.config;

	/* Software events after the dummy are shown by number. */
	return config <= PERF_COUNT_SW_DUMMY ? generic_event_name(attr->perf.type, config) : NULL;
}

const char *attr_default_name(const struct attr *attr)
{
	u32 type = attr->perf.type;
	u64 config = attr->perf.config;

	if (attr_generic_name(attr))
		return attr_generic_name(attr);
	if (type == PERF_TYPE_TRACEPOINT)
		return intern_format("tracepoint-%llu", config);
	return intern_format("pmu-%u/%#llx/", type, config);
}

void attrs_free(struct attrs *attrs)
{
	vec_each(attr, &attrs->all)
		free(*attr);
	vec_free(&attrs->all);
	map_each(slot, &attrs->by_id)
		map_free(&((struct attr_id *)slot->ptr)->counts);
	map_free_all(&attrs->by_id);
	free(attrs->plain);
}
