// SPDX-License-Identifier: MIT
#include "record/mark/mpi/abi/handles.h"

#include "record/mark/mpi/abi/abi.h"

#define FIRST_SIZE 64

static struct held **bucket_of(const struct handles *table, uintptr_t handle)
{
	return &table->buckets[(handle * 0x9e3779b97f4a7c15ULL >> 32) & (table->size - 1)];
}

static void push(struct held **list, struct held *held)
{
	held->next = *list;
	*list = held;
}

/* Each bucket keeps the latest first. */
static void grow(struct handles *table)
{
	struct handles larger = { NULL, table->count, table->size ? 2 * table->size : FIRST_SIZE };

	larger.buckets = calloc(larger.size, sizeof(*larger.buckets));
	if (!larger.buckets)
		return;
	for (size_t i = 0; i < table->size; i++) {
		struct held *oldest_first = NULL, *next;

		for (struct held *held = table->buckets[i]; held; held = next) {
			next = held->next;
			push(&oldest_first, held);
		}
		for (struct held *held = oldest_first; held; held = next) {
			next = held->next;
			push(bucket_of(&larger, held->handle), held);
		}
	}
	free(table->buckets);
	*table = larger;
}

int handles_add(struct handles *table, struct held *held, uintptr_t handle)
{
	if (table->count >= table->size)
		grow(table);
	if (!table->size)
		return 0;
	held->handle = handle;
	held->serial = take_serial();
	push(bucket_of(table, handle), held);
	table->count++;
	return 1;
}

void *handles_find(const struct handles *table, uintptr_t handle, uint64_t then)
{
	struct held *held = table->size ? *bucket_of(table, handle) : NULL;

	while (held && (held->handle != handle || held->serial > then))
		held = held->next;
	return held;
}

void handles_remove(struct handles *table, struct held *held)
{
	struct held **link = bucket_of(table, held->handle);

	while (*link != held)
		link = &(*link)->next;
	*link = held->next;
	table->count--;
}
