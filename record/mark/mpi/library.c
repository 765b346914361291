// SPDX-License-Identifier: MIT
#include "record/mark/mpi/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/formats/mpi_steps.h"
#include "record/mark/private.h"

#define MPICH_WORLD 0x44000000 /* also in Intel MPI, MVAPICH and Cray MPICH */
#define MPICH_SELF 0x44000001
#define OPEN_MPI_FILE "libmpi.so.40" /* of Open MPI 3 to 5, which have one ABI */
#define VERSION_SIZE 8192 /* the longest version string that any MPI writes */

struct world world;

static void *readers;

static const char *file_of(const void *symbol)
{
	Dl_info info;

	return symbol && dladdr(symbol, &info) ? info.dli_fname : "";
}

static void *find_in(const char *file, const char *name)
{
	void *object = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
	void *found = object ? dlsym(object, name) : NULL;

	if (object)
		dlclose(object);
	return strcmp(file_of(found), file_of(&world)) == 0 ? NULL : found;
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

void library_note(unsigned what)
{
	struct marks_control *control = ptmark_private_control();

	if (control)
		__atomic_fetch_or(&control->mpi_started, what, __ATOMIC_RELAXED);
}

static bool is_like_mpich(void)
{
	int (*get_version)(char *, int *) = library_find("PMPI_Get_library_version");
	static char version[VERSION_SIZE];
	int length;

	/* An MPICH that is built for the standard ABI has other handles. */
	if (!get_version || strstr(file_of(get_version), "mpi_abi"))
		return false;
	get_version(version, &length);
	return strstr(version, "MPICH") || strstr(version, "MVAPICH") || strstr(version, "Intel");
}

/*
 * A communicator's handle, or 0 in an unknown MPI. The program may hold its own copy of Open MPI's
 * variable, so it is searched first.
 */
static word find_handle(const char *in_open_mpi, word in_mpich)
{
	void *open_mpi = dlsym(RTLD_DEFAULT, in_open_mpi) ?: library_find(in_open_mpi);

	if (open_mpi)
		return (word)open_mpi;
	return is_like_mpich() ? in_mpich : 0;
}

/* The path of the library for this MPI, or NULL. Ours lie beside this one. */
static const char *find_readers(const char *mpi_file, char path[PATH_MAX])
{
	const char *own = file_of(&world), *abi = world.handle == MPICH_WORLD ? "mpich" : "openmpi";

	if (getenv(MPI_LIBRARY_VARIABLE))
		return getenv(MPI_LIBRARY_VARIABLE);
	if (!world.handle || (world.handle != MPICH_WORLD && !strstr(mpi_file, OPEN_MPI_FILE)))
		return NULL;
	snprintf(path, PATH_MAX, "%.*s-%s.so", (int)(strlen(own) - strlen(".so")), own, abi);
	return path;
}

/* The library finds MPI in the global scope, where an interpreter may not have put it. */
static void load_readers(const char *mpi_file)
{
	char room[PATH_MAX];
	const char *path = find_readers(mpi_file, room);

	if (!path || !dlopen(mpi_file, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL))
		return;

	void *library = dlopen(path, RTLD_NOW);
	word (*start)(word, void *) = library ? dlsym(library, "ptmpi_start") : NULL;
	word handle = start ? start(world.handle, library_find("PMPI_Comm_rank")) : 0;

	if (handle) {
		world.handle = handle;
		readers = library;
	}
}

bool library_start(void)
{
	int (*get_rank)(word, int *) = library_find("PMPI_Comm_rank");
	int (*get_size)(word, int *) = library_find("PMPI_Comm_size");
	int (*is_started)(int *) = library_find("PMPI_Initialized");
	static int started;

	if (started || !get_rank || !get_size || !is_started || is_started(&started) || !started)
		return false;
	world.handle = find_handle("ompi_mpi_comm_world", MPICH_WORLD);
	world.self = find_handle("ompi_mpi_comm_self", MPICH_SELF);
	load_readers(file_of(get_rank));
	if (!readers)
		library_note(MPI_NOT_KNOWN);
	if (world.handle && !get_rank(world.handle, &world.rank) &&
	    !get_size(world.handle, &world.size))
		ptmark_private_define(DEFINE_RANK, NULL, world.rank, getpid());
	return true;
}

bool library_has_readers(void)
{
	return readers;
}

void *library_reader(const char *name)
{
	char symbol[64];

	snprintf(symbol, sizeof(symbol), "ptmpi_%s", name + strlen("MPI_"));
	return readers ? dlsym(readers, symbol) : NULL;
}
