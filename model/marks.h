/*
 * What a program says of itself. The events are "mark:begin", "mark:end", "mark:instant",
 * "mark:address", "mark:set", "mark:add", "mark:fiber", "mark:job_begin" and "mark:job_end", and
 * the silent "mark:dependence_begin", "mark:dependence_end" and "mark:lost".
 */
#pragma once

#include "model/fibers.h"
#include "model/view.h"

/* A node has a class with this name if a gap in its PT can be one in its marks. */
#define MARKS_IN_PT "mark:in_pt"
/* An event with this name says that the program ran before the recording began. */
#define MARKS_BEGIN_LATE "mark:late"

/* Something that the program has named. */
struct mark_name {
	const char *text;
	const char *detail; /* a channel's group, a counter's unit, the line of some code; or "" */
	struct map colors; /* a channel's, by name, and under 0 for all others */
	u32 mpi_call; /* the enum mpi_call that has this name, or 0 */

	/* A counter's. */
	u32 decimals;
	bool shared;

	/* A fiber's. */
	bool is_fiber;
	struct fiber *fiber; /* in the first process that has it */
	struct map other_fibers; /* by process, for the others that have the same pid */
};

struct mark_payload {
	struct mark_name *name; /* of the region, message, counter, fiber or job; may be NULL */
	struct mark_name *channel;
	s32 depth; /* of the regions around this one, or NO_ID */
	bool waiting;
	union {
		u64 address;
		double amount;
	};
	union {
		struct lane *lane; /* of a job, or of one end of a dependence */
		const struct mark_name *site; /* of a call of MPI, or NULL */
	};
	struct arrow *arrow;
};

#define step_mark(step) step_payload(step, struct mark_payload)

/* A name that lasts as long as the node. */
struct mark_name *mark_name_new(struct node *node, const char *text, const char *detail);
void mark_names_free(struct node *node);

/* Call it when a thread comes alive. A gap then need not visit the threads that are long gone. */
void marks_add_thread(struct node *node, struct thread *thread);

/* Where a thread's marks go: to its fiber, if it runs one. */
static inline struct lane *marks_lane(struct thread *thread)
{
	return thread->fiber ? thread->fiber->lane : &thread->lane;
}

/*
 * Whether another thread may be changing a shared counter or a fiber of @thread, with its marks
 * being lost.
 */
static inline bool marks_go_unseen(const struct node *node, const struct thread *thread)
{
	return node->open_gaps.all && thread->process->marks_in_pt;
}

/*
 * For a hook on ON_MARKS_LOST: calls @forget for the thread, and for its process's idle fibers but
 * those that have not run since they were last forgotten.
 */
void marks_each_lost(const struct step *step,
		     void (*forget)(const struct step *step, struct lane *lane));

/*
 * The track of a channel or a counter. It takes the next free type of @types, unless one there has
 * the same title already.
 */
struct track *marks_track(const struct step *step, struct type_range types, struct track_spec spec);

/* Whether a flight recorder wrote over the marks that the step's thread makes at this time. */
static inline bool marks_were_written_over(const struct step *step)
{
	return step->node->model->now < step->thread->marks_from;
}
