#include "report/output/deflater.h"

#include <zlib.h>

#include "lib/bytes.h"
#include "lib/pool.h"

#define PIECE_SIZE (512 * KIB)
#define PIECES 12
#define GZIP_WINDOW (16 + MAX_WBITS)
#define MEMORY_LEVEL 8

struct piece {
	struct pool_job job;
	buffer text, member;
};

struct deflater {
	struct piece ring[PIECES];
	u64 submitted, collected;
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

	deflateInit2(&zip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
	zip.avail_out = deflateBound(&zip, piece->text.n);
	vec_reserve(&piece->member, zip.avail_out);
	zip.next_out = piece->member.at;
	deflate(&zip, Z_FINISH);
	piece->member.n = zip.total_out;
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
		vec_free(&d->ring[i].member);
	}
	free(d);
}

static struct piece *filling(struct deflater *d)
{
	return &d->ring[d->submitted % PIECES];
}

static void collect(struct deflater *d, buffer *out)
{
	struct piece *piece = &d->ring[d->collected++ % PIECES];

	pool_await(&piece->job);
	buffer_add(out, piece->member.at, piece->member.n);
	piece->text.n = piece->member.n = 0;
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
}
