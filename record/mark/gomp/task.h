/* SPDX-License-Identifier: MIT */
/* Makes the copy of an undeferred task's firstprivate variables, which libomp 14 leaves out. */
#pragma once

#include <stdbool.h>

/* The type of GOMP_task(). */
typedef void task_function(void (*run)(void *), void *data, void (*copy)(void *, void *), long size,
			   long alignment, bool deferrable, unsigned flags, void **dependences,
			   int priority, void *event);

/* libomp's own GOMP_task(). Set it before any task is created. */
extern task_function *libomp_task;

/* In entries.S. It jumps to task_with_copy() if the task needs that, and else to libomp. */
task_function task_on_libomp;
task_function task_with_copy;
