// SPDX-License-Identifier: MIT
#include "record/mark/sites/code.h"

#include <errno.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "record/mark/private.h"

/* The loader gives addresses as integers. */
/* NOLINTBEGIN(performance-no-int-to-ptr) */

#define CACHE_BITS 13
#define PROBES 16
#define NO_CODE UINT64_MAX
#define NOTE_ALIGN(size) (((size) + 3) & ~3UL)

/* All threads share it. A slot is taken for good, and its id is 0 until that is known. */
static struct cached {
	uintptr_t address;
	uint64_t id;
} cache[(1 << CACHE_BITS) + PROBES];

static uint64_t build_id_in(const char *notes, size_t size)
{
	uint64_t id = 0;

	for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
		const ElfW(Nhdr) *note = (const void *)(notes + at);
		size_t bytes = at + sizeof(*note) + NOTE_ALIGN(note->n_namesz);

		at = bytes + NOTE_ALIGN(note->n_descsz);
		if (at <= size && note->n_type == NT_GNU_BUILD_ID &&
		    note->n_namesz == sizeof("GNU"))
			memcpy(&id, notes + bytes,
			       note->n_descsz < sizeof(id) ? note->n_descsz : sizeof(id));
	}
	return id;
}

static int examine(struct dl_phdr_info *info, size_t size, void *context)
{
	struct object *wanted = context;
	struct object object = { wanted->address, info->dlpi_addr, .path = info->dlpi_name };

	(void)size;
	for (int i = 0; i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
		uintptr_t begin = object.bias + segment->p_vaddr;

		if (segment->p_type == PT_NOTE && !object.build_id)
			object.build_id = build_id_in((const char *)begin, segment->p_memsz);
		if (segment->p_type == PT_LOAD && object.address - begin < segment->p_memsz) {
			object.begin = begin;
			object.end = begin + segment->p_memsz;
		}
	}
	if (object.end)
		*wanted = object;
	return !!object.end;
}

struct object object_at(uintptr_t address)
{
	struct object object = { address };

	dl_iterate_phdr(examine, &object);
	return object;
}

static uint64_t define_call(uintptr_t after)
{
	struct object object = object_at(after - 1);

	if (!object.path)
		return 0;

	char *path = realpath(*object.path ? object.path : "/proc/self/exe", NULL);

	if (!path)
		return 0;

	uint64_t id = ptmark_private_define(DEFINE_CODE, path, object.address - object.bias,
					    object.build_id);

	free(path);
	return id;
}

static __attribute__((cold, noinline)) uint64_t look_up(struct cached *slot, uintptr_t after)
{
	int saved_errno = errno;
	uint64_t id = define_call(after);
	uintptr_t owner = 0;

	if (__atomic_compare_exchange_n(&slot->address, &owner, after, false, __ATOMIC_RELAXED,
					__ATOMIC_RELAXED))
		__atomic_store_n(&slot->id, id ?: NO_CODE, __ATOMIC_RELAXED);
	errno = saved_errno;
	return id;
}

uint64_t code_of_call(uintptr_t after)
{
	struct cached *slot = &cache[after * 0x9e3779b97f4a7c15ULL >> (64 - CACHE_BITS)];

	for (const struct cached *last = slot + PROBES - 1; slot < last; slot++) {
		uintptr_t owner = __atomic_load_n(&slot->address, __ATOMIC_RELAXED);
		uint64_t id = __atomic_load_n(&slot->id, __ATOMIC_RELAXED);

		if (owner == after && id)
			return id == NO_CODE ? 0 : id;
		if (owner == after || !owner)
			break;
	}
	return look_up(slot, after);
}
/* NOLINTEND(performance-no-int-to-ptr) */
