// SPDX-License-Identifier: MIT
/*
 * Chunks are mapped from the file, so what is written outlives any crash. No descriptor is kept,
 * since programs close and reuse them. System calls are made raw, so that none cancels a thread.
 */
#include "record/mark/chunks.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <string.h>

#include "record/mark/readings.h"

#define CHUNK_MIN 8192 /* holds the longest definition */
#define CHUNK_MAX (512 * 1024)
#define RING_CHUNK (256 * 1024)
#define ZEROS_SIZE (64 * 1024) /* larger writes need large folios, which can be slow to get */
#define RETRY_DELAY (1 << 22) /* ticks or ns: some milliseconds */
#define STATIC_KEYS 32 /* glibc allocates for any later key, which a signal handler must not */
#define POPULATE_WRITE 23 /* MADV_, since Linux 5.14 */

__thread struct thread_state this_thread;
struct marks_control *control;
char chunks_folder[PATH_MAX];

static char path[PATH_MAX];
static ino_t inode;
static uint32_t first_size;
static pthread_key_t at_exit = STATIC_KEYS;

uint64_t chunks_time(void)
{
	struct timespec now;

	if (control->uses_ticks)
		return marks_ticks();
	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static int open_raw(const char *file)
{
	return (int)syscall(SYS_openat, AT_FDCWD, file, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
}

/*
 * Allocates disk space before it is mapped: a store to a page without any would be SIGBUS, and a
 * file past its limit SIGXFSZ. Unlike fallocate(), a write works on every file system, and leaves
 * the pages in the cache in large pieces.
 */
static bool reserve_disk(int fd, uint64_t at, uint32_t size)
{
	static char zeros[ZEROS_SIZE];
	struct rlimit limit;
	size_t piece = MIN(size, sizeof(zeros));

	if (getrlimit(RLIMIT_FSIZE, &limit) || at + size > limit.rlim_cur)
		return false;
	for (uint64_t done = 0; done < size; done += piece)
		if (syscall(SYS_pwrite64, fd, zeros, piece, at + done) != (long)piece)
			return false;
	return true;
}

/* A program that outlives its recorder may find a later recording under the same name. */
static bool is_our_file(int fd)
{
	struct stat st;

	return fstat(fd, &st) == 0 && st.st_ino == inode;
}

static void *map_at(uint64_t at, uint32_t size)
{
	int fd = open_raw(path);
	void *space = MAP_FAILED;

	if (fd >= 0 && is_our_file(fd) && reserve_disk(fd, at, size))
		space = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)at);
	if (fd >= 0)
		syscall(SYS_close, fd);
	/*
	 * Faulting all pages in at once is cheaper, and the faults are not counted as the
	 * program's.
	 */
	if (space != MAP_FAILED && madvise(space, size, POPULATE_WRITE) && errno != EINVAL) {
		munmap(space, size);
		space = MAP_FAILED;
	}
	return space == MAP_FAILED ? NULL : space;
}

static void *map_new(uint32_t size, uint64_t *at)
{
	*at = __atomic_fetch_add(&control->end, size, __ATOMIC_RELAXED);

	uint64_t end = *at + size;
	void *space = map_at(*at, size);

	if (!space)
		__atomic_compare_exchange_n(&control->end, &end, *at, false, __ATOMIC_RELAXED,
					    __ATOMIC_RELAXED);
	return space;
}

static bool is_ring(const struct writer *writer)
{
	return control->keeps_latest && writer == &this_thread.writers[FOR_MARKS];
}

static struct marks_chunk *map_space(const struct writer *writer, uint32_t size)
{
	uint64_t anywhere = 0, *at = &anywhere;
	bool again = is_ring(writer) && this_thread.ring_turns >= RING_CHUNKS;

	if (is_ring(writer))
		at = &this_thread.ring[this_thread.ring_turns % RING_CHUNKS];

	struct marks_chunk *chunk = again ? map_at(*at, size) : map_new(size, at);

	this_thread.ring_turns += chunk && is_ring(writer);
	if (chunk && again) {
		chunk->type = 0;
		barrier();
		memset(&chunk->pid, 0, size - offsetof(struct marks_chunk, pid));
		chunk->flags = CHUNK_REUSED;
	}
	return chunk;
}

/* The inode of this process's PID namespace, or 0 if that is the recorder's. */
static uint64_t foreign_namespace(void)
{
	struct stat ns;

	if (!control->pid_namespace || stat("/proc/self/ns/pid", &ns) ||
	    ns.st_ino == control->pid_namespace)
		return 0;
	return ns.st_ino;
}

static struct marks_chunk *new_chunk(const struct writer *writer, uint32_t size)
{
	struct marks_chunk *chunk = map_space(writer, size);
	uint64_t namespace = foreign_namespace();

	if (!chunk)
		return NULL;
	/*
	 * The size is stored first, so that a kill at any point leaves a record that can be
	 * skipped.
	 */
	chunk->size = size - offsetof(struct marks_chunk, pid);
	barrier();
	chunk->pid = getpid();
	chunk->tid = (int32_t)syscall(SYS_gettid);
	chunk->pid_namespace = namespace;
	chunk->flags |= (writer == &this_thread.writers[FOR_DEFINITIONS] ? CHUNK_DEFINITIONS : 0) |
			(control->uses_ticks ? CHUNK_TICKS : 0) |
			(uint32_t)((uintptr_t)&control / 4096 << CHUNK_COPY_SHIFT);
	chunk->room = (size - sizeof(*chunk)) / sizeof(*chunk->words);
	barrier();
	chunk->type = MARKS_SIDE_TYPE;
	return chunk;
}

static uint32_t size_of(const struct marks_chunk *chunk)
{
	return chunk->size + offsetof(struct marks_chunk, pid);
}

/*
 * In a signal handler, the interrupted call may still write to the chunk. The chunk then stays
 * mapped, which costs only address space.
 */
static void release_chunk(struct writer *writer)
{
	struct marks_chunk *chunk = writer->chunk;

	writer->chunk = NULL;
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
	uint32_t size = writer->chunk ? MIN(2 * size_of(writer->chunk), CHUNK_MAX) : first_size;
	struct marks_chunk *chunk = new_chunk(writer, is_ring(writer) ? RING_CHUNK : size);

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

static uint64_t *claim_in(struct marks_chunk *chunk, unsigned words)
{
	uint64_t at = chunk ? claim_words(&chunk->used, words) : 0;

	return chunk && at + words <= chunk->room ? chunk->words + at : NULL;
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

static void release_thread(void)
{
	readings_close();
	this_thread.writing++;
	barrier();
	for (enum writer_kind kind = 0; kind < WRITERS; kind++) {
		release_chunk(&this_thread.writers[kind]);
		this_thread.writers[kind].dropped = 0;
	}
	this_thread.ring_turns = 0;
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

void chunks_connect(void)
{
	const char *folder = secure_getenv(MARKS_VARIABLE);
	long page = sysconf(_SC_PAGESIZE);
	struct marks_control *shared = MAP_FAILED;
	struct stat st;

	if (!folder ||
	    snprintf(path, sizeof(path), "%s/" MARKS_CONTROL, folder) >= (int)sizeof(path))
		return;

	int fd = open_raw(path);

	if (fd < 0)
		return;
	if (fstat(fd, &st) == 0 && (size_t)st.st_size >= offsetof(struct marks_control, counters))
		shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	syscall(SYS_close, fd);
	if (shared == MAP_FAILED)
		return;
	snprintf(path, sizeof(path), "%s/" MARKS_FILE, folder);
	if (shared->magic != MARKS_MAGIC || shared->state == MARKS_CLOSED || stat(path, &st) ||
	    pthread_key_create(&at_exit, end_thread) ||
	    pthread_atfork(NULL, NULL, release_thread)) {
		munmap(shared, sizeof(*shared));
		return;
	}
	snprintf(chunks_folder, sizeof(chunks_folder), "%s", folder);
	inode = st.st_ino;
	first_size = MAX(page, CHUNK_MIN);
	control = shared;
}
