/* SPDX-License-Identifier: MIT */
/*
 * How a process tells pt-record that its code cannot run on libomp. A note is a symbolic link in
 * the folder of marks, whose name begins with a prefix below and whose target is the text to show.
 * A link is made in one step, under any limit on files, and equal notes share one name.
 */
#pragma once

#define NOTE_KEPT_LIBGOMP "openmp-kept-"
#define NOTE_TOO_LATE "openmp-late-" /* the process was already running on libomp */

/* Notes that the program, or its @library unless that is "", uses @symbol. */
void note_leave(const char *prefix, const char *library, const char *symbol);
