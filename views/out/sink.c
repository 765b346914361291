#include "views/out/sink.h"

#include "lib/diag.h"
#include "lib/draft.h"
#include "lib/mem.h"
#include "lib/sys.h"

#define WORTH_WRITING (128 * KIB)
#define GZIP_WINDOW (16 + MAX_WBITS)
#define MEMORY_LEVEL 8

int sink_open(struct sink *s, const char *path, bool gzip)
{
	*s = (struct sink){ .path = path, .fd = draft_open(path) };
	s->text = s->at = xcalloc(1, WORTH_WRITING + SINK_RESERVE);
	if (gzip) {
		s->zip = NEW(z_stream);
		if (deflateInit2(s->zip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
				 Z_DEFAULT_STRATEGY) != Z_OK)
			return fail("out of memory");
	}
	return s->fd < 0 ? -1 : 0;
}

static int append(struct sink *s, const void *data, size_t size)
{
	s->size += size;
	return write_all(s->fd, data, size) ? draft_failed(s->path) : 0;
}

static int drain(struct sink *s, bool end_member)
{
	size_t size = s->at - s->text;
	u8 block[64 * KIB];

	s->at = s->text;
	if (!s->zip)
		return append(s, s->text, size);
	if (!size && !s->in_member)
		return 0;
	s->zip->next_in = (u8 *)s->text;
	s->zip->avail_in = size;
	do {
		s->zip->next_out = block;
		s->zip->avail_out = sizeof(block);
		deflate(s->zip, end_member ? Z_FINISH : Z_NO_FLUSH);
		if (append(s, block, sizeof(block) - s->zip->avail_out))
			return -1;
	} while (!s->zip->avail_out);
	s->in_member = !end_member;
	if (end_member)
		deflateReset(s->zip);
	return 0;
}

int sink_flush(struct sink *s)
{
	return (size_t)(s->at - s->text) < WORTH_WRITING ? 0 : drain(s, false);
}

/* RFC 1952's member around RFC 1951's stored blocks, so that its size depends on @size alone. */
static buffer stored_member(const char *text, size_t size)
{
	static const u8 header[] = { 0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 3 };
	const u32 trailer[] = { crc32(0, (const u8 *)text, size), size };
	buffer member = { 0 };

	buffer_add(&member, header, sizeof(header));
	for (size_t done = 0; done < size;) {
		u16 n = MIN(size - done, UINT16_MAX);
		const u16 length[] = { n, ~n };

		vec_push(&member, done + n == size);
		buffer_add(&member, length, sizeof(length));
		buffer_add(&member, text + done, n);
		done += n;
	}
	buffer_add(&member, trailer, sizeof(trailer));
	return member;
}

int sink_add_patchable(struct sink *s, const char *text, size_t size, u64 *place)
{
	if (!s->zip) {
		*place = s->size + (s->at - s->text);
		if (size > WORTH_WRITING)
			return drain(s, false) ?: append(s, text, size);
		s->at = mempcpy(s->at, text, size);
		return sink_flush(s);
	}
	if (drain(s, true))
		return -1;
	*place = s->size;

	buffer member = stored_member(text, size);
	int err = append(s, member.at, member.n);

	vec_free(&member);
	return err;
}

int sink_patch(struct sink *s, u64 place, const char *text, size_t size)
{
	if (!s->zip && place >= s->size) {
		memcpy(s->text + (place - s->size), text, size);
		return 0;
	}

	buffer member = s->zip ? stored_member(text, size) : (buffer){ 0 };
	int err = s->zip ? pwrite_all(s->fd, member.at, member.n, place)
			 : pwrite_all(s->fd, text, size, place);

	vec_free(&member);
	return err ? draft_failed(s->path) : 0;
}

int sink_finish(struct sink *s)
{
	return drain(s, true);
}

void sink_free(struct sink *s)
{
	if (s->zip)
		deflateEnd(s->zip);
	free(s->zip);
	free(s->text);
}
