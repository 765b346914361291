/* SPDX-License-Identifier: MIT */
/* Each thread's way into the recorder's file. A signal handler may enter it at any point. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "lib/formats/marks.h"

#define barrier() __atomic_signal_fence(__ATOMIC_SEQ_CST)

#define RING_CHUNKS 16

enum writer_kind {
	FOR_MARKS,
	FOR_DEFINITIONS,
	WRITERS
};

struct own {
	struct writer {
		struct marks_chunk *chunk;
		uint64_t retry_at; /* when to ask for space again */
		uint64_t dropped, dropped_at; /* while it had no chunk to note that in */
	} writers[WRITERS];
	uint64_t ring[RING_CHUNKS], ring_turns; /* under a flight recorder: places in the file */
	unsigned writing; /* calls in progress: more than one in a signal handler */
	unsigned depth; /* of regions */
};

/* Other models of TLS may allocate on first use, which a signal handler must not. */
extern __thread struct own own __attribute__((tls_model("initial-exec")));

/* NULL with no recorder. */
extern struct marks_control *control;
extern char chunks_folder[];

/* Finds the recorder, if there is one, and sets @control. */
void chunks_connect(void);

uint64_t chunks_time(void);

/* Has what this thread holds let go of when it ends. */
void chunks_watch_thread(void);

uint64_t *chunks_claim_anew(struct writer *writer, unsigned words);

/* Only this thread writes here, so it needs one instruction but no lock. */
static inline uint64_t claim_words(uint64_t *used, uint64_t words)
{
#ifdef __x86_64__
	__asm__ volatile("xaddq %0, %1" : "+r"(words), "+m"(*used) : : "cc");
	return words;
#else
	return __atomic_fetch_add(used, words, __ATOMIC_RELAXED);
#endif
}

/* Zeroed room for some words, or NULL if there is none. Call chunks_done() in either case. */
static inline uint64_t *chunks_claim(enum writer_kind kind, unsigned words)
{
	own.writing++;
	barrier();

	struct marks_chunk *chunk = own.writers[kind].chunk;
	uint64_t at = chunk ? claim_words(&chunk->used, words) : 0;

	if (__builtin_expect(chunk && at + words <= chunk->room, 1))
		return chunk->words + at;
	return chunks_claim_anew(&own.writers[kind], words);
}

static inline void chunks_done(void)
{
	barrier();
	own.writing--;
}
