/*
 * The names of C-states. MWAIT and PT share one encoding, whose names depend on the CPU's model.
 * Only the recording host's cpuidle table ties them together; without it, nothing is guessed.
 */
#pragma once

#include "model/model.h"

#define CSTATE_AWAKE 15

/* By cpuidle's index. */
const char *cstate_of_index(const struct node *node, u32 index);
/* By MWAIT hint: the C-state in bits 7:4, the sub-state in 3:0. */
const char *cstate_of_hint(const struct node *node, u8 hint);
/* By the C-state alone, as PWRX has it. */
const char *cstate_of_core(const struct node *node, u8 cstate);
