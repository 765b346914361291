// SPDX-License-Identifier: MIT
#include "record/mark/mpi/library.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "record/mark/private.h"

#define MPICH_WORLD 0x44000000 /* also in Intel MPI, MVAPICH and Cray MPICH */
#define VERSION_SIZE 8192 /* the longest version string that any MPI writes */
/* The first absorbs the ranks' lag, and one of the rest is likely to be undisturbed. */
#define BARRIERS 8

static word world;
static int rank, size;
static int (*barrier)(word communicator); /* NULL unless extra barriers are allowed */

static bool is_wrapper(const void *symbol)
{
	Dl_info its, own;

	return dladdr(symbol, &its) && dladdr(&world, &own) && its.dli_fbase == own.dli_fbase;
}

static void *find_in(const char *file, const char *name)
{
	void *object = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
	void *found = object ? dlsym(object, name) : NULL;

	if (object)
		dlclose(object);
	return is_wrapper(found) ? NULL : found;
}

void *library_find(const char *name)
{
	void *found = dlsym(RTLD_NEXT, name);

	/*
	 * An interpreter such as Python loads MPI in a private scope, which RTLD_NEXT does not
	 * search.
	 */
	for (const struct link_map *object = _r_debug.r_map; object && !found;
	     object = object->l_next)
		found = find_in(object->l_name, name);
	return found;
}

static bool is_like_mpich(void)
{
	int (*get_version)(char *, int *) = library_find("PMPI_Get_library_version");
	static char version[VERSION_SIZE];
	Dl_info library;
	int length;

	/* An MPICH that is built for the standard ABI has other handles. */
	if (!get_version || (dladdr(get_version, &library) && strstr(library.dli_fname, "mpi_abi")))
		return false;
	get_version(version, &length);
	return strstr(version, "MPICH") || strstr(version, "MVAPICH") || strstr(version, "Intel");
}

/*
 * MPI_COMM_WORLD, or 0 in an unknown MPI. The program may hold its own copy of Open MPI's variable,
 * so it is searched first.
 */
static word find_world(void)
{
	const char *name = "ompi_mpi_comm_world";
	void *open_mpi = dlsym(RTLD_DEFAULT, name) ?: library_find(name);

	if (open_mpi)
		return (word)open_mpi;
	return is_like_mpich() ? MPICH_WORLD : 0;
}

static uint64_t raw_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/*
 * No rank leaves a barrier before all have entered it, which bounds the offsets between their
 * clocks. The times are written only after the last barrier, so as not to delay any.
 */
static void time_barriers(void)
{
	static uint64_t serial;
	uint64_t times[BARRIERS + 1] = { raw_time() };
	int held = 0;

	while (barrier && held < BARRIERS && barrier(world) == 0)
		times[++held] = raw_time();
	for (int i = 0; i < held; i++)
		ptmark_private_define_as(++serial, DEFINE_BARRIER,
					 (uint64_t[]){ rank, times[i], times[i + 1], size });
}

void library_after_init(void)
{
	int (*get_rank)(word, int *) = library_find("PMPI_Comm_rank");
	int (*get_size)(word, int *) = library_find("PMPI_Comm_size");
	int (*is_started)(int *) = library_find("PMPI_Initialized");
	const char *allowed = getenv(BARRIERS_VARIABLE);
	int started = 0;

	if (!get_rank || !get_size || !is_started || is_started(&started) || !started)
		return;
	world = find_world();
	if (!world || get_rank(world, &rank) || get_size(world, &size))
		return;
	ptmark_private_define(DEFINE_RANK, NULL, rank, getpid());

	/* All ranks must decide alike, so it does not matter whether this one is being recorded. */
	if (allowed && strcmp(allowed, "1") == 0)
		barrier = library_find("PMPI_Barrier");
	time_barriers();
}

void library_before_finalize(void)
{
	time_barriers();
	barrier = NULL;
}
