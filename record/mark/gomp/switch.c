// SPDX-License-Identifier: MIT
/*
 * The switch is loaded as libgomp.so.1. It passes all of a process's calls to libomp, or to GCC's
 * libgomp if the process has code that would not run as it should on libomp.
 *
 * An LD_AUDIT library could choose too, but it would be in every process, and glibc then refuses to
 * start programs whose libraries have much static TLS, such as LeakSanitizer.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/mark/gomp/entries.h"
#include "record/mark/gomp/imports.h"
#include "record/mark/gomp/libgomp.h"
#include "record/mark/gomp/notes.h"
#include "record/mark/gomp/task.h"

#define LIBOMP "gomp/libgomp.so.1" /* from the switch's folder, as the Makefile links it */
#define EXIT_NO_SYMBOL 127 /* as the loader's */

/* libomp 14 has these functions, but they do not do all that gcc's code asks of them. */
static const char *const flawed[] = {
	/* They abort when asked for memory, as by scan and lastprivate(conditional:). */
	"GOMP_loop_start",
	"GOMP_loop_ordered_start",
	"GOMP_loop_doacross_start",
	"GOMP_loop_ull_start",
	"GOMP_loop_ull_ordered_start",
	"GOMP_loop_ull_doacross_start",
	"GOMP_sections2_start",
	/* It gives all teams together no more threads than there are CPUs. */
	"GOMP_teams_reg",
	/* It does not run the region. */
	"GOMP_target",
};

/*
 * No lock guards these. A thread that held one would wait for the loader's lock, which a library's
 * constructor holds while it calls the runtime. So threads may race, and they store equal values.
 */
static void *libomp, *chosen;

#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
#define STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELEASE)

/*
 * libomp has most of the standard's C functions under a version of its own. But its events differ
 * from those of gcc's detach, and its Fortran functions take their arguments in another way.
 */
static void *find_in_any_version(void *library, const char *name)
{
	if (strncmp(name, "omp_", strlen("omp_")) != 0 || name[strlen(name) - 1] == '_' ||
	    strcmp(name, "omp_fulfill_event") == 0)
		return NULL;
	return dlsym(library, name);
}

/* $ORIGIN would not do, since it is a sanitizer's folder if the sanitizer wraps dlopen(). */
static void *open_libomp(void)
{
	Dl_info self;
	const char *slash = dladdr(entries, &self) ? strrchr(self.dli_fname, '/') : NULL;
	char *path;

	if (!slash ||
	    asprintf(&path, "%.*s/" LIBOMP, (int)(slash - self.dli_fname), self.dli_fname) < 0)
		return NULL;

	void *library = dlopen(path, RTLD_LAZY);

	free(path);
	return library;
}

static void look_into_libomp(void)
{
	void *library = LOAD(libomp) ? NULL : open_libomp();

	if (!library)
		return;
	for (struct entry *entry = entries; entry < entries_end; entry++) {
		void *function = dlvsym(library, entry->name, entry->version);

		if (function && strcmp(entry->name, "GOMP_task") == 0) {
			STORE(libomp_task, (task_function *)function);
			function = task_on_libomp;
		}
		STORE(entry->in_libomp, function);
		STORE(entry->last_resort, function ?: find_in_any_version(library, entry->name));
	}
	STORE(libomp, library);
}

static bool is_flawed(const char *symbol)
{
	for (size_t i = 0; i < sizeof(flawed) / sizeof(*flawed); i++)
		if (strcmp(symbol, flawed[i]) == 0)
			return true;
	return false;
}

static bool needs_libgomp(const char *symbol)
{
	bool exported = false;

	for (const struct entry *entry = entries; entry < entries_end; entry++) {
		if (strcmp(symbol, entry->name) != 0)
			continue;
		if (LOAD(entry->in_libomp))
			return is_flawed(symbol);
		exported = true;
	}
	return exported;
}

/* Returns the process's runtime, which is @wanted unless another thread was first. */
static void *choose(void *wanted)
{
	void *runtime = NULL;

	if (__atomic_compare_exchange_n(&chosen, &runtime, wanted, false, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		runtime = wanted;

	/* All are bound at once, so that no worker ever needs the loader's lock. */
	for (struct entry *entry = entries; runtime && entry < entries_end; entry++) {
		void *target = runtime == LOAD(libomp)
				       ? LOAD(entry->in_libomp)
				       : dlvsym(runtime, entry->name, entry->version);

		/* The flawed functions go on through entry_bind(), which notes their use. */
		if (target && (runtime != LOAD(libomp) || !is_flawed(entry->name)))
			STORE(entry->target, target);
	}
	return runtime;
}

static void keep_libgomp_for(struct import need)
{
	void *libgomp = need.symbol ? libgomp_open() : NULL;

	if (libgomp && choose(libgomp) == libgomp)
		note_leave(NOTE_KEPT_LIBGOMP, need.library, need.symbol);
}

/*
 * libgomp is loaded at once if it is needed, as it reads the environment and binds the thread when
 * it starts. libomp is chosen only at the first call, since more libraries may come before that.
 */
__attribute__((constructor)) static void start(void)
{
	int saved_errno = errno;

	look_into_libomp();
	if (!LOAD(chosen))
		keep_libgomp_for(imports_find(needs_libgomp));
	dlerror();
	errno = saved_errno;
}

void *entry_bind(struct entry *entry)
{
	int saved_errno = errno;
	void *runtime = LOAD(chosen), *target;

	if (!runtime) {
		look_into_libomp();

		struct import need = imports_find(needs_libgomp);

		/* A function that was found by dlsym() is no import. */
		if (!need.symbol && needs_libgomp(entry->name))
			need = (struct import){ entry->name, "" };
		keep_libgomp_for(need);
		runtime = choose(LOAD(libomp));
	}
	if (runtime != LOAD(libomp)) {
		target = dlvsym(runtime, entry->name, entry->version);
	} else {
		target = LOAD(entry->last_resort);
		if (needs_libgomp(entry->name))
			note_leave(NOTE_TOO_LATE, "", entry->name);
	}
	if (!target) {
		dprintf(STDERR_FILENO,
			"%s: the OpenMP runtime has no %s\n  Record without --openmp, or build with clang.\n",
			program_invocation_short_name, entry->name);
		_exit(EXIT_NO_SYMBOL);
	}
	STORE(entry->target, target);
	dlerror();
	errno = saved_errno;
	return target;
}
