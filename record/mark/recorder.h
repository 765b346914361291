/* SPDX-License-Identifier: MIT */
/*
 * The recorder as a marked program sees it: a control page, a file to map, and the namespaces that
 * lie between the two. No descriptor is kept, since programs close and reuse them. System calls are
 * made raw, so that none cancels a thread.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "lib/formats/marks.h"

/* The page that is shared with the recorder, or NULL if there is no recorder. */
extern struct marks_control *control;
extern char recorder_folder[];

/* By how much this process's monotonic clocks are ahead of the kernel's own. */
extern uint64_t clock_offset;

/* Finds the recorder, if there is one, and sets @control. */
void recorder_connect(void);
/* Call it in the child of a fork, which may be in other namespaces. */
void recorder_after_fork(void);

/* Space is written in such pieces. Larger ones need large folios, which can be slow to get. */
#define RECORDER_PIECE (64UL * 1024)

/* Maps a part of the marks' file, and gives it disk space first. Returns NULL with errno set. */
void *recorder_map(uint64_t at, uint32_t size);

/* What stands for this process's PID namespace in its chunks; 0 if it is the recorder's. */
uint64_t recorder_namespace(void);
