#include "decode/several_runs.h"

#include "lib/diag.h"
#include "lib/intern.h"

/* pt-record's name for a job of which it knows only the launcher's pid, which each node has anew.
 */
#define LOCAL_JOB "launcher "

struct rank_holder {
	const struct source *in;
	s32 pid;
};

struct runs_seen {
	struct map ranks; /* by rank, the first struct rank_holder */
	struct map
		jobs; /* the first input that names its job: by node for local names, else at 0 */
};

static void warn(const struct source *a, const struct source *b, const char *cause)
{
	diag_warn("%s and %s %s, so they are of different runs, which are added up as one\n"
		  "  Convert the files of one run at a time.",
		  a->name, b->name, cause);
}

/* The parts of one recording all have the same side data, and so the same ranks. */
static bool repeats_rank(struct runs_seen *seen, const struct source *in,
			 struct side_program program)
{
	struct rank_holder *first = map_ptr(&seen->ranks, program.rank);

	if (!first) {
		first = NEW(struct rank_holder);
		*first = (struct rank_holder){ in, program.pid };
		map_put_ptr(&seen->ranks, program.rank, first);
	}
	if (first->in == in)
		return false;

	u64 session = in->ranks.session;

	if (first->in->node == in->node &&
	    (first->pid == program.pid || (session && session == first->in->ranks.session)))
		return false;
	warn(first->in, in, intern_format("both have rank %d", program.rank));
	return true;
}

static bool is_of_other_job(struct runs_seen *seen, const struct source *in)
{
	const char *job = in->ranks.job;

	if (!job)
		return false;

	u64 key = skip_prefix(job, LOCAL_JOB) ? in->node->serial : 0;
	const struct source *first = map_ptr(&seen->jobs, key) ?: in;

	map_put_ptr(&seen->jobs, key, first);
	if (first->ranks.job == job)
		return false;
	warn(first, in, "have the ranks of two jobs");
	return true;
}

static bool is_of_other_run(struct runs_seen *seen, const struct source *in)
{
	vec_each(program, &in->ranks.list)
		if (repeats_rank(seen, in, *program))
			return true;
	return in->ranks.list.n && is_of_other_job(seen, in);
}

void several_runs_check(const source_list *sources, struct model *model)
{
	struct runs_seen seen = { 0 };

	for (size_t i = 0; i < sources->n && !model->several_runs; i++)
		model->several_runs = is_of_other_run(&seen, sources->at[i]);
	map_free_all(&seen.ranks);
	map_free(&seen.jobs);
}
