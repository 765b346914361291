// SPDX-License-Identifier: MIT
#include "record/mark/openmp/taskwaits.h"

#include <errno.h>
#include <stdlib.h>

#define FIRST_CAPACITY 16

static __thread struct taskwaits {
	uint64_t *numbers;
	size_t depth, capacity; /* the depth is the greater one if memory ran out */
} waits;

static void grow(void)
{
	int saved_errno = errno;
	size_t capacity = 2 * waits.capacity ?: FIRST_CAPACITY;
	uint64_t *numbers = realloc(waits.numbers, capacity * sizeof(*numbers));

	if (numbers) {
		waits.numbers = numbers;
		waits.capacity = capacity;
	}
	errno = saved_errno;
}

void taskwaits_push(uint64_t number)
{
	if (waits.depth == waits.capacity)
		grow();
	if (waits.depth < waits.capacity)
		waits.numbers[waits.depth] = number;
	waits.depth++;
}

uint64_t taskwaits_innermost(void)
{
	return waits.depth && waits.depth <= waits.capacity ? waits.numbers[waits.depth - 1] : 0;
}

uint64_t taskwaits_pop(void)
{
	uint64_t number = taskwaits_innermost();

	if (waits.depth)
		waits.depth--;
	return number;
}

void taskwaits_clear(void)
{
	free(waits.numbers);
	waits = (struct taskwaits){ 0 };
}
