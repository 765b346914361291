#include "lib/formats/unpacker.h"

#include <stdatomic.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "lib/formats/record_header.h"
#include "lib/pool.h"

#define EXPANSION_FREE (64 * MIB)
#define BATCHES 2
#define BLOCK_HEADER 3
#define STEPS_IN_BATCH 4 /* of mapping_step(), so that many open files take small batches */

/*
 * zstd drops the output of a call that meets damage. Every call gets this much room, so that a
 * damaged stream ends at the same byte each time that it is read.
 */
#define CALL_ROOM (128 * KIB)

struct unpack_batch {
	struct pool_job job;
	struct unpacker *unpacker;
	/* It is submitted once the batch before it is full, and its own last bytes are read. */
	atomic_int obstacles;
	u8 *bytes;
	size_t size;
	const u8 *reached; /* in the file */
	bool is_last;
};

struct unpacker {
	/* One job runs at a time, and only jobs use these. */
	ZSTD_DStream *stream;
	struct bytes records; /* that follow the current one */
	ZSTD_inBuffer in; /* the current record's part of the stream */
	u16 record_size;
	bool holds_more; /* the last call has filled its room */
	size_t wanted; /* the input that the last call has asked for */
	u64 packed, unpacked;
	struct unpack_faults faults;

	struct unpack_batch batches[BATCHES];
	size_t batch_room;

	/* Only the reader uses these. */
	struct unpack_batch *reading; /* NULL before the first */
	struct bytes unread; /* of that batch */
	struct mapping *mapping;
	const u8 *start, *noted;
};

/* Returns false if there are no more. */
static bool enter_next_record(struct unpacker *u)
{
	while (record_begins(u->records)) {
		const u8 *record = take(&u->records, record_size(u->records.at)).at;
		struct bytes body = record_body(record);

		take(&u->records, record_extra_size(record));
		if (!record_is_compressed(record))
			continue;
		if (record_type(record) == RECORD_COMPRESSED2)
			body = take(&body, take64(&body));
		if (body.overrun || u->faults.unread) {
			u->faults.unread += record_size(record);
			continue;
		}
		u->in = (ZSTD_inBuffer){ .src = body.at, .size = body.size };
		u->record_size = record_size(record);
		u->packed += body.size;
		return true;
	}
	return false;
}

/* perf never ends its frame, so a whole stream ends where zstd asks for a block's header. */
static void check_end(struct unpacker *u)
{
	if (u->faults.unread || !u->wanted || u->wanted == BLOCK_HEADER)
		return;
	u->faults.unread = u->record_size;
	u->faults.lacks = STREAM_END;
}

static void note_damage(struct unpacker *u, ZSTD_ErrorCode error)
{
	u->faults.unread = u->record_size;
	if (error == ZSTD_error_prefix_unknown && !u->unpacked)
		u->faults.lacks = STREAM_START;
}

/* Adds to a batch what one call of zstd gives. Returns false at the end. */
static bool unpack_more(struct unpacker *u, struct unpack_batch *batch)
{
	ZSTD_outBuffer out = { .dst = batch->bytes + batch->size, .size = CALL_ROOM };

	while (u->faults.unread || (u->in.pos == u->in.size && !u->holds_more)) {
		if (!enter_next_record(u)) {
			check_end(u);
			return false;
		}
	}
	u->wanted = ZSTD_decompressStream(u->stream, &out, &u->in);
	if (ZSTD_isError(u->wanted))
		note_damage(u, ZSTD_getErrorCode(u->wanted));
	u->holds_more = out.pos == out.size;
	u->unpacked += out.pos;
	batch->size += out.pos;
	u->faults.past_limit = u->unpacked > EXPANSION_FREE + u->packed * EXPANSION_LIMIT;
	return !u->faults.past_limit;
}

static struct unpack_batch *batch_after(struct unpack_batch *batch)
{
	struct unpack_batch *first = batch->unpacker->batches;

	return &first[(batch - first + 1) % BATCHES];
}

static void clear_obstacle(struct unpack_batch *batch)
{
	if (--batch->obstacles)
		return;
	batch->obstacles = 2;
	pool_submit(&batch->job);
}

static void fill(struct pool_job *job)
{
	struct unpack_batch *batch = container_of(job, struct unpack_batch, job);
	struct unpacker *u = batch->unpacker;

	batch->size = 0;
	while (!batch->is_last && batch->size + CALL_ROOM <= u->batch_room)
		batch->is_last = !unpack_more(u, batch);
	batch->reached = u->records.at;
	if (!batch->is_last)
		clear_obstacle(batch_after(batch));
}

struct unpacker *unpacker_new(struct mapping *mapping, struct bytes records)
{
	struct unpacker *u = NEW(struct unpacker);

	u->stream = allocated(ZSTD_createDStream());
	u->records = records;
	u->batch_room = MAX(STEPS_IN_BATCH * mapping_step(), CALL_ROOM);
	u->mapping = mapping;
	u->start = u->noted = records.at;
	for (size_t i = 0; i < BATCHES; i++)
		u->batches[i] = (struct unpack_batch){
			{ fill }, u, .obstacles = 1, .bytes = xrealloc(NULL, u->batch_room, 1)
		};
	clear_obstacle(u->batches);
	return u;
}

static struct unpack_batch *batch_due(struct unpacker *u)
{
	return u->reading ? batch_after(u->reading) : u->batches;
}

struct unpack_faults unpacker_free(struct unpacker *u)
{
	/* In their order, since each job may submit the next. */
	struct unpack_batch *batch = batch_due(u);

	for (size_t i = 0; i < BATCHES; i++, batch = batch_after(batch)) {
		pool_await(&batch->job);
		free(batch->bytes);
	}

	struct unpack_faults faults = u->faults;

	ZSTD_freeDStream(u->stream);
	free(u);
	return faults;
}

static bool take_batch(struct unpacker *u)
{
	if (u->reading && u->reading->is_last)
		return false;
	if (u->reading)
		clear_obstacle(u->reading);
	u->reading = batch_due(u);
	pool_await(&u->reading->job);
	u->unread = bytes_at(u->reading->bytes, u->reading->size);
	mapping_consumed(u->mapping, u->noted, u->reading->reached - u->noted);
	u->noted = u->reading->reached;
	return true;
}

size_t unpacker_read(struct unpacker *u, u8 *to, size_t size)
{
	size_t done = 0;

	while (done < size && (u->unread.size || take_batch(u))) {
		struct bytes part = take(&u->unread, MIN(size - done, u->unread.size));

		if (to)
			memcpy(to + done, part.at, part.size);
		done += part.size;
	}
	return done;
}

u64 unpacker_progress(const struct unpacker *u)
{
	return u->noted - u->start;
}
