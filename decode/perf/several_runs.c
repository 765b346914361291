#include "decode/perf/several_runs.h"

#include "decode/perf/input.h"
#include "lib/diag.h"
#include "lib/intern.h"

/* pt-record's name for a job of which it knows only the launcher's pid, which each node has anew.
 */
#define LOCAL_JOB "launcher "

struct rank_holder {
	const struct perf_input *in;
	s32 pid;
};

struct runs_seen {
	struct map ranks; /* by rank, the first struct rank_holder */
	struct map
		jobs; /* the first input that names its job: by node for local names, else at 0 */
};

static void warn(const struct perf_input *a, const struct perf_input *b, const char *cause)
{
	diag_warn("%s and %s %s, so they are of different runs, which are added up as one\n"
		  "  Convert the files of one run at a time.",
		  a->source.name, b->source.name, cause);
}

/* The parts of one recording all have the same side data, and so the same ranks. */
static bool repeats_rank(struct runs_seen *seen, const struct perf_input *in,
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

	u64 session = perf_side_number(&in->side, "event-id");

	if (first->in->source.node == in->source.node &&
	    (first->pid == program.pid ||
	     (session && session == perf_side_number(&first->in->side, "event-id"))))
		return false;
	warn(first->in, in, intern_format("both have rank %d", program.rank));
	return true;
}

static bool is_of_other_job(struct runs_seen *seen, const struct perf_input *in)
{
	const char *job = perf_side_fact(&in->side, "job");

	if (!job)
		return false;

	u64 key = skip_prefix(job, LOCAL_JOB) ? in->source.node->serial : 0;
	const struct perf_input *first = map_ptr(&seen->jobs, key) ?: in;

	map_put_ptr(&seen->jobs, key, first);
	if (perf_side_fact(&first->side, "job") == job)
		return false;
	warn(first, in, "have the ranks of two jobs");
	return true;
}

static bool is_of_other_run(struct runs_seen *seen, const struct perf_input *in)
{
	struct bytes records = in->side.records, payload;
	bool has_ranks = false;

	for (u32 type; side_next_in(in->side.mapping, &records, &type, &payload);) {
		struct side_program program;

		if (type != SIDE_PROGRAM || payload.size < sizeof(program))
			continue;
		bytes_copy(&program, sizeof(program), payload);
		has_ranks |= program.rank >= 0;
		if (program.rank >= 0 && repeats_rank(seen, in, program))
			return true;
	}
	return has_ranks && is_of_other_job(seen, in);
}

void several_runs_check(const perf_input_list *inputs, struct model *model)
{
	struct runs_seen seen = { 0 };

	for (size_t i = 0; inputs->n > 1 && i < inputs->n && !model->several_runs; i++)
		model->several_runs = is_of_other_run(&seen, inputs->at[i]);
	map_free_all(&seen.ranks);
	map_free(&seen.jobs);
}
