/* SPDX-License-Identifier: MIT */
/*
 * The two PTWRITE instructions that carry marks. pt-report tells marks from a program's own
 * PTWRITEs by these instructions' addresses.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returns whether marks go by PTWRITE. If so, the two addresses have been written for pt-report. */
bool ptwrite_prepare(void);

/* ptwrite_head() writes a mark's first word, and ptwrite_more() each further word. */
void ptwrite_head(uint64_t word);
void ptwrite_more(uint64_t word);
