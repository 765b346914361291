#include "record/marking/recycler.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/formats/side.h"
#include "lib/sys.h"
#include "record/host/clocks.h"

/* Ended threads keep this much, or as much as living threads have ever held if that is more. */
#define KEPT_BYTES (4 * MIB)

struct ended_chunk {
	u64 ended_at, thread, offset;
	u32 size, flags;
};

struct survey {
	VEC(struct ended_chunk) chunks;
	struct map ended; /* like the recycler's, but without the threads whose chunks have gone */
	struct map alive;
	u64 alive_bytes, ended_bytes;
};

static u32 size_of(const struct marks_chunk *chunk)
{
	return chunk->size + offsetof(struct marks_chunk, pid);
}

/* A thread in another PID namespace cannot be asked for, and passes for alive. */
static bool has_ended(const struct marks_chunk *chunk)
{
	return !chunk->pid_namespace && syscall(SYS_tgkill, chunk->pid, chunk->tid, 0) &&
	       errno == ESRCH;
}

static void note_chunk(struct recycler *r, struct survey *s, const struct marks_chunk *chunk,
		       u64 offset)
{
	u64 thread = key_pair(chunk->pid, chunk->tid);

	/* One answer must hold for all of a thread's chunks. */
	if (map_get(&s->alive, thread) || (!map_get(&s->ended, thread) && !has_ended(chunk))) {
		map_put(&s->alive, thread, true);
		s->alive_bytes += size_of(chunk);
		return;
	}
	if (!map_get(&s->ended, thread))
		map_put(&s->ended, thread, map_get(&r->ended, thread) ?: clocks_now());
	s->ended_bytes += size_of(chunk);
	vec_push(&s->chunks, (struct ended_chunk){ map_get(&s->ended, thread), thread, offset,
						   size_of(chunk), chunk->flags });
}

/* Space that a thread has claimed and not yet written is zeros, and is stepped through. */
static void survey_file(struct recycler *r, struct survey *s, int fd)
{
	struct marks_chunk chunk;

	for (u64 at = 0; pread(fd, &chunk, sizeof(chunk), (off_t)at) == sizeof(chunk);) {
		bool sized = chunk.size && size_of(&chunk) % CHUNK_MIN == 0 &&
			     size_of(&chunk) <= RING_CHUNK;

		if (sized && chunk.type == SIDE_MARKS && chunk.tid > 0 && !map_get(&r->staying, at))
			note_chunk(r, s, &chunk, at);
		at += sized ? size_of(&chunk) : CHUNK_MIN;
	}
}

static bool id_is_hash(enum definition_kind kind)
{
	return kind != DEFINE_SITES && kind != DEFINE_JOB && kind != DEFINE_DEPENDENCE &&
	       kind != DEFINE_BARRIER;
}

/* Other threads may use what an ended one has defined. But each process defines the same anew. */
static bool has_only_definition(struct recycler *r, const struct ended_chunk *ended, int fd)
{
	const size_t header = offsetof(struct marks_chunk, pid);
	u8 *payload = xcalloc(ended->size, 1);
	bool needed = pread(fd, payload, ended->size - header, (off_t)(ended->offset + header)) < 0;
	struct marks_chunk chunk;
	struct bytes words = marks_chunk_of(bytes_at(payload, ended->size - header), &chunk), texts;

	for (struct definition d; marks_next_definition(&words, &d, &texts);) {
		needed |= !id_is_hash(d.kind) || !map_get(&r->defined, d.id);
		if (id_is_hash(d.kind))
			map_put(&r->defined, d.id, true);
	}
	free(payload);
	return needed;
}

/* The first chunk to be given up becomes the notice. */
static void give_up(struct recycler *r, const struct ended_chunk *ended, int fd)
{
	const struct marks_chunk blank = { .size = ended->size -
						   offsetof(struct marks_chunk, pid) };
	bool lasts = (ended->flags & CHUNK_DEFINITIONS) && !(ended->flags & CHUNK_RECENT);

	if (lasts && has_only_definition(r, ended, fd)) {
		map_put(&r->staying, ended->offset, true);
		return;
	}
	if (pwrite_all(fd, &blank, sizeof(blank), ended->offset))
		return;
	if (!r->notice)
		r->notice = 1 + ended->offset;
	else if (ended->size == RING_CHUNK)
		vec_push(&r->spare[SPARE_LARGE], ended->offset);
	else if (ended->size == marks_first_size(sysconf(_SC_PAGESIZE)))
		vec_push(&r->spare[SPARE_SMALL], ended->offset);
}

static void update_notice(const struct recycler *r, int fd, u64 ended_at)
{
	struct marks_chunk notice;

	if (!r->notice ||
	    pread(fd, &notice, sizeof(notice), (off_t)r->notice - 1) != sizeof(notice))
		return;
	notice = (struct marks_chunk){ SIDE_MARKS, notice.size, .flags = CHUNK_REUSED,
				       .dropped_at = ended_at };
	pwrite_all(fd, &notice, sizeof(notice), r->notice - 1);
}

static int by_end(const void *pa, const void *pb)
{
	const struct ended_chunk *a = pa, *b = pb;

	return COMPARE(a->ended_at, b->ended_at) ?: COMPARE(a->thread, b->thread);
}

/* A thread's marks go all together, so that those that remain have no hole. */
static void give_up_oldest(struct recycler *r, struct survey *s, int fd)
{
	const struct ended_chunk *last = NULL;

	vec_sort(&s->chunks, by_end);
	vec_each(chunk, &s->chunks) {
		if (s->ended_bytes <= MAX(KEPT_BYTES, r->most_alive) &&
		    (!last || last->thread != chunk->thread))
			break;
		give_up(r, chunk, fd);
		s->ended_bytes -= chunk->size;
		last = chunk;
	}
	if (last)
		update_notice(r, fd, last->ended_at);
}

static void hand_out(struct recycler *r, struct marks_control *control, enum spare_kind kind)
{
	struct marks_spares *spares = &control->spares[kind];

	while (r->spare[kind].n &&
	       spares->given - __atomic_load_n(&spares->taken, __ATOMIC_ACQUIRE) < MARKS_SPARES) {
		spares->offsets[spares->given % MARKS_SPARES] =
			r->spare[kind].at[--r->spare[kind].n];
		__atomic_store_n(&spares->given, spares->given + 1, __ATOMIC_RELEASE);
	}
}

void recycler_run(struct recycler *r, struct marks_control *control, int fd)
{
	struct survey s = { 0 };

	survey_file(r, &s, fd);
	r->most_alive = MAX(r->most_alive, s.alive_bytes);
	give_up_oldest(r, &s, fd);
	for (enum spare_kind kind = 0; kind < SPARE_KINDS; kind++)
		hand_out(r, control, kind);
	map_free(&r->ended);
	r->ended = s.ended;
	map_free(&s.alive);
	vec_free(&s.chunks);
}

void recycler_free(struct recycler *r)
{
	map_free(&r->ended);
	map_free(&r->defined);
	map_free(&r->staying);
	for (enum spare_kind kind = 0; kind < SPARE_KINDS; kind++)
		vec_free(&r->spare[kind]);
}
