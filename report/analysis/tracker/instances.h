/*
 * The instances of regions and tasks that are open on each thread. An annotation says how many are
 * open around its own, which shows the instances that a gap or the start of the trace has cut.
 *
 * An untied task is one instance, but has a frame for each piece that a thread runs. The instances
 * around a piece get only that piece's time. Between its pieces the task is queued.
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

/* @paused holds the untied tasks that are on no thread. Each takes the annotation of its name. */
void instances_pause(const struct subscribers *to, const struct waits *waits, struct map *paused,
		     struct tracked_thread *thread, const struct record *annotation);
void instances_resume(struct map *paused, struct tracked_thread *thread,
		      const struct record *annotation);

/* Tells of the tasks that never went on as unfinished. */
void instances_abandon_paused(const struct subscribers *to, const struct map *paused, u64 now);
void instances_free_paused(struct map *paused);
