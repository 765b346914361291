#include "decode/perf/attr.h"

#include "lib/diag.h"
#include "lib/intern.h"

#define WORD sizeof(u64)
#define PLAIN_IDS_MOST 32768

static u8 place(u64 sample_type, u64 bit, u8 *at)
{
	if (!(sample_type & bit))
		return 0;
	*at += WORD;
	return *at - WORD;
}

static struct places sample_places(u64 type)
{
	struct places p = { .size = RECORD_HEADER };

	p.id = place(type, PERF_SAMPLE_IDENTIFIER, &p.size);
	p.ip = place(type, PERF_SAMPLE_IP, &p.size);
	p.tid = place(type, PERF_SAMPLE_TID, &p.size);
	p.time = place(type, PERF_SAMPLE_TIME, &p.size);
	place(type, PERF_SAMPLE_ADDR, &p.size);

	u8 id = place(type, PERF_SAMPLE_ID, &p.size);

	p.id = p.id ?: id;
	place(type, PERF_SAMPLE_STREAM_ID, &p.size);
	p.cpu = place(type, PERF_SAMPLE_CPU, &p.size);
	p.period = place(type, PERF_SAMPLE_PERIOD, &p.size);
	return p;
}

static struct places trailer_places(u64 type)
{
	struct places p = { .size = WORD };

	p.id = place(type, PERF_SAMPLE_IDENTIFIER, &p.size);
	p.cpu = place(type, PERF_SAMPLE_CPU, &p.size);
	place(type, PERF_SAMPLE_STREAM_ID, &p.size);

	u8 id = place(type, PERF_SAMPLE_ID, &p.size);

	p.id = p.id ?: id;
	p.time = place(type, PERF_SAMPLE_TIME, &p.size);
	p.tid = place(type, PERF_SAMPLE_TID, &p.size);
	p.size -= WORD;
	return p;
}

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

/* After new events, to which an id may have passed from another. */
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
	const u64 section = 2 * WORD;
	u64 id_bytes = 0;

	if (file->is_pipe)
		return 0;
	if (file->attr_size < PERF_ATTR_SIZE_VER0 + section || file->attrs.size < file->attr_size)
		return bad_attrs(file->name);
	for (struct bytes list = file->attrs; list.size >= file->attr_size;) {
		struct bytes attr = take(&list, file->attr_size - section);
		u64 offset = take64(&list), size = take64(&list);
		struct bytes ids = bytes_slice(file->file, offset, size);

		id_bytes += ids.size;
		if (ids.overrun || id_bytes > file->file.size)
			return bad_attrs(file->name);
		if (add_attr(attrs, attr, ids, file->name))
			return -1;
	}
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

const char *take_feature_string(struct bytes *b)
{
	struct bytes text = take(b, take32(b));

	return intern_n(text.size ? text.at : (const u8 *)"", text.size);
}

void attrs_name(struct attrs *attrs, struct bytes descriptions)
{
	u32 count = take32(&descriptions), attr_size = take32(&descriptions);

	for (u32 i = 0; i < count && !descriptions.overrun; i++) {
		take(&descriptions, attr_size);

		u32 n_ids = take32(&descriptions);
		const char *name = take_feature_string(&descriptions);
		struct bytes ids = take_array(&descriptions, n_ids, WORD);
		struct attr_id *id = map_ptr(&attrs->by_id, take64(&ids));
		struct attr *attr = id ? id->attr : i < attrs->all.n ? attrs->all.at[i] : NULL;

		if (attr && *name && !attr->name)
			attr->name = name;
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
	static const char *const names[][10] = {
		[PERF_TYPE_HARDWARE] = { "cycles", "instructions", "cache-references",
					 "cache-misses", "branches", "branch-misses", "bus-cycles",
					 "stalled-cycles-frontend", "stalled-cycles-backend",
					 "ref-cycles" },
		[PERF_TYPE_SOFTWARE] = { "cpu-clock", "task-clock", "page-faults",
					 "context-switches", "cpu-migrations", "minor-faults",
					 "major-faults", "alignment-faults", "emulation-faults",
					 "dummy" },
	};
	/* On a hybrid CPU, the high half says which kind of core. */
	u32 type = attr->perf.type, config = attr->perf.config;

	return type < COUNT(names) && config < COUNT(*names) ? names[type][config] : NULL;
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
