/* SPDX-License-Identifier: MIT */
/* For the libraries that are built and installed with libptmark. It may change in any release. */
#pragma once

#include "lib/formats/marks.h"

/* The page that is shared with the recorder, or NULL if there is no recorder. */
struct marks_control *ptmark_private_control(void);

/* Writes a mark that carries two more words. */
void ptmark_private_mark(enum mark_op op, uint64_t id, uint64_t first, uint64_t second);

/* Begins a waiting region for a call of MPI at a @site. Returns the time, by the marks' clock. */
uint64_t ptmark_private_begin_call(uint64_t name, uint64_t site);
/* Writes a head and its further words with that time, unless the beginning was not recorded. */
void ptmark_private_mark_in_call(const uint64_t *words);

/* Ends a call's region, so that it can be opened again. Returns the time. */
uint64_t ptmark_private_end_for_now(void);
/* Whether that end may be the thread's latest mark. It is quick, and may err on the side of yes. */
_Bool ptmark_private_may_reopen(void);
/* Takes that end back. Returns false if the thread has made another mark since. */
_Bool ptmark_private_reopen(void);

/* The time by the marks' clock. There must be a recorder. */
uint64_t ptmark_private_time(void);

/* Writes a definition with a text and two numbers, and returns its id. */
uint64_t ptmark_private_define(enum definition_kind kind, const char *text, uint64_t first,
			       uint64_t second);

/* Writes a definition of four numbers, under an id of the caller's choice. */
void ptmark_private_define_as(uint64_t id, enum definition_kind kind, const uint64_t *numbers);
