/*
 * Turns the words of one recording's marks into the events of model/marks.h and model/runtime.h.
 * The recording's source owns the reader and fills it in the first pass. From then on only the
 * model uses it, until the source reads the counts of faults after the last event.
 */
#pragma once

#include "model/resolve/mark_ids.h"
#include "model/resolve/ptwrites.h"
#include "model/resolve/readings.h"

enum mark_class {
	CLASS_BEGIN,
	CLASS_END,
	CLASS_INSTANT,
	CLASS_ADDRESS,
	CLASS_SET,
	CLASS_ADD,
	CLASS_FIBER,
	/* A job's events at one instant come in the order of these four. */
	CLASS_JOB_END,
	CLASS_JOB_BEGIN,
	CLASS_DEPENDENCE_BEGIN,
	CLASS_DEPENDENCE_END,
	CLASS_MARKS_LOST,
	CLASS_WORDS, /* of a mark that is yet to be resolved */
	MARK_CLASSES,
};

struct mark_reader {
	struct node *node;
	struct event_class *classes[MARK_CLASSES];
	struct mark_ids ids;
	struct mark_name *plain_channel; /* of the regions that name no channel */
	struct readings readings;
	struct ptwrites ptwrites;
	struct event_class *mpi_step; /* NULL unless a process has called MPI */
	struct openmp *openmp; /* NULL unless a runtime has started the OMPT tool */
	u64 damaged; /* marks that made no sense */
};

/* Adds the classes of marks to @node. */
void mark_reader_init(struct mark_reader *reader, struct node *node);
void mark_reader_free(struct mark_reader *reader);

/*
 * Queues the events of a mark from a thread's buffer. The data of @event is a head and
 * MARK_EXTRA_MAX further words. A head of 0 says that the thread has dropped marks here.
 */
void mark_reader_take_words(struct mark_reader *reader, const struct event *event,
			    struct event_queue *queue);

/*
 * Queues the events of the mark that a PTWRITE completes, or the PTWRITE itself if it is the
 * program's own. The data of @event is laid out as perf does it: 4 bytes of flags, then the word.
 */
void mark_reader_take_ptwrite(struct mark_reader *reader, const struct event *event,
			      struct event_queue *queue);
