// SPDX-License-Identifier: MIT
#include "record/mark/openmp/sites.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <unwind.h>

#include "record/mark/sites/code.h"

/* The loader and the unwinder give addresses as integers. */
/* NOLINTBEGIN(performance-no-int-to-ptr) */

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
	return search.found ? code_of_call(search.found) : 0;
}

bool site_tries_lock(const void *address)
{
	for (size_t i = 0; i < LOCK_TESTS; i++)
		if ((uintptr_t)address - lock_tests[i].begin < lock_tests[i].size)
			return true;
	return false;
}
/* NOLINTEND(performance-no-int-to-ptr) */
