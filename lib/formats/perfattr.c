#include "lib/formats/perfattr.h"

#include "lib/intern.h"

#define WORD sizeof(u64)

/* Returns the offset of the field that @bit selects, or 0, and moves @at past the field. */
static u8 place(u64 sample_type, u64 bit, u8 *at)
{
	if (!(sample_type & bit))
		return 0;
	*at += WORD;
	return *at - WORD;
}

struct places sample_places(u64 sample_type)
{
	struct places p = { .size = RECORD_HEADER };

	p.id = place(sample_type, PERF_SAMPLE_IDENTIFIER, &p.size);
	p.ip = place(sample_type, PERF_SAMPLE_IP, &p.size);
	p.tid = place(sample_type, PERF_SAMPLE_TID, &p.size);
	p.time = place(sample_type, PERF_SAMPLE_TIME, &p.size);
	place(sample_type, PERF_SAMPLE_ADDR, &p.size);

	u8 id = place(sample_type, PERF_SAMPLE_ID, &p.size);

	p.id = p.id ?: id;
	place(sample_type, PERF_SAMPLE_STREAM_ID, &p.size);
	p.cpu = place(sample_type, PERF_SAMPLE_CPU, &p.size);
	p.period = place(sample_type, PERF_SAMPLE_PERIOD, &p.size);
	return p;
}

struct places trailer_places(u64 sample_type)
{
	struct places p = { .size = WORD };

	p.id = place(sample_type, PERF_SAMPLE_IDENTIFIER, &p.size);
	p.cpu = place(sample_type, PERF_SAMPLE_CPU, &p.size);
	place(sample_type, PERF_SAMPLE_STREAM_ID, &p.size);

	u8 id = place(sample_type, PERF_SAMPLE_ID, &p.size);

	p.id = p.id ?: id;
	p.time = place(sample_type, PERF_SAMPLE_TIME, &p.size);
	p.tid = place(sample_type, PERF_SAMPLE_TID, &p.size);
	p.size -= WORD;
	return p;
}

bool header_event_next(const struct perfdata *file, struct bytes *list, struct header_event *event)
{
	const u64 section = 2 * sizeof(u64);

	if (file->attr_size < PERF_ATTR_SIZE_VER0 + section || list->size < file->attr_size)
		return false;
	event->attr = take(list, file->attr_size - section);

	u64 offset = take64(list), size = take64(list);

	event->ids = bytes_slice(file->file, offset, size);
	return true;
}

const char *take_feature_string(struct bytes *b)
{
	struct bytes text = take(b, take32(b));

	return intern_n(text.size ? text.at : (const u8 *)"", text.size);
}

struct event_desc_reader event_desc_begin(struct bytes feature)
{
	u32 count = take32(&feature), attr_size = take32(&feature);

	return (struct event_desc_reader){ feature, count, attr_size };
}

bool event_desc_next(struct event_desc_reader *reader, struct event_desc *event)
{
	struct bytes *rest = &reader->rest;

	if (!reader->left || rest->overrun)
		return false;
	reader->left--;
	bytes_copy(&event->attr, sizeof(event->attr), take(rest, reader->attr_size));

	u32 n_ids = take32(rest);

	event->name = take_feature_string(rest);
	event->ids = take_array(rest, n_ids, WORD);
	return true;
}
