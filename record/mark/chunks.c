// SPDX-License-Identifier: MIT
/* Chunks are mapped from the recorder's file, so what is written outlives any crash. */
#include "record/mark/chunks.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "record/mark/leftovers.h"
#include "record/mark/readings.h"
#include "record/mark/request.h"

#define CHUNK_MAX (512 * 1024)
#define RETRY_DELAY (1 << 22) /* ticks or ns: some milliseconds */
#define STATIC_KEYS 32 /* glibc allocates for any later key, which a signal handler must not */

__thread struct thread_state this_thread;

static uint32_t first_size;
static pthread_key_t at_exit = STATIC_KEYS;

uint64_t chunks_time(void)
{
	struct timespec now;

	if (control->uses_ticks)
		return marks_ticks();
	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec - clock_offset;
}

/* Takes the offset of a chunk that an ended thread has left. Returns false if there is none. */
static bool take_spare(uint32_t size, uint64_t *at)
{
	struct marks_spares *spares =
		&control->spares[size == RING_CHUNK ? SPARE_LARGE : SPARE_SMALL];
	uint64_t taken = __atomic_load_n(&spares->taken, __ATOMIC_ACQUIRE);

	while (taken < __atomic_load_n(&spares->given, __ATOMIC_ACQUIRE)) {
		*at = spares->offsets[taken % MARKS_SPARES];
		if (__atomic_compare_exchange_n(&spares->taken, &taken, taken + 1, false,
						__ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
			return true;
	}
	return false;
}

static void ask_for_spares(uint32_t size)
{
	uint64_t before = __atomic_fetch_add(&control->handed_out, size, __ATOMIC_RELAXED);

	if (before / MARKS_RECYCLE_STEP != (before + size) / MARKS_RECYCLE_STEP)
		request(MARKS_RECYCLE);
}

static void *map_new(uint32_t size, uint64_t *at)
{
	if (control->recycles) {
		ask_for_spares(size);
		if (take_spare(size, at))
			return recorder_map(*at, size);
	}
	*at = __atomic_fetch_add(&control->end, size, __ATOMIC_RELAXED);

	uint64_t end = *at + size;
	void *space = recorder_map(*at, size);

	if (!space)
		__atomic_compare_exchange_n(&control->end, &end, *at, false, __ATOMIC_RELAXED,
					    __ATOMIC_RELAXED);
	return space;
}

static uint32_t size_of(const struct marks_chunk *chunk)
{
	return chunk->size + offsetof(struct marks_chunk, pid);
}

/* A ring begins with a small chunk, which is all that most threads need. */
static struct marks_chunk *map_in_ring(struct ring *ring, uint32_t *size)
{
	uint32_t *place = &ring->places[ring->turns % RING_CHUNKS];
	uint64_t at = (uint64_t)*place * CHUNK_MIN;
	bool again = ring->turns >= RING_CHUNKS;

	*size = place == ring->places ? first_size : RING_CHUNK;

	struct marks_chunk *chunk = again ? recorder_map(at, *size) : map_new(*size, &at);

	if (!chunk)
		return NULL;
	*place = at / CHUNK_MIN;
	ring->turns++;
	chunk->flags = again ? CHUNK_REUSED : 0;
	return chunk;
}

static struct marks_chunk *map_space(enum writer_kind kind, uint32_t *size)
{
	const struct marks_chunk *last = this_thread.writers[kind].chunk;
	uint64_t anywhere;

	if (control->keeps_latest && kind != FOR_DEFINITIONS)
		return map_in_ring(&this_thread.rings[kind], size);
	*size = last ? MIN(2 * size_of(last), CHUNK_MAX) : first_size;
	/* A chunk that begins on a whole piece costs a third less, so this one ends on one. */
	if (*size == CHUNK_MAX)
		*size -= __atomic_load_n(&control->end, __ATOMIC_RELAXED) % RECORDER_PIECE;
	/* The recorder recycles only the sizes that rings have. */
	if (control->recycles && last)
		*size = RING_CHUNK;
	return map_new(*size, &anywhere);
}

static uint32_t flags_of(enum writer_kind kind)
{
	return CHUNK_SIGNED | (kind == FOR_MARKS ? 0 : CHUNK_DEFINITIONS) |
	       (kind == FOR_RECENT ? CHUNK_RECENT : 0) | (control->uses_ticks ? CHUNK_TICKS : 0) |
	       (uint32_t)((uintptr_t)&control / 4096 << CHUNK_COPY_SHIFT);
}

static struct marks_chunk *new_chunk(enum writer_kind kind)
{
	static uint64_t recent_chunks;
	uint32_t size;
	struct marks_chunk *chunk = map_space(kind, &size);

	if (!chunk) {
		control->drop_errno = errno;
		return NULL;
	}
	/*
	 * The size is stored first, so that a kill at any point leaves a record that can be
	 * skipped.
	 */
	chunk->size = size - offsetof(struct marks_chunk, pid);
	barrier();
	chunk->pid = getpid();
	chunk->tid = (int32_t)syscall(SYS_gettid);
	chunk->pid_namespace = recorder_namespace();
	chunk->flags |= flags_of(kind);
	chunk->room = (size - sizeof(*chunk)) / sizeof(*chunk->words) - SIGNATURE_WORDS;
	leftovers_sign(chunk);
	/* The time tells which of the processes that had this pid wrote the definitions. */
	if (kind != FOR_MARKS)
		chunk->dropped_at = chunks_time();
	if (kind == FOR_RECENT)
		this_thread.recent_chunk = __atomic_add_fetch(&recent_chunks, 1, __ATOMIC_RELAXED);
	__atomic_store_n(&chunk->type, MARKS_SIDE_TYPE, __ATOMIC_RELEASE);
	return chunk;
}

/*
 * In a signal handler, the interrupted call may still write to the chunk. The chunk then stays
 * mapped, which costs only address space.
 */
static void release_chunk(struct writer *writer)
{
	struct marks_chunk *chunk = writer->chunk;

	writer->chunk = NULL;
	this_thread.loose_end = NULL;
	barrier();
	if (chunk && this_thread.writing == 1)
		munmap(chunk, size_of(chunk));
}

void chunks_watch_thread(void)
{
	if (at_exit < STATIC_KEYS)
		pthread_setspecific(at_exit, &this_thread);
}

static bool renew(struct writer *writer)
{
	struct marks_chunk *chunk = new_chunk(writer - this_thread.writers);

	if (!chunk) {
		writer->retry_at = chunks_time() + RETRY_DELAY;
		return false;
	}
	/*
	 * A chunk counts the drops that follow it, so drops before the first chunk get an empty
	 * chunk.
	 */
	if (writer->dropped) {
		chunk->room = 0;
		chunk->dropped = writer->dropped;
		chunk->dropped_at = writer->dropped_at;
	}
	release_chunk(writer);
	*writer = (struct writer){ chunk };
	chunks_watch_thread();
	return true;
}

static void count_drop(struct writer *writer)
{
	struct marks_chunk *last = writer->chunk;

	__atomic_fetch_add(&control->dropped, 1, __ATOMIC_RELAXED);
	if (!claim_words(last ? &last->dropped : &writer->dropped, 1))
		*(last ? &last->dropped_at : &writer->dropped_at) = chunks_time();
}

uint64_t *chunks_claim_slow(struct writer *writer, unsigned words)
{
	int saved_errno = errno;
	uint64_t *room = NULL;
	sigset_t all, before;

	if (chunks_time() >= writer->retry_at) {
		sigfillset(&all);
		pthread_sigmask(SIG_SETMASK, &all, &before);
		/* A signal handler may have mapped a new chunk meanwhile. */
		do
			room = claim_in(writer->chunk, words);
		while (!room && renew(writer));
		pthread_sigmask(SIG_SETMASK, &before, NULL);
	}
	if (!room)
		count_drop(writer);
	errno = saved_errno;
	return room;
}

static bool has_room(const struct marks_chunk *chunk, unsigned words)
{
	return chunk && chunk->used + words <= chunk->room;
}

void chunks_make_room(unsigned words)
{
	struct writer *writer = &this_thread.writers[FOR_MARKS];

	if (has_room(writer->chunk, words) || chunks_time() < writer->retry_at)
		return;

	int saved_errno = errno;
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	while (!has_room(writer->chunk, words) && renew(writer))
		;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	errno = saved_errno;
}

static void release_thread(void)
{
	readings_close();
	chunks_enter();
	for (enum writer_kind kind = 0; kind < WRITERS; kind++) {
		release_chunk(&this_thread.writers[kind]);
		this_thread.writers[kind].dropped = 0;
	}
	memset(this_thread.rings, 0, sizeof(this_thread.rings));
	this_thread.recent_chunk = 0;
	chunks_done();
}

static void end_thread(void *unused)
{
	(void)unused;
	release_thread();
}

/* The static library may be part of a plugin, whose code is gone by the time that threads end. */
__attribute__((destructor(101))) static void unload(void)
{
	pthread_key_t key = at_exit;

	at_exit = STATIC_KEYS;
	if (control)
		pthread_key_delete(key);
}

static void after_fork(void)
{
	recorder_after_fork();
	release_thread();
}

void chunks_connect(void)
{
	first_size = marks_first_size(sysconf(_SC_PAGESIZE));
	recorder_connect();
	if (control &&
	    (pthread_key_create(&at_exit, end_thread) || pthread_atfork(NULL, NULL, after_fork)))
		control = NULL;
}
