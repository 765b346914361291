#include "report/analysis/tracker/ideal.h"

struct moment {
	u64 time;
	u32 references;
	u32 unknowns; /* the moments that it follows and that are not known yet, and 1 until sealed
		       */
	VEC(struct stamp) followers; /* each with its delay from this one */
	struct moment *next_known;
};

struct moment *moment_new(void)
{
	/* Each call of MPI takes one, and glibc's calloc() ignores its cache of freed blocks. */
	struct moment *moment = allocated(malloc(sizeof(*moment)));

	*moment = (struct moment){ .references = 1, .unknowns = 1 };
	return moment;
}

/* One that is not known yet stays until it is, since its followers need it. */
static void drop(struct moment *moment)
{
	if (!--moment->references && !moment->unknowns)
		free(moment);
}

void moment_follow(struct moment *moment, struct stamp stamp)
{
	if (stamp.after && stamp.after->unknowns) {
		vec_push(&stamp.after->followers, (struct stamp){ moment, stamp.delay });
		moment->unknowns++;
	} else {
		moment->time = MAX(moment->time, stamp_time(stamp));
	}
}

/* A chain may be as long as the run, so this keeps a list where it could recurse. */
void moment_seal(struct moment *moment)
{
	for (struct moment *known = --moment->unknowns ? NULL : moment, *next; known;
	     known = next) {
		next = known->next_known;
		vec_each(follower, &known->followers) {
			follower->after->time =
				MAX(follower->after->time, known->time + follower->delay);
			if (--follower->after->unknowns)
				continue;
			follower->after->next_known = next;
			next = follower->after;
		}
		vec_free(&known->followers);
		if (!known->references)
			free(known);
	}
}

struct stamp stamp_after(struct stamp stamp, u64 delay)
{
	if (!stamp.after || !stamp.after->unknowns)
		return (struct stamp){ NULL, stamp_time(stamp) + delay };
	stamp.after->references++;
	return (struct stamp){ stamp.after, stamp.delay + delay };
}

void stamp_drop(struct stamp *stamp)
{
	if (stamp->after)
		drop(stamp->after);
	stamp->after = NULL;
}

u64 stamp_time(struct stamp stamp)
{
	return (stamp.after ? stamp.after->time : 0) + stamp.delay;
}
