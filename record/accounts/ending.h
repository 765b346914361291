/* How a process of the program ended. */
#pragma once

#include "record/files/output.h"

/* @status is as from waitpid(), and @rank is -1 outside a parallel job. */
void ending_store(struct output *output, s32 pid, s32 rank, int status);
