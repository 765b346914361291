/*
 * Output that appears whole or not at all. A file is written under no name, or under a hidden one
 * where the file system needs that. All files of the current context take their real names
 * together.
 */
#pragma once

#include "lib/mem.h"

struct atomic_files {
	struct atomic_file
		*_Atomic first; /* a list, since a signal handler may walk it at any time */
	u64 token; /* in hidden names. It is random, since other hosts may write to the folder */
	unsigned serial;
	/* If set, it is told how hidden names begin before they exist. */
	void (*guard)(const char *stem);
};

/* Returns a descriptor, which the caller must not close; or -1 after reporting why not. */
int atomic_file_open(const char *path);
/*
 * Writes a whole file in a folder that is made, if need be, when the file is published, and frees
 * @text. There may be any number of these, since only the first keep their descriptors.
 */
int atomic_file_save_in(const char *folder, const char *name, buffer *text);
/* A hidden name by which other processes can write to it, or NULL after reporting why not. */
const char *atomic_file_share(int fd);
/* Writes @text to @fd, and frees it. Returns -1 if that fails, or if @fd is -1. */
int atomic_file_fill(int fd, const char *path, buffer *text);
/* Reports errno as a failure to write @path, and returns -1. */
int atomic_file_failed(const char *path);

/* Gives every file its real name. Returns -1 after reporting an error. */
int atomic_files_publish(void);
/* Removes every file that has not been published. */
void atomic_files_discard(void);
/* The same, for a signal handler that ends the process. */
void atomic_files_abandon(void);
