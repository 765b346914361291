/* Where each version of Nanos6 puts its streams. The user may name any folder on the way there. */
#pragma once

#include "lib/mem.h"

/* The trace of one process. */
struct rank_folders {
	const char *name; /* interned, for messages */
	char *user; /* has the runtime's streams */
	char *kernel; /* has the kernel's streams; may be NULL */
};

typedef VEC(struct rank_folders) rank_folders_list;

/* Adds the ranks in or under @path to @found. The caller frees each with rank_folders_free(). */
void nanos6_find_ranks(const char *path, rank_folders_list *found);
void rank_folders_free(struct rank_folders *folders);

/* Whether any rank is found at @path. */
bool nanos6_recognises(const char *path);
