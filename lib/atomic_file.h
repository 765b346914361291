/*
 * Output that appears whole or not at all. A draft is written under no name, or a hidden one where
 * the file system needs it, and all drafts take their real names together.
 */
#pragma once

#include "lib/mem.h"

/* Returns a descriptor that stays the drafts' own, or -1 after reporting why not. */
int atomic_file_open(const char *path);
/* The same for a file in a folder that is made, if need be, along with it. */
int atomic_file_open_in(const char *folder, const char *name);
/* Writes @text to a draft, unless that failed to open, and frees it. */
int atomic_file_fill(int fd, const char *path, buffer *text);
/* Reports errno as a failure to write @path, and returns -1. */
int atomic_file_failed(const char *path);

int atomic_files_publish(void);
/* Does nothing after atomic_files_publish(). */
void atomic_files_discard(void);
/* The same for a signal handler that ends the process. */
void atomic_files_abandon(void);
