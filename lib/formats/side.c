#include "lib/formats/side.h"

void side_add(buffer *out, enum side_type type, const void *data, size_t size)
{
	const u32 header[] = { type, size };
	const u64 zeros = 0;

	buffer_add(out, header, sizeof(header));
	buffer_add(out, data, size);
	buffer_add(out, &zeros, ALIGN8(size) - size);
}

struct side_mark side_mark(u64 size)
{
	struct side_mark mark = { .version = SIDE_VERSION, .size = size };

	memcpy(mark.magic, SIDE_MAGIC, sizeof(mark.magic));
	return mark;
}

static enum side_status read_mark(struct bytes at, struct side_mark *mark)
{
	if (at.size < sizeof(*mark) || !bytes_begin_with(at, SIDE_MAGIC))
		return SIDE_ABSENT;
	bytes_copy(mark, sizeof(*mark), at);
	return mark->version > SIDE_VERSION ? SIDE_TOO_NEW : SIDE_FOUND;
}

enum side_status side_in_file(struct bytes file, struct bytes *records)
{
	struct side_mark mark;
	enum side_status status = read_mark(take(&file, sizeof(mark)), &mark);

	*records = file;
	return status == SIDE_ABSENT ? SIDE_DAMAGED : status;
}

enum side_status side_in_recording(struct bytes file, struct bytes *records)
{
	struct side_mark mark;
	struct bytes before = take(&file, file.size - MIN(file.size, sizeof(mark)));
	enum side_status status = read_mark(file, &mark);

	if (status != SIDE_FOUND)
		return status;
	if (mark.size > before.size)
		return SIDE_DAMAGED;
	take(&before, before.size - mark.size - sizeof(mark));
	return side_in_file(before, records);
}

bool side_next_in(struct mapping *mapping, struct bytes *records, u32 *type, struct bytes *payload)
{
	bool has_next = side_next(records, type, payload);

	if (has_next && *type == SIDE_MARKS)
		mapping_consumed(mapping, payload->at, payload->size);
	return has_next;
}

bool side_next(struct bytes *records, u32 *type, struct bytes *payload)
{
	if (!records->size)
		return false;
	*type = take32(records);

	u64 size = take32(records);

	*payload = take(records, size);
	take(records, ALIGN8(size) - size);
	return !records->overrun;
}

struct bytes marks_chunk_of(struct bytes payload, struct marks_chunk *chunk)
{
	const size_t header = offsetof(struct marks_chunk, pid);

	chunk->type = SIDE_MARKS;
	bytes_copy((u8 *)chunk + header, sizeof(*chunk) - header,
		   take(&payload, sizeof(*chunk) - header));
	return take_array(&payload, MIN(chunk->used, chunk->room), sizeof(u64));
}

bool marks_next_definition(struct bytes *words, struct definition *definition, struct bytes *texts)
{
	while (words->size >= sizeof(u64)) {
		*texts = take_array(words, load32(words->at) ?: 1, sizeof(u64));
		bytes_copy(definition, sizeof(*definition), take(texts, sizeof(*definition)));
		if (definition->kind)
			return true;
	}
	return false;
}
