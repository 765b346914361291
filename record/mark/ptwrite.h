/* SPDX-License-Identifier: MIT */
/* The two PTWRITE instructions by whose addresses a reader knows marks from a program's own. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether they may run. If so, the recorder has been told where they are. */
bool ptwrite_prepare(void);

void ptwrite_head(uint64_t word);
void ptwrite_more(uint64_t word);
