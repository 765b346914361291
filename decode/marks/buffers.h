/* The marks that threads wrote to their buffers. They are read in place, and merged by time. */
#pragma once

#include "decode/marks/owners.h"
#include "decode/source.h"
#include "lib/formats/marks.h"
#include "lib/heap.h"
#include "lib/mapping.h"

struct buffers {
	struct source *source; /* whose times and progress are kept up to date */
	struct event_class *words_class; /* of the events that are yielded */
	struct event_class *scan_class; /* under which the writers are shown to the thread scan */
	u64 start; /* of the recording */
	struct owners *owners;

	VEC(struct piece) pieces; /* of all writers, until they are settled */
	VEC(struct writer *) writer_list;
	heap order; /* of the writers that have marks left */
	bool first_taken; /* the mark of the first writer in that order has been handed out */

	/* Under a flight recorder; 0 if it wrote over none. */
	u64 recycled_until; /* a thread that ended before this may have lost all its marks */
	u64 jobs_from; /* a job that was reported before this may be missing; known once settled */
};

/* In the first pass, takes the @words of a chunk, which lie in @mapping. */
void buffers_add(struct buffers *b, const struct marks_chunk *chunk, struct bytes words,
		 struct mapping *mapping);

/* In the first pass, takes the header of a chunk that has CHUNK_RECENT. */
void buffers_note_recent(struct buffers *b, const struct marks_chunk *chunk);

/* Call once the node's threads are known. Adds those of other PID namespaces. */
void buffers_settle(struct buffers *b);

/*
 * Once settled, calls @found with the id of each switch to a fiber that was made in a process whose
 * pid may not be its alone.
 */
void buffers_find_fibers(const struct buffers *b,
			 void (*found)(const void *context, struct process *process, u64 id),
			 const void *context);

/* Returns the time of the next mark, or U64_MAX after the last. */
u64 buffers_next_time(struct buffers *b);
/* Takes that mark as an UNRESOLVED_MARK, which is valid until buffers_next_time() is called. */
const struct event *buffers_take(struct buffers *b);

/* The thread that made the mark that was taken last, or NULL. */
struct thread *buffers_thread(const struct buffers *b);

/* A second reader of the marks that are left, whose progress goes to another @source. */
struct buffers buffers_copy(const struct buffers *b, struct source *source);

void buffers_free(struct buffers *b);
