/* Draws what the matcher finds: messages as arrows, and who depends on whom as annotations. */
#pragma once

#include "model/matching/matcher.h"

/* What a thread has done, as far as the matcher must know. */
struct mpi_news {
	enum mpi_news_kind {
		NEWS_ENTER, /* a call */
		NEWS_STEP,
		NEWS_RETURN,
		NEWS_LOSS, /* of some of its marks */
		NEWS_FINISH, /* its process has left MPI_Finalize, or has exited */
	} kind;
	struct mpi_step step;
};

struct flights {
	struct match_listener listener;
	struct matcher matcher;
	struct timeline *timeline;
	struct map callers; /* by thread */
	bool hides_ranks; /* a thread that calls MPI has no row, so nobody can be said to wait for
			     it */
	u64 unmatched_sends, unmatched_receives, backwards;
};

void flights_open(struct flights *f, struct model *model);
/* Takes the news of all nodes, in time order. The thread's process has a struct mpi_process. */
void flights_take(struct flights *f, struct thread *thread, const struct mpi_news *news);
/* Ends what is still in flight, and warns of what could not be matched. */
void flights_finish(struct flights *f);
void flights_free(struct flights *f);
