/* OpenMP's threads: what each is in, as a stack, and the events that entering and leaving are. */
#pragma once

#include "decode/marks/parts.h"

enum frame_kind {
	IN_BARRIER = OPENMP_BARRIER,
	IN_TASKWAIT = OPENMP_TASKWAIT,
	IN_TASKGROUP = OPENMP_TASKGROUP,
	IN_LOCK = OPENMP_LOCK,
	IN_FORK, /* id: the region */
	IN_CHILD, /* a task runs another at once */
	IN_IDLE,
	IN_TASK, /* id: the task */
	FRAME_KINDS,
};

enum openmp_class {
	/* Before these, an entry and an exit for each kind of frame. */
	TELL_IMPLICIT_TASK = 2 * FRAME_KINDS,
	TELL_PAUSE,
	TELL_BLOCK,
	TELL_UNBLOCK,
	TELL_LABEL,
	TELL_CREATE,
	TELL_DEPENDENCE_BEGIN,
	TELL_DEPENDENCE_END,
	TELL_THREAD_BEGIN,
	TELL_THREAD_END,
	TELL_KNOWN,
	TELL_UNKNOWN,
	OPENMP_CLASSES,
};

struct frame {
	enum frame_kind kind;
	bool blocks; /* the task under it */
	u64 id;
};

/* The moment of a mark, and where its events go. */
struct telling {
	struct event_class *classes[OPENMP_CLASSES];
	struct outbox *outbox;
	u64 time;
};

struct omp_worker {
	struct telling *telling;
	struct event like;
	VEC(struct frame) frames;
	u64 team; /* the region that it helps another thread with, or 0 */
	u32 losses; /* of its lane, when its frames were last right */
	bool alive;
	bool known; /* nothing lies under its frames */
};

void workers_prepare(struct telling *telling, struct node *node);

/* Adds an event on a worker's thread. */
struct event *worker_tell(struct omp_worker *w, enum openmp_class class, u64 id, u64 type);
/* @room must last until the event has been taken. */
void worker_tell_label(struct omp_worker *w, u64 type, const char *label, const char *source,
		       buffer *room);

/* For a task, @type is 0 unless it is an implicit one. */
void worker_enter(struct omp_worker *w, enum frame_kind kind, u64 id, u64 type);
/* How many frames there are up to the innermost of a kind, or of a task; 0 if there is none. */
size_t worker_find(const struct omp_worker *w, enum frame_kind kind, u64 task);
/* Leaves all but @depth frames. With @pauses, the outermost of those is a task that will go on. */
void worker_leave(struct omp_worker *w, size_t depth, bool pauses);

/* It is in nothing at all; and, it may be in anything. */
void worker_empty(struct omp_worker *w);
void worker_forget(struct omp_worker *w);
