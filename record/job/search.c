#include "record/job/search.h"

#include "lib/sys.h"
#include "record/job/job.h"
#include "record/process/family.h"

/* Looking disturbs the program, so the pauses between looks grow. */
#define LAUNCHER_PAUSE_NS (5 * NS_PER_MS)
#define OTHER_PAUSE_NS (NS_PER_S / 2)
#define PAUSE_DIVISOR 8 /* a pause is at least an eighth of the time so far */

static bool is_launcher(const char *command)
{
	static const char *const starts[] = { "mpirun", "mpiexec", "orterun", "prterun" };

	for (size_t i = 0; i < COUNT(starts); i++)
		if (skip_prefix(base_name(command), starts[i]))
			return true;
	return false;
}

void job_search_begin(struct job_search *search, pid_t program, const char *command)
{
	search->root = program;
	search->began = clock_ns(CLOCK_MONOTONIC);
	search->min_pause = is_launcher(command) ? LAUNCHER_PAUSE_NS : OTHER_PAUSE_NS;
	search->due = search->began + search->min_pause;
}

/* A process that is no rank is checked again next time, since it gets its variables at exec. */
static bool take_if_rank(struct job_search *search, struct output *output, pid_t pid)
{
	if (map_get(&search->found, pid))
		return true;

	s32 rank = job_rank_of(pid);

	if (rank < 0)
		return false;
	map_put(&search->found, pid, true);
	output_add_program(output, pid, rank);
	return true;
}

void job_search_step(struct job_search *search, struct output *output, u64 now)
{
	id_list pids = { 0 };

	if (now < search->due)
		return;
	search->due = now + MAX(search->min_pause, (now - search->began) / PAUSE_DIVISOR);
	vec_push(&pids, search->root);
	for (size_t i = 0; i < pids.n; i++)
		if (!take_if_rank(search, output, pids.at[i]))
			family_add_children(&pids, pids.at[i]);
	vec_free(&pids);
}

void job_search_free(struct job_search *search)
{
	map_free(&search->found);
}
