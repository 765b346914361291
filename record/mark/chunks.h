/* SPDX-License-Identifier: MIT */
/*
 * Each thread's space in the recorder's file. A signal handler may call this code at any point,
 * even while it is already running.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "record/mark/recorder.h"

#define barrier() __atomic_signal_fence(__ATOMIC_SEQ_CST)

#define RING_CHUNKS 17

enum writer_kind {
	FOR_MARKS,
	FOR_RECENT, /* under a flight recorder, the definitions that only this thread needs */
	FOR_DEFINITIONS,
	WRITERS
};

struct thread_state {
	struct writer {
		struct marks_chunk *chunk;
		uint64_t retry_at; /* when to ask for space again */
		uint64_t dropped, dropped_at; /* drops that came before its first chunk */
	} writers[WRITERS];
	/* Under a flight recorder, the writers before FOR_DEFINITIONS write over their oldest
	 * chunk. */
	struct ring {
		uint32_t places[RING_CHUNKS]; /* offsets in the file, divided by CHUNK_MIN */
		uint32_t turns; /* how many chunks it has filled or begun */
	} rings[FOR_DEFINITIONS];
	uint64_t recent_chunk; /* a number that only its latest FOR_RECENT chunk has, or 0 */
	unsigned writing; /* calls in progress: more than one in a signal handler */
	unsigned depth; /* of open regions */
	uint64_t call_began; /* its latest call of MPI, or 0 if that was not recorded */
	uint64_t *loose_end; /* the mark that ended that call for now, or NULL */
};

/* Other models of TLS may allocate on first use, which a signal handler must not. */
extern __thread struct thread_state this_thread __attribute__((tls_model("initial-exec")));

/* Finds the recorder, if there is one, and sets @control. */
void chunks_connect(void);

/* The time of a mark: CPU ticks if the recorder allows them, or else CLOCK_MONOTONIC_RAW. */
uint64_t chunks_time(void);

/* Arranges that this thread's chunks and counters are released when it ends. */
void chunks_watch_thread(void);

/* The slow path of chunks_claim(): maps a new chunk, or counts a drop and returns NULL. */
uint64_t *chunks_claim_slow(struct writer *writer, unsigned words);

/*
 * Tries to map a new chunk for marks, unless the present one has so many words free. Call it after
 * chunks_enter().
 */
void chunks_make_room(unsigned words);

/*
 * Adds @words to @used, and returns its old value. Only this thread and its signal handlers write
 * there, so one instruction is enough, without a lock.
 */
static inline uint64_t claim_words(uint64_t *used, uint64_t words)
{
#ifdef __x86_64__
	__asm__ volatile("xaddq %0, %1" : "+r"(words), "+m"(*used) : : "cc");
	return words;
#else
	return __atomic_fetch_add(used, words, __ATOMIC_RELAXED);
#endif
}

/* Zeroed room for some words in @chunk, or NULL if that is full or NULL. */
static inline uint64_t *claim_in(struct marks_chunk *chunk, unsigned words)
{
	uint64_t at = chunk ? claim_words(&chunk->used, words) : 0;

	return chunk && at + words <= chunk->room ? chunk->words + at : NULL;
}

/* Until chunks_done(), no signal handler unmaps a chunk of this thread. */
static inline void chunks_enter(void)
{
	this_thread.writing++;
	barrier();
}

/* Zeroed room for some words, or NULL if there is none. Call chunks_done() in either case. */
static inline uint64_t *chunks_claim(enum writer_kind kind, unsigned words)
{
	chunks_enter();
	return claim_in(this_thread.writers[kind].chunk, words)
		       ?: chunks_claim_slow(&this_thread.writers[kind], words);
}

static inline void chunks_done(void)
{
	barrier();
	this_thread.writing--;
}
