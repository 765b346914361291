/* Wrappers around system calls, and a few conversions of text. */
#pragma once

#include <sys/types.h>
#include <time.h>

#include "lib/base.h"

static inline u64 clock_ns(clockid_t clock)
{
	struct timespec ts;

	clock_gettime(clock, &ts);
	return ts.tv_sec * NS_PER_S + ts.tv_nsec;
}

/* These return 0, or -1 with errno set. */
int write_all(int fd, const void *data, size_t size);
int pwrite_all(int fd, const void *data, size_t size, u64 offset);

/* The same for a file whose other bytes other hosts write meanwhile. */
int pwrite_shared(int fd, const void *data, size_t size, u64 offset);

#define OPEN_FOLDERS 8 /* at once, by nftw() */

/* Removes a file, or a folder with all that is in it. Links are not followed. */
void remove_all(const char *path);

/* All that can be read from @fd, without the white space at its end, or NULL. The caller frees. */
char *read_to_end(int fd);
/* The same for the file at a path. */
char *read_text(const char *format, ...) PRINTF(1, 2);
/* The number in the file at a path, or @otherwise. */
s64 read_number(int base, s64 otherwise, const char *format, ...) PRINTF(3, 4);

/* Parses the whole of @text as a decimal number from 0 to @max. */
bool parse_number(const char *text, u64 max, u64 *value);

/*
 * Finds a file of this installation, by its path from the folder above bin/. Returns its path,
 * which the caller frees, or NULL.
 */
char *installed_file(const char *path);
/* An amount as text, such as "12.3 MB" or "4.56 ms". */
struct amount {
	char text[32];
};
struct amount amount_bytes(u64 bytes);
struct amount amount_ns(u64 ns);

/* Whether both paths exist, and name one file. */
bool same_file(const char *a, const char *b);
