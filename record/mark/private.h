/* SPDX-License-Identifier: MIT */
/* For the libraries that are built and installed with libptmark. It may change in any release. */
#pragma once

#include "lib/formats/marks.h"

/* The page that is shared with the recorder, or NULL if there is no recorder. */
struct marks_control *ptmark_private_control(void);

/* Writes a mark that carries two more words. */
void ptmark_private_mark(enum mark_op op, uint64_t id, uint64_t first, uint64_t second);

/* Writes a definition with a text and two numbers, and returns its id. */
uint64_t ptmark_private_define(enum definition_kind kind, const char *text, uint64_t first,
			       uint64_t second);

/* Writes a definition of four numbers, under an id of the caller's choice. */
void ptmark_private_define_as(uint64_t id, enum definition_kind kind, const uint64_t *numbers);
