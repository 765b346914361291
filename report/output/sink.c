#include "report/output/sink.h"

#include <fcntl.h>
#include <unistd.h>

#include "lib/atomic_file.h"
#include "lib/bytes.h"
#include "lib/mem.h"
#include "lib/sys.h"

/* Whole, aligned blocks into space that is reserved take the kernel half the time. */
#define BLOCK (128 * KIB)
#define RESERVE_FROM (8 * MIB)
#define RESERVE_MOST (64 * MIB)

int sink_open(struct sink *s, const char *path, bool gzip)
{
	*s = (struct sink){ .path = path, .fd = atomic_file_open(path) };
	s->text = s->at = xcalloc(1, BLOCK + SINK_RESERVE);
	s->zip = gzip ? deflater_new() : NULL;
	return s->fd < 0 ? -1 : 0;
}

void sink_lend(struct sink *s, u64 size)
{
	/* Where that fails, the write says whether it matters. */
	if (s->size + size > MAX(s->reserved, RESERVE_FROM)) {
		s->reserved = s->size + size + MIN(s->size, RESERVE_MOST);
		fallocate(s->fd, FALLOC_FL_KEEP_SIZE, (off_t)s->size,
			  (off_t)(s->reserved - s->size));
	}
	s->size += size;
}

static int write_at(const struct sink *s, const void *data, size_t size, u64 place)
{
	return (s->is_shared ? pwrite_shared : pwrite_all)(s->fd, data, size, place);
}

static int append(struct sink *s, const void *data, size_t size)
{
	u64 place = s->size;

	sink_lend(s, size);
	return write_at(s, data, size, place) ? atomic_file_failed(s->path) : 0;
}

static int drain(struct sink *s, bool end_member)
{
	size_t size = s->at - s->text;

	s->at = s->text;
	if (!s->zip)
		return append(s, s->text, size);
	s->zipped.n = 0;
	deflater_add(s->zip, s->text, size, &s->zipped);
	if (end_member)
		deflater_drain(s->zip, &s->zipped);
	return append(s, s->zipped.at, s->zipped.n);
}

int sink_flush(struct sink *s)
{
	size_t size = s->at - s->text, over = (s->size + size) % BLOCK;

	if (size < BLOCK)
		return 0;
	if (s->zip)
		return drain(s, false);

	int err = append(s, s->text, size - over);

	s->at = (char *)memmove(s->text, s->at - over, over) + over;
	return err;
}

int sink_add(struct sink *s, const buffer *text)
{
	for (struct bytes rest = bytes_at(text->at, text->n); rest.size;) {
		struct bytes part = take(&rest, MIN(rest.size, SINK_RESERVE));

		s->at = mempcpy(s->at, part.at, part.size);
		if (sink_flush(s))
			return -1;
	}
	return 0;
}

int sink_add_patchable(struct sink *s, const char *text, size_t size, u64 *place)
{
	if (!s->zip) {
		*place = s->size + (s->at - s->text);
		if (size > BLOCK)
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
	if (place + size > s->size && drain(s, false))
		return -1;

	buffer member = s->zip ? stored_member(text, size) : (buffer){ 0 };
	int err = s->zip ? write_at(s, member.at, member.n, place) : write_at(s, text, size, place);

	vec_free(&member);
	return err ? atomic_file_failed(s->path) : 0;
}

int sink_drain(struct sink *s)
{
	return drain(s, true);
}

int sink_finish(struct sink *s)
{
	if (drain(s, true))
		return -1;
	return s->reserved && ftruncate(s->fd, (off_t)s->size) ? atomic_file_failed(s->path) : 0;
}

void sink_free(struct sink *s)
{
	deflater_free(s->zip);
	vec_free(&s->zipped);
	free(s->text);
}
