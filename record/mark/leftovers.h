/* SPDX-License-Identifier: MIT */
/*
 * What the static library leaves mapped when a plugin that holds it is unloaded. Its destructor
 * cannot unmap anything, since it also runs at exit, while other threads go on marking. So the next
 * copy of the library to be loaded clears up.
 */
#pragma once

#include <sys/types.h>

#include "lib/formats/marks.h"

/* The words at the end of a chunk that say which copy of the library has mapped it. */
#define SIGNATURE_WORDS 2

/* Signs a new chunk, whose room leaves those words free. */
void leftovers_sign(struct marks_chunk *chunk);

/*
 * Unmaps the chunks of the copies that are gone. The files are known by their inodes. Returns the
 * control page to use: an earlier copy's, or else @own.
 */
struct marks_control *leftovers_clear(struct marks_control *own, ino_t control_inode,
				      ino_t marks_inode);
