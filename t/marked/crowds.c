/* More fibers or jobs than Paraver has rows, and processes that have the same pid. */
#include <ptmark.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/mark/private.h"

#define CROWD 70000
#define HEIRS 3

/* Each fiber's region stays open while @open later fibers begin theirs. */
static void fibers(long open)
{
	ptmark_id turns = ptmark_counter("turns", NULL, 0);
	uint64_t start = ptmark_now();

	for (long i = 0; i < CROWD + open; i++) {
		if (i < CROWD) {
			ptmark_fiber(i, NULL);
			PTMARK_BEGIN("work");
		}
		if (i >= open) {
			ptmark_fiber(i - open, NULL);
			PTMARK_END();
		}
	}
	for (int i = 0; i < 6; i++) {
		ptmark_fiber(CROWD + i % 2, NULL);
		ptmark_add(turns, i % 2 ? 10 : 1);
	}
	ptmark_thread();
	ptmark_job(ptmark_track("link"), 1, "send", start, ptmark_now());
}

/* The regions that are open at the pause become unknown, and so no longer hold their rows. */
static void paused(long open)
{
	for (long i = 0; i < CROWD; i++) {
		ptmark_fiber(i, NULL);
		if (i >= CROWD - open)
			PTMARK_BEGIN("forgotten");
	}
	ptmark_pause();
	ptmark_resume();
	for (long i = 0; i < 2 * open; i++) {
		ptmark_fiber(CROWD + i % open, NULL);
		if (i < open)
			PTMARK_BEGIN("work");
		else
			PTMARK_END();
	}
}

static void jobs(void)
{
	uint64_t start = ptmark_now();

	for (int i = 0; i < CROWD; i++)
		ptmark_job(ptmark_track("link"), i, "send", start, start + 1000);
}

/* Uses the same numbers and names as every other heir, and leaves a fiber inside a region. */
static void heir(void)
{
	ptmark_id track = ptmark_track("link");
	uint64_t start = ptmark_now();

	ptmark_add(ptmark_shared_counter("shared", NULL, 0), 1);
	ptmark_rank(0);
	ptmark_add(ptmark_counter("own", NULL, 0), 1);
	PTMARK_BEGIN("left open");
	ptmark_thread();
	ptmark_private_define(DEFINE_OPENMP, "made up", 0, 0);
	ptmark_private_mark(MARK_OPENMP, OPENMP_THREAD_BEGIN, 0, 0);
	usleep(1000);
	ptmark_job(track, 1, "send", start, start + 1000);
	ptmark_job(track, 2, "reply", start + 2000, start + 3000);
	ptmark_job_depends(2, 1);
}

/* For a PID namespace of the test's own, in which it may choose the next pid. */
static int heirs(void)
{
	for (int i = 0; i < HEIRS; i++) {
		FILE *last = fopen("/proc/sys/kernel/ns_last_pid", "w");

		if (!last)
			return 1;
		fputs("499", last);
		if (fclose(last))
			return 1;
		if (!fork()) {
			heir();
			_exit(0);
		}
		wait(NULL);
	}
	return 0;
}

int main(int argc, char **argv)
{
	if (argc > 2 && strcmp(argv[1], "fibers") == 0)
		fibers(strtol(argv[2], NULL, 10));
	else if (argc > 2 && strcmp(argv[1], "paused") == 0)
		paused(strtol(argv[2], NULL, 10));
	else if (argc > 1 && strcmp(argv[1], "jobs") == 0)
		jobs();
	else if (argc > 1 && strcmp(argv[1], "heirs") == 0)
		return heirs();
	else
		heir();
	return 0;
}
