// SPDX-License-Identifier: MIT
#include "record/mark/mpi/barriers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "record/mark/mpi/library.h"
#include "record/mark/private.h"

/* The first absorbs the ranks' lag, and one of the rest is likely to be undisturbed. */
#define BARRIERS 8
#define PATIENCE_S 10
#define STATUS_WORDS 16 /* more than any MPI's status has */

static int (*barrier)(word communicator);

/*
 * No rank leaves a barrier before all have entered it, which bounds the offsets between their
 * clocks. The times are written only after the last barrier, so as not to delay any.
 */
static void time_barriers(void)
{
	static uint64_t serial;
	uint64_t times[BARRIERS + 1] = { clock_ns(CLOCK_MONOTONIC_RAW) };
	int held = 0;

	while (barrier && held < BARRIERS && barrier(world.handle) == 0)
		times[++held] = clock_ns(CLOCK_MONOTONIC_RAW);
	for (int i = 0; i < held; i++)
		ptmark_private_define_as(
			++serial, DEFINE_BARRIER,
			(uint64_t[]){ world.rank, times[i], times[i + 1], world.size });
}

static int time_at_end(void)
{
	time_barriers();
	return 0;
}

static int copy_nothing(word communicator, int key, void *state, void *in, void *out,
			int *is_copied)
{
	(void)communicator, (void)key, (void)state, (void)in, (void)out;
	*is_copied = 0;
	return 0;
}

/*
 * MPI_Finalize first deletes the attributes of MPI_COMM_SELF, the latest first, and the program's
 * may still communicate. So the last barriers come with an attribute that is older than those.
 */
static void ask_for_last_barriers(void)
{
	int (*make_key)(void *, void *, int *, void *) = library_find("PMPI_Comm_create_keyval");
	int (*set)(word, int, void *) = library_find("PMPI_Comm_set_attr");
	int key;

	if (make_key && set && make_key(copy_nothing, time_at_end, &key, NULL) == 0)
		set(world.self, key, NULL);
}

/* No blocking collective of a rank without this library can be mistaken for this barrier. */
static void wait_for_all_ranks(void)
{
	int (*begin)(word, word *) = library_find("PMPI_Ibarrier");
	int (*test)(word *, int *, word *) = library_find("PMPI_Test");
	uint64_t due = clock_ns(CLOCK_MONOTONIC) + PATIENCE_S * 1000000000ULL;
	word request = 0, status[STATUS_WORDS];
	int is_done = 0;

	if (!begin || !test || begin(world.handle, &request))
		return;
	while (test(&request, &is_done, status) == 0 && !is_done) {
		if (clock_ns(CLOCK_MONOTONIC) < due)
			continue;
		due = UINT64_MAX;
		fprintf(stderr,
			"pt-record: rank %d has waited %d s in MPI_Init for the barriers that align the nodes' clocks\n"
			"  Give --mpi to all ranks, or set " BARRIERS_VARIABLE
			"=0 for those that have it.\n",
			world.rank, PATIENCE_S);
	}
}

/* All ranks must decide alike, so it does not matter whether this one is being recorded. */
static bool are_wanted(void)
{
	const char *allowed = getenv(BARRIERS_VARIABLE), *local = getenv(LOCAL_RANKS_VARIABLE);

	return world.size && world.self && allowed && strcmp(allowed, "1") == 0 &&
	       !(local && strtol(local, NULL, 10) == world.size);
}

void barriers_start(void)
{
	if (!are_wanted())
		return;
	wait_for_all_ranks();
	barrier = library_find("PMPI_Barrier");
	time_barriers();
	ask_for_last_barriers();
}
