/*
 * The instances of regions and tasks that are open on each thread. An annotation says how many are
 * open around its own, which shows the instances that a gap or the start of the trace has cut.
 */
#pragma once

#include "report/analysis/tracker/waits.h"

/* Gives a thread the frame for its whole life. */
void instances_init(struct tracked_thread *thread);
void instances_free(struct tracked_thread *thread);

/* Each takes an annotation of a beginning or an end, and first books the thread up to it. */
void instances_begin(const struct subscribers *to, const struct waits *waits,
		     struct tracked_thread *thread, enum instance_kind kind,
		     const struct record *annotation);
void instances_end(const struct subscribers *to, const struct waits *waits,
		   struct tracked_thread *thread, enum instance_kind kind,
		   const struct record *annotation);

/* Closes the instances nested deeper than @depth as unfinished. */
void instances_abandon(const struct subscribers *to, struct tracked_thread *thread,
		       enum instance_kind kind, size_t depth, u64 now);
