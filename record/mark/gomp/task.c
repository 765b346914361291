// SPDX-License-Identifier: MIT
#include "record/mark/gomp/task.h"

#include <alloca.h>
#include <stddef.h>
#include <stdint.h>

struct undeferred {
	void (*run)(void *);
	void (*copy)(void *, void *);
	void *data;
	size_t size, alignment;
};

task_function *libomp_task;

/* As in libgomp, the copy is on the stack, and is made once the task's dependences are met. */
static void copy_and_run(void *context)
{
	const struct undeferred *task = context;
	char *copy = alloca(task->size + task->alignment);

	copy += -(uintptr_t)copy & (task->alignment - 1);
	task->copy(copy, task->data);
	task->run(copy);
}

void task_with_copy(void (*run)(void *), void *data, void (*copy)(void *, void *), long size,
		    long alignment, bool deferrable, unsigned flags, void **dependences,
		    int priority, void *event)
{
	struct undeferred task = { run, copy, data, size, alignment };

	libomp_task(copy_and_run, &task, NULL, sizeof(task), _Alignof(struct undeferred),
		    deferrable, flags, dependences, priority, event);
}
