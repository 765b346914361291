/*
 * Matches sends with receives, and the calls of a collective with each other, as the steps of all
 * ranks come by in time order. It keeps only what is in flight, and never guesses.
 */
#pragma once

#include "model/matching/meetings.h"
#include "model/matching/pairs.h"

/* A thread that is in a call. All zeros but for the thread is one that has made none yet. */
struct caller {
	struct thread *thread;
	VEC(struct mpi_step) at_return; /* what counts only once the call returns */
};

struct matcher {
	struct match_listener *listener;
	struct map ranks; /* by number */
	struct map pairs;
	struct channels channels;
	struct meetings meetings;
	struct spares operations;
	u32 latest_id;
	size_t n_recorded, job_size; /* in ranks; of the largest job if there are several */
	size_t n_live; /* ranks that have made a call, and have not finished */
	bool has_gaps;
	bool is_confused; /* two jobs run at once, so a rank's number does not say who it is */
	bool was_confused;
};

/* The model's processes must be settled. */
void matcher_open(struct matcher *m, const struct model *model, struct match_listener *listener);
/* Ends all that is in flight, as unmatched. It may be called again. */
void matcher_flush(struct matcher *m);
/* Frees all that it holds, without telling the listener. It takes one that is all zeros too. */
void matcher_free(struct matcher *m);

void matcher_enter(struct matcher *m, struct caller *caller);
void matcher_take(struct matcher *m, struct caller *caller, const struct mpi_step *step, u64 time);
void matcher_return(struct matcher *m, struct caller *caller, u64 time);

/* Some of a process's steps may be missing here. */
void matcher_lose(struct matcher *m, const struct process *process);
/* Any steps may be missing from now on, without a word. */
void matcher_suspect_gaps(struct matcher *m);
/* It has left MPI_Finalize, or has exited. */
void matcher_finish(struct matcher *m, const struct process *process);
