// SPDX-License-Identifier: MIT
#include "record/mark/leftovers.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A signature is this variable's address and value. A copy is gone once the two no longer agree. */
static uint64_t identity;

void leftovers_sign(struct marks_chunk *chunk)
{
	chunk->words[chunk->room] = (uintptr_t)&identity;
	chunk->words[chunk->room + 1] = identity;
}

static void *pointer_to(uint64_t address)
{
	return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

/* Memory is read through /proc, since another thread may unmap it at any moment. */
static bool peek(int memory, void *to, size_t size, uint64_t address)
{
	return pread(memory, to, size, (off_t)address) == (ssize_t)size;
}

static bool is_left_over(int memory, const struct marks_chunk *chunk, uint64_t end)
{
	uint64_t signature[SIGNATURE_WORDS], value;

	if (chunk->type != MARKS_SIDE_TYPE || !(chunk->flags & CHUNK_SIGNED) ||
	    !peek(memory, signature, sizeof(signature), end - sizeof(signature)) || !signature[0])
		return false;
	return !peek(memory, &value, sizeof(value), signature[0]) || value != signature[1];
}

/* The kernel joins the mappings of chunks that are neighbours. */
static void clear_chunks(int memory, uint64_t from, uint64_t to)
{
	struct marks_chunk chunk;

	while (from < to && peek(memory, &chunk, sizeof(chunk), from) && chunk.size) {
		uint64_t end = from + offsetof(struct marks_chunk, pid) + chunk.size;

		if (end <= to && is_left_over(memory, &chunk, end))
			munmap(pointer_to(from), end - from);
		from = end;
	}
}

/* A line is like "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static bool maps_file(const char *line, ino_t inode, const char *ending)
{
	const char *path = strchr(line, '/'), *number = line;

	for (int field = 0; number && field < 4; field++)
		number = strchr(number + 1, ' ');
	return number && path && strtoull(number, NULL, 10) == inode &&
	       strcmp(strrchr(path, '/'), ending) == 0;
}

static uint64_t *unloaded_slot(struct marks_control *page)
{
	return &page->unloaded_in[getpid() % MARKS_UNLOADED_SLOTS];
}

static struct marks_control *clear_all(struct marks_control *own, ino_t control_inode,
				       ino_t marks_inode)
{
	struct marks_control *earlier = own;
	int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
	FILE *maps = fopen("/proc/self/maps", "re");
	char *line = NULL, *rest;
	size_t room = 0;

	while (maps && getline(&line, &room, maps) > 0) {
		uint64_t from = strtoull(line, &rest, 16), to = strtoull(rest + 1, NULL, 16);

		if (maps_file(line, marks_inode, "/" MARKS_FILE "\n"))
			clear_chunks(memory, from, to);
		else if (maps_file(line, control_inode, "/" MARKS_CONTROL "\n") &&
			 from != (uintptr_t)own && to - from >= sizeof(*own))
			earlier = pointer_to(from);
	}
	free(line);
	if (maps)
		fclose(maps);
	close(memory);
	return earlier;
}

static struct marks_control *page_in_use;

/* It runs at exit too, which only costs a later process with the same pid a search. */
__attribute__((destructor(101))) static void note_unloading(void)
{
	if (page_in_use)
		*unloaded_slot(page_in_use) = getpid();
}

struct marks_control *leftovers_clear(struct marks_control *own, ino_t control_inode,
				      ino_t marks_inode)
{
	/* No value that other data is likely to have. */
	identity = __atomic_add_fetch(&own->serial, 1, __ATOMIC_RELAXED) * MARKS_MAGIC;
	page_in_use = *unloaded_slot(own) == (uint64_t)getpid()
			      ? clear_all(own, control_inode, marks_inode)
			      : own;
	if (page_in_use != own)
		munmap(own, sizeof(*own));
	return page_in_use;
}
