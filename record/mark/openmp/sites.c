// SPDX-License-Identifier: MIT
#include "record/mark/openmp/sites.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

#include "record/mark/private.h"

/* The loader and the unwinder give addresses as integers. */
/* NOLINTBEGIN(performance-no-int-to-ptr) */

#define CACHE_BITS 8
#define NOTE_ALIGN(size) (((size) + 3) & ~3UL)

/* A loaded file, and its segment that holds an address. */
struct object {
	uintptr_t address, bias, begin, end;
	const char *path;
	uint64_t build_id;
};

struct cached {
	uintptr_t address;
	uint64_t id;
};

/* The runtime's functions that try a lock without waiting. */
static struct function {
	const char *name;
	uintptr_t begin, size;
} lock_tests[] = { { "__kmpc_test_lock" },
		   { "__kmpc_test_nest_lock" },
		   { "omp_test_lock" },
		   { "omp_test_nest_lock" } };

#define LOCK_TESTS (sizeof(lock_tests) / sizeof(*lock_tests))

static struct object runtime, tool, gomp_switch;
static __thread struct cached cache[1 << CACHE_BITS];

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

static struct object object_at(uintptr_t address)
{
	struct object object = { address };

	dl_iterate_phdr(examine, &object);
	return object;
}

static void locate(struct function *function, void *library)
{
	void *address = dlsym(library, function->name), *symbol = NULL;
	Dl_info info;

	if (address && dladdr1(address, &info, &symbol, RTLD_DL_SYMENT) && symbol) {
		function->begin = (uintptr_t)address;
		function->size = ((const ElfW(Sym) *)symbol)->st_size;
	}
}

/*
 * These calls take the loader's lock, so no callback may make them: a library's constructor holds
 * that lock while it waits for the workers of its parallel region.
 */
static void locate_lock_tests(void)
{
	void *library = dlopen(runtime.path, RTLD_LAZY | RTLD_NOLOAD);

	if (!library)
		return;
	for (size_t i = 0; i < LOCK_TESTS; i++)
		locate(&lock_tests[i], library);
	dlclose(library);
}

/* The switch has frames of its own around a task whose variables it copies. */
static void locate_switch(void)
{
	void *library = dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD);

	if (!library)
		return;
	gomp_switch = object_at((uintptr_t)dlsym(library, "GOMP_task"));
	dlclose(library);
}

const char *sites_prepare(const void *in_runtime)
{
	tool = object_at((uintptr_t)sites_prepare);
	runtime = object_at((uintptr_t)in_runtime);
	locate_lock_tests();
	locate_switch();
	return runtime.path ?: "";
}

static bool holds(const struct object *object, uintptr_t address)
{
	return address >= object->begin && address < object->end;
}

bool sites_use_switch(void)
{
	return holds(&gomp_switch, (uintptr_t)dlsym(RTLD_DEFAULT, "GOMP_task")) &&
	       strstr(gomp_switch.path, "/ptprv/libgomp.so");
}

static bool is_in_program(uintptr_t address)
{
	return address && !holds(&runtime, address) && !holds(&tool, address) &&
	       !holds(&gomp_switch, address);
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

static uint64_t id_of_call(uintptr_t after)
{
	struct cached *slot = &cache[after * 0x9e3779b97f4a7c15ULL >> (64 - CACHE_BITS)];

	if (slot->address != after) {
		int saved_errno = errno;

		*slot = (struct cached){ after, define_call(after) };
		errno = saved_errno;
	}
	return slot->id;
}

struct search {
	uintptr_t limit, found;
};

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *context)
{
	struct search *search = context;

	if (search->limit && _Unwind_GetCFA(frame) > search->limit)
		return _URC_END_OF_STACK;
	if (!is_in_program(_Unwind_GetIP(frame)))
		return _URC_NO_REASON;
	search->found = _Unwind_GetIP(frame);
	return _URC_END_OF_STACK;
}

uint64_t site_of(const void *address, const void *(*limit)(void))
{
	struct search search = { .found = (uintptr_t)address };

	if (!is_in_program(search.found)) {
		search = (struct search){ (uintptr_t)limit() };
		_Unwind_Backtrace(visit_frame, &search);
	}
	return search.found ? id_of_call(search.found) : 0;
}

bool site_tries_lock(const void *address)
{
	for (size_t i = 0; i < LOCK_TESTS; i++)
		if ((uintptr_t)address - lock_tests[i].begin < lock_tests[i].size)
			return true;
	return false;
}
/* NOLINTEND(performance-no-int-to-ptr) */
