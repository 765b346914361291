#pragma once

#include "lib/base.h"

/*
 * The name of a system call on a machine as uname calls it, for a 32-bit program if @narrow.
 * It is "syscall N" where either is unknown.
 */
const char *syscall_name(const char *machine, bool narrow, s32 number);
