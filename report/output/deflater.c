#include "report/output/deflater.h"

#include <zlib.h>

#include "lib/bytes.h"
#include "lib/pool.h"

#define PIECE_SIZE (512 * KIB)
#define PIECES 12
#define FLUSH_ROOM 16 /* for the empty block that ends a piece on a whole byte */
#define MEMORY_LEVEL 8

struct piece {
	struct pool_job job;
	buffer text, blocks;
	u32 crc;
};

struct deflater {
	struct piece ring[PIECES];
	u64 submitted, collected;
	u64 member_size; /* of its text so far; 0 if no member is open */
	u32 member_crc;
};

/* zlib can fail only for want of memory, so it gets it where the rest of the program does. */
static void *allocate(void *unused, uInt count, uInt size)
{
	(void)unused;
	return xcalloc(count, size);
}

static void compress_piece(struct pool_job *job)
{
	struct piece *piece = container_of(job, struct piece, job);
	z_stream zip = { .next_in = piece->text.at, .avail_in = piece->text.n, .zalloc = allocate };

	deflateInit2(&zip, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
	zip.avail_out = deflateBound(&zip, piece->text.n) + FLUSH_ROOM;
	vec_reserve(&piece->blocks, zip.avail_out);
	zip.next_out = piece->blocks.at;
	deflate(&zip, Z_SYNC_FLUSH);
	piece->blocks.n = zip.total_out;
	piece->crc = crc32(0, piece->text.at, piece->text.n);
	deflateEnd(&zip);
}

struct deflater *deflater_new(void)
{
	struct deflater *d = NEW(struct deflater);

	for (size_t i = 0; i < PIECES; i++)
		d->ring[i].job.run = compress_piece;
	return d;
}

void deflater_free(struct deflater *d)
{
	for (size_t i = 0; d && i < PIECES; i++) {
		pool_await(&d->ring[i].job);
		vec_free(&d->ring[i].text);
		vec_free(&d->ring[i].blocks);
	}
	free(d);
}

/* RFC 1952 has the header and the trailer of a member, and RFC 1951 the blocks between them. */
static void add_header(buffer *out)
{
	static const u8 header[] = { 0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 3 };

	buffer_add(out, header, sizeof(header));
}

/* These are a member's last blocks. */
static void add_stored_blocks(buffer *out, const char *text, size_t size)
{
	struct bytes rest = bytes_at(text, size);

	do {
		struct bytes part = take(&rest, MIN(rest.size, UINT16_MAX));
		const u16 length[] = { part.size, ~part.size };

		vec_push(out, !rest.size);
		buffer_add(out, length, sizeof(length));
		buffer_add(out, part.at, part.size);
	} while (rest.size);
}

static void add_trailer(buffer *out, u32 crc, u32 size)
{
	const u32 trailer[] = { crc, size };

	buffer_add(out, trailer, sizeof(trailer));
}

static struct piece *filling(struct deflater *d)
{
	return &d->ring[d->submitted % PIECES];
}

static void collect(struct deflater *d, buffer *out)
{
	struct piece *piece = &d->ring[d->collected++ % PIECES];

	pool_await(&piece->job);
	if (!d->member_size)
		add_header(out);
	buffer_add(out, piece->blocks.at, piece->blocks.n);
	d->member_crc = crc32_combine(d->member_crc, piece->crc, (z_off_t)piece->text.n);
	d->member_size += piece->text.n;
	piece->text.n = piece->blocks.n = 0;
}

static void submit(struct deflater *d, buffer *out)
{
	pool_submit(&filling(d)->job);
	if (++d->submitted - d->collected == PIECES)
		collect(d, out);
}

void deflater_add(struct deflater *d, const char *text, size_t size, buffer *out)
{
	for (struct bytes rest = bytes_at(text, size); rest.size;) {
		buffer *to = &filling(d)->text;
		struct bytes part = take(&rest, MIN(rest.size, PIECE_SIZE - to->n));

		buffer_add(to, part.at, part.size);
		if (to->n == PIECE_SIZE)
			submit(d, out);
	}
}

void deflater_drain(struct deflater *d, buffer *out)
{
	if (filling(d)->text.n)
		submit(d, out);
	while (d->collected < d->submitted)
		collect(d, out);
	if (!d->member_size)
		return;
	add_stored_blocks(out, "", 0);
	add_trailer(out, d->member_crc, d->member_size);
	d->member_size = d->member_crc = 0;
}

buffer stored_member(const char *text, size_t size)
{
	buffer member = { 0 };

	add_header(&member);
	add_stored_blocks(&member, text, size);
	add_trailer(&member, crc32(0, (const u8 *)text, size), size);
	return member;
}
