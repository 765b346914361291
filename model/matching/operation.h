/* A send, a receive, a probe, or one rank's part in a collective; and who is told of them. */
#pragma once

#include <sys/queue.h>

#include "lib/spares.h"
#include "model/mpi.h"

enum outcome {
	OUTCOME_OPEN, /* it may yet be matched */
	OUTCOME_MATCHED,
	OUTCOME_UNMATCHED,
	OUTCOME_CANCELLED,
};

/* One collective, which all members share. */
struct meeting {
	u32 id;
	u32 size, expected; /* how many members it has, and how many of those are recorded */
	u32 entered, done;
	u32 number, first_absent; /* on its communicator; a place below which all have entered */
	bool has_root, is_listed;
	u64 key;
};

struct operation {
	enum mpi_step_kind kind; /* STEP_SEND, STEP_POST, STEP_PROBED or STEP_COLLECTIVE */
	unsigned flags; /* enum mpi_step_flags */
	enum outcome outcome;
	bool is_completed, is_posted;
	bool has_begun; /* its beginning is in the recording */
	u32 id; /* never 0, and no other operation or meeting in flight has it */
	s32 from, to, tag;
	u64 communicator, serial, bytes;

	/* The threads that began it and completed it, and when. */
	struct thread *starter, *completer;
	u64 began, completed;

	TAILQ_ENTRY(operation) in_line; /* of the sends on its channel, or of its like receives */
	union {
		struct channel *channel; /* where a send waits */
		VEC(u64) held_up; /* the keys of the channels that wait for a posted receive */
		struct {
			struct meeting *meeting;
			enum mpi_shape shape;
			u32 place, root;
			VEC(u32) sources;
		} part;
	};

	struct spares *spares; /* to which it goes at its end */

	/* For the listener. */
	struct arrow arrow;
	ticket posted;
};

/* Any of these may be NULL. An operation lasts until its end(). */
struct match_listener {
	void (*begin)(struct match_listener *self, struct operation *op);
	/* The call that is returning has completed @op. */
	void (*complete)(struct match_listener *self, struct operation *op);
	/* @receive has completed. If it is a probe, the send will be matched again. */
	void (*match)(struct match_listener *self, struct operation *send,
		      struct operation *receive);
	void (*end)(struct match_listener *self, struct operation *op);
	void (*end_meeting)(struct match_listener *self, const struct meeting *meeting);
	/* The call that @thread is in does something that cannot be matched. */
	void (*doubt)(struct match_listener *self, struct thread *thread);
	/* @op has completed before a process that it needs was seen to come: the clocks are off. */
	void (*overtake)(struct match_listener *self, const struct operation *op,
			 const struct process *late);
};

#define tell_listener(listener, what, ...) \
	((listener)->what ? (listener)->what(listener, __VA_ARGS__) : (void)0)

/* Frees an operation, if it has both completed and got an outcome. */
void operation_release(struct match_listener *listener, struct operation *op);

static inline void operation_settle(struct match_listener *listener, struct operation *op,
				    enum outcome outcome)
{
	op->outcome = outcome;
	operation_release(listener, op);
}

static inline u64 mix_key(u64 key, u64 more)
{
	key = (key ^ key >> 31) * 0xbf58476d1ce4e5b9ULL + more;
	return (key ^ key >> 29) * 0x94d049bb133111ebULL;
}
