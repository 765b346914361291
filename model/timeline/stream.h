/*
 * The one stream of records, ordered by start time, that every output reads.
 *
 * A state or an arrow takes its place when it starts and learns its end later. Recent records wait
 * in a window, where most are completed. One that leaves the window still open is followed, in
 * time, by a RECORD_CLOSE. Outputs run on a thread of their own.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "lib/mem.h"

enum record_kind {
	RECORD_EVENT,
	RECORD_STATE,
	RECORD_ARROW,
	RECORD_VOID, /* an arrow that never arrived */
	RECORD_ANNOTATION, /* what analyses must know, and no track shows */
};

/*
 * An annotation is on the row of a thread or a fiber. For those of regions and tasks, to_row is the
 * nesting depth. For a *_BEGIN, value is the timeline_name_id() of its name, or 0 if none is known.
 * That is the low half of a key_pair(), whose high half is the same for a task's source.
 */
enum annotation {
	ANNOTATION_REGION_BEGIN,
	ANNOTATION_WAITING_BEGIN, /* of a region in which the thread waits for others */
	ANNOTATION_REGION_END,
	ANNOTATION_TASK_BEGIN,
	ANNOTATION_TASK_END,
	/*
	 * Each piece of an untied task has a TASK_BEGIN and a TASK_END. These come just before
	 * those that are not the task's own. value is the same for a pause and the resumption that
	 * ends it.
	 */
	ANNOTATION_TASK_PAUSE,
	ANNOTATION_TASK_RESUME,
	ANNOTATION_FIBER, /* to_row is the fiber that the thread runs from now on, or 0 */
	/* to_row is the waker's CPU, or 0. value is the waker's thread_id(), or 0 for an interrupt.
	 */
	ANNOTATION_WOKEN,
	ANNOTATION_UNWOKEN, /* the latest wake-up was not seen to bring the thread to a CPU */
	ANNOTATION_FUTEX, /* value is the timeline_name_id() of what its system call waits on */
	ANNOTATION_INTERRUPTED, /* a signal has ended its system call */
	ANNOTATION_AFFINITY, /* it sets the CPUs that it or another thread may run on */
	/* value is how long the thread has waited for CPUs since its birth, by the kernel's count.
	 */
	ANNOTATION_RUN_DELAY,
	/* value is a sample's period, above the STACK_BITS of its stack. to_row is its CPU, or 0.
	 */
	ANNOTATION_SAMPLE,
	ANNOTATION_LEFT_AT, /* value is the stack with which the thread leaves its CPU */
	ANNOTATION_WOKEN_FROM, /* value is the stack of the thread that wakes it */

	/* These are for the critical path, and come only if that is wanted. */
	ANNOTATION_BORN, /* value is its parent's thread_id(), or 0 */
	ANNOTATION_CALL_KIND, /* value is the enum syscall_kind of the call that it enters */
	ANNOTATION_WAIT, /* it begins to wait in its runtime, unless it does already */
	ANNOTATION_GO_ON, /* it ceases to */
	/* For these three, value is a key within the process, and to_row has enum link_flags. */
	ANNOTATION_OFFER, /* whoever needs the key waits for this moment too */
	ANNOTATION_NEED,
	ANNOTATION_FORGET,

	/*
	 * These tell who depends on whom in MPI. Operations and collectives go by ids, and to_row
	 * has enum mpi_flags. All but MATCH and END are about the call that the thread is in.
	 */
	ANNOTATION_MPI_ENTER, /* value is the call, which its track shows only after this instant */
	ANNOTATION_MPI_BYTES, /* value is how many it sends or receives */
	ANNOTATION_MPI_RANKS, /* value is a key_pair() of the two ends of the send that follows */
	ANNOTATION_MPI_BEGIN, /* value is a send or a receive */
	ANNOTATION_MPI_AWAIT, /* the same for one that it completes, as it returns */
	ANNOTATION_MPI_JOIN, /* value is a key_pair() of a collective and the rank's place in it */
	ANNOTATION_MPI_COMMUNICATOR, /* value is that collective's. to_row is 1 on its root */
	ANNOTATION_MPI_AWAIT_ALL, /* value is as for JOIN: it needs all members, */
	ANNOTATION_MPI_AWAIT_LOWER, /* those before that place, */
	ANNOTATION_MPI_AWAIT_MEMBER, /* or the one at that place */
	/* For the critical path: by the clocks, the row in value has not come yet, although it must
	 * have. */
	ANNOTATION_MPI_OVERTAKEN,
	ANNOTATION_MPI_UNKNOWN, /* it may depend on something else too */
	ANNOTATION_MPI_MATCH, /* value is a key_pair() of a send and its receive */
	ANNOTATION_MPI_END, /* value is an id that will not be used again */

	/* These are about the next arrow. Its size always comes, and the others if an output asks.
	 */
	ANNOTATION_ARROW_SIZE,
	ANNOTATION_ARROW_TAG, /* MPI's */
	ANNOTATION_ARROW_POSTED, /* when its receive was. It is open for as long as the arrow is */

	/* What the root of a cluster has drawn for a view_relay() belongs here. */
	ANNOTATION_RELAYED,

	/* The rest are on the row of a CPU. */
	/*
	 * On any CPU of a node: from now until ANNOTATION_THROTTLED_END, the program's CPU quota
	 * keeps it off the node's CPUs for value ns more, summed over the CPUs.
	 */
	ANNOTATION_THROTTLED,
	ANNOTATION_THROTTLED_END,
	/*
	 * value is a key_pair() of two times in us, both since the CPU's previous such annotation:
	 * what the hypervisor took from it, and how long it was not idle, which includes what was
	 * taken.
	 */
	ANNOTATION_STEAL,

	/*
	 * These three are about the threads whose is_linked is false, and come only for the
	 * critical path. value is a thread_id().
	 */
	ANNOTATION_OUTSIDER_STATE, /* to_row is its new state */
	ANNOTATION_OUTSIDER_WAKER, /* who wakes the next one, or 0 */
	ANNOTATION_OUTSIDER_WOKEN, /* to_row is 1 if the row is that of the waker's CPU */

	/* These two are about any thread, with or without a row, and come only if an output asks.
	 */
	/* value is the next thread's thread_id(), or 0. to_row is the state of the one that left.
	 */
	ANNOTATION_SWITCH,
	/* value is the woken thread's thread_id(). to_row is 1 if an interrupt has woken it. */
	ANNOTATION_WAKING,
};

enum mpi_flags {
	MPI_IS_SEND = 1 << 0,
	MPI_IS_PROBE = 1 << 1,
	MPI_IS_NEEDED = 1 << 2, /* the call would have to wait for it on an ideal network too */
	MPI_IS_SETTLED = 1 << 3, /* no MATCH is to come */
	MPI_IS_UNPOSTED = 1 << 4, /* the receive's beginning was not recorded */
	MPI_IS_UNMATCHED = 1 << 5,
	MPI_IS_CANCELLED = 1 << 6,
	MPI_IS_RECEIVED = 1 << 7, /* the bytes are those that a collective receives */
};

enum link_flags {
	LINK_REPLACES = 1 << 0, /* the earlier offers */
	LINK_IS_LOOSE = 1 << 1, /* the need is a guess, which only a long wait bears out */
};

enum record_phase {
	RECORD_WHOLE,
	RECORD_OPEN,
	RECORD_CLOSE, /* has the open record's ticket in place of a time, and all that it lacked */
};

#define ROW_BITS 24
#define LAST_ROW ((1U << ROW_BITS) - 1)

struct record {
	u64 time; /* since the origin */
	u64 value; /* an event's or an annotation's; for a state or an arrow, the end time */
	/* Packed, since records pass between CPUs by the hundred million. */
	union {
		u64 packed;
		struct {
			u64 what : 8; /* the state, the tag or the annotation */
			u64 to_row : ROW_BITS, : 3;
			u64 kind : 3, phase : 2, row : ROW_BITS;
		};
		u64 type : 27; /* an event has this in place of what and to_row */
	};
};

/* Tables by Paraver type are indexed by its low bits, so a slot may be shared by several types. */
#define TYPE_SLOTS 512

/* A record's place in the stream, counted from 1. */
typedef u64 ticket;

/* Each function that can fail reports why and returns -1. */
struct output {
	/* Either may be NULL. An output without write() reads only the analyses' results. */
	int (*begin)(struct output *self, u64 origin);
	int (*write)(struct output *self, const struct record *records, size_t count, ticket first);
	/* These two are for whoever opened it, once the stream is closed. */
	int (*finish)(struct output *self);
	void (*release)(struct output *self, bool published);
	const char *path;
	u64 size; /* in bytes, once finished */
	/* Its file, if that is Paraver's lines, which others may then add in place of write(). */
	struct sink *lines;
	/* NULL if it reads every record. Else it reads no arrow, and only these types of event. */
	const u8 *types; /* not 0 at the type modulo TYPE_SLOTS */
};

typedef VEC(struct output *) output_list;

#define BATCH 4096 /* records */
#define RING_AHEAD 2048 /* bytes: how early either thread asks for what the other one has had */

struct stream {
	struct record *ring;
	u64 mask, window;
	u64 written, handed; /* counts of records */
	u64 origin;
	u64 own_origin; /* the same moment by the first input's clock */
	output_list outputs;

	bool threaded, closing;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	u64 consumed;
	atomic_bool failed;
};

/* The outputs are in place. @rows sizes the window. */
void stream_open(struct stream *s, size_t rows, bool threaded);
/* Hands over what is left and waits for the outputs. Returns -1 if any failed. */
int stream_close(struct stream *s);

/* Hands over all records and frees the window, until it is resumed. It must have no thread. */
void stream_suspend(struct stream *s);
void stream_resume(struct stream *s);

void stream_batch_full(struct stream *s);

/* A record that is built on the stack is read back in wider pieces than it was written, which
 * stalls. */
static inline u64 record_packed(enum record_kind kind, enum record_phase phase, u32 what, u32 row,
				u32 to_row)
{
	return what | (u64)to_row << 8 | (u64)kind << 35 | (u64)phase << 38 | (u64)row << 40;
}

static inline ticket stream_add(struct stream *s, u64 time, u64 value, u64 packed)
{
	struct record *to = &s->ring[s->written & s->mask];

	prefetch_to_write((const char *)to + RING_AHEAD);
	to->time = time;
	to->value = value;
	to->packed = packed;
	if (unlikely(++s->written % BATCH == 0))
		stream_batch_full(s);
	return s->written;
}

/* Completes an open record, which keeps its time. @row is the one that it has. */
static inline void stream_complete(struct stream *s, ticket open, u64 end, enum record_kind kind,
				   u32 what, u32 row, u32 to_row)
{
	struct record *record = &s->ring[(open - 1) & s->mask];

	if (unlikely(open <= s->handed)) {
		stream_add(s, open, end, record_packed(kind, RECORD_CLOSE, what, 0, to_row));
		return;
	}
	record->value = end;
	record->packed = record_packed(kind, RECORD_WHOLE, what, row, to_row);
}
