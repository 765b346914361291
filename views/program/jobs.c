/* Jobs: work that the program gives its own times for, and what each waited for. */
#include "model/marks.h"

static const struct track_spec jobs = {
	TYPE_JOB,	"jobs",
	"Job",		ON_THREADS | TRACK_MAIN,
	LABELS("None"), .arrows = TAG_JOB_DEPENDENCE,
};

static void begin(const struct step *step)
{
	chan_set(step_track(step), step_mark(step)->lane,
		 track_value(step_track(step), step_mark(step)->name->text));
}

static void end(const struct step *step)
{
	chan_set(step_track(step), step_mark(step)->lane, 0);
}

static void send(const struct step *step)
{
	arrow_start(step_timeline(step), step_mark(step)->arrow, step_mark(step)->lane,
		    TAG_JOB_DEPENDENCE);
}

static void receive(const struct step *step)
{
	arrow_end(step_timeline(step), step_mark(step)->arrow, step_mark(step)->lane);
}

static const struct hook hooks[] = {
	{ "mark:job_begin", begin },
	{ "mark:job_end", end },
	{ "mark:dependence_begin", send },
	{ "mark:dependence_end", receive },
};

const struct view view_jobs = {
	"the program's jobs on their tracks, and their dependences",
	HOOKS(hooks),
	TRACK(jobs),
};
