// SPDX-License-Identifier: MIT
#include "record/mark/gomp/libgomp.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/mark/gomp/imports.h"

#define NAME "libgomp.so.1"
#define CACHE "/etc/ld.so.cache"
#define CACHE_MAGIC "glibc-ld.so.cache1.1"

/* The layout of the loader's cache. Offsets count from the magic. */
struct cache {
	char magic[sizeof(CACHE_MAGIC) - 1];
	uint32_t count, unused[6];
	struct {
		uint32_t flags, name, path, unused[3];
	} libraries[];
};

/* Both the switch and a link to libomp may lie on the search path under libgomp's name. */
static void *open_if_genuine(const char *path)
{
	void *library = dlopen(path, RTLD_LAZY);

	if (!library || !dlsym(library, "__kmpc_fork_call"))
		return library;
	dlclose(library);
	return NULL;
}

static void *open_in(const char *folder)
{
	char *path;

	if (asprintf(&path, "%s/" NAME, folder) < 0)
		return NULL;

	void *library = open_if_genuine(path);

	free(path);
	return library;
}

static void *open_listed(const char *file, size_t size)
{
	/* Before glibc 2.32, an older format comes first. */
	const char *start = memmem(file, size, CACHE_MAGIC, strlen(CACHE_MAGIC));
	const struct cache *cache = (const void *)start;
	size_t room = start ? size - (start - file) : 0;
	void *library = NULL;

	if (room < sizeof(*cache) ||
	    cache->count > (room - sizeof(*cache)) / sizeof(*cache->libraries))
		return NULL;
	for (uint32_t i = 0; i < cache->count && !library; i++) {
		size_t name = cache->libraries[i].name, path = cache->libraries[i].path;

		if (name + sizeof(NAME) <= room && memcmp(start + name, NAME, sizeof(NAME)) == 0 &&
		    path < room && memchr(start + path, 0, room - path))
			library = open_if_genuine(start + path);
	}
	return library;
}

static void *open_cached(void)
{
	int fd = open(CACHE, O_RDONLY | O_CLOEXEC);
	void *file = MAP_FAILED, *library;
	struct stat st;

	if (fd < 0)
		return NULL;
	if (fstat(fd, &st) == 0)
		file = mmap(NULL, st.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (file == MAP_FAILED)
		return NULL;
	library = open_listed(file, st.st_size);
	munmap(file, st.st_size);
	return library;
}

/* The folders that the loader searches for the libraries of @file, or of the program if NULL. */
static Dl_serinfo *search_path_of(const char *file)
{
	void *handle = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
	Dl_serinfo size, *path = NULL;

	if (!handle)
		return NULL;
	if (dlinfo(handle, RTLD_DI_SERINFOSIZE, &size) == 0)
		path = malloc(size.dls_size);
	if (path) {
		path->dls_size = size.dls_size;
		path->dls_cnt = size.dls_cnt;
		if (dlinfo(handle, RTLD_DI_SERINFO, path))
			path->dls_cnt = 0;
	}
	dlclose(handle);
	return path;
}

/*
 * The loader tries its cache before the system's folders, which end the search path. glibc does not
 * say which those are, but they are /lib and /usr/lib, or their kin for an architecture.
 */
static unsigned count_own_folders(const Dl_serinfo *path)
{
	const Dl_serpath *folders = path->dls_serpath;
	unsigned count = path->dls_cnt;

	while (count >= 2 && strncmp(folders[count - 1].dls_name, "/usr/lib", 8) == 0 &&
	       strcmp(folders[count - 1].dls_name + strlen("/usr"), folders[count - 2].dls_name) ==
		       0)
		count -= 2;
	return count;
}

void *libgomp_open(void)
{
	const char *user = imports_first_user();
	Dl_serinfo *path = search_path_of(user && *user ? user : NULL);
	const Dl_serpath *folders = path ? path->dls_serpath : NULL;
	unsigned all = path ? path->dls_cnt : 0, own = path ? count_own_folders(path) : 0;
	void *library = NULL;

	for (unsigned i = 0; i < own && !library; i++)
		library = open_in(folders[i].dls_name);
	library = library ?: open_cached();
	for (unsigned i = own; i < all && !library; i++)
		library = open_in(folders[i].dls_name);
	free(path);
	return library;
}
