/*
 * Turns the OMPT tool's marks into the events of a task runtime, which model/runtime.h lists.
 * After a gap in a thread's marks, what the thread is in is unknown until a mark shows it again.
 */
#pragma once

#include "model/resolve/mark_ids.h"
#include "model/resolve/queue.h"

/* Adds OpenMP's classes to the node of @ids, which must outlive the result. */
struct openmp *openmp_new(struct mark_ids *ids);
/* Takes NULL too. */
void openmp_free(struct openmp *openmp);

/*
 * Queues the events of a MARK_OPENMP that has the time and the thread of @like. Some may be on
 * other threads. Returns false if the mark is damaged.
 */
bool openmp_take_mark(struct openmp *openmp, const struct event *like, const u64 *words,
		      struct event_queue *queue);
