/*
 * Preloaded into perf, so that it reads a list of pt-record's in place of the online CPUs. perf
 * reads that list by fopen(), and its later versions by open().
 */
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/perf/confine.h"

#define ONLINE_PATH_END "/devices/system/cpu/online"
#define EXPORTED __attribute__((visibility("default")))

/* A descriptor that reads as pt-record's list, or -1 if @path is any other file. */
static int open_list(const char *path)
{
	const char *end = strstr(path, ONLINE_PATH_END), *cpus = getenv(ONLINE_VARIABLE);

	if (!cpus || !end || end[strlen(ONLINE_PATH_END)])
		return -1;

	int fd = memfd_create("online", MFD_CLOEXEC);

	dprintf(fd, "%s\n", cpus);
	lseek(fd, 0, SEEK_SET);
	return fd;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
EXPORTED FILE *fopen64(const char *path, const char *mode)
{
	FILE *(*next)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen64");
	int fd = open_list(path);

	return fd < 0 ? next(path, mode) : fdopen(fd, mode);
}

EXPORTED int open64(const char *path, int flags, ...)
{
	int fd = open_list(path);
	va_list rest;

	va_start(rest, flags);

	mode_t mode = flags & (O_CREAT | O_TMPFILE) ? va_arg(rest, mode_t) : 0;

	va_end(rest);
	return fd < 0 ? openat(AT_FDCWD, path, flags, mode) : fd;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
