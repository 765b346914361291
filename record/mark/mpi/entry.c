// SPDX-License-Identifier: MIT
#include "record/mark/mpi/entry.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/formats/mpi_steps.h"
#include "record/mark/mpi/barriers.h"
#include "record/mark/mpi/polling.h"
#include "record/mark/private.h"
#include "record/mark/ptmark.h"
#include "record/mark/sites/code.h"

/* Only the outermost call is marked, since MPI may call itself. */
static __thread struct {
	uintptr_t frame; /* of that call, or 0 */
	enum mpi_kind kind;
	enum mpi_call from_fortran; /* the call that has yet to reach C */
} this_call __attribute__((tls_model("initial-exec")));

/* clang-format off */
#define W word
static int invoke(void *to, unsigned count, const word *w)
{
	switch (count) {
	case 0: return ((int (*)(void))to)();
	case 1: return ((int (*)(W))to)(w[0]);
	case 2: return ((int (*)(W, W))to)(w[0], w[1]);
	case 3: return ((int (*)(W, W, W))to)(w[0], w[1], w[2]);
	case 4: return ((int (*)(W, W, W, W))to)(w[0], w[1], w[2], w[3]);
	case 5: return ((int (*)(W, W, W, W, W))to)(w[0], w[1], w[2], w[3], w[4]);
	case 6: return ((int (*)(W, W, W, W, W, W))to)(w[0], w[1], w[2], w[3], w[4], w[5]);
	case 7: return ((int (*)(W, W, W, W, W, W, W))to)(w[0], w[1], w[2], w[3], w[4], w[5], w[6]);
	case 8: return ((int (*)(W, W, W, W, W, W, W, W))to)(
			w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]);
	case 9: return ((int (*)(W, W, W, W, W, W, W, W, W))to)(
			w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8]);
	case 10: return ((int (*)(W, W, W, W, W, W, W, W, W, W))to)(
			w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9]);
	case 11: return ((int (*)(W, W, W, W, W, W, W, W, W, W, W))to)(
			w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10]);
	case 12: return ((int (*)(W, W, W, W, W, W, W, W, W, W, W, W))to)(
			w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11]);
	default: return ((int (*)(W, W, W, W, W, W, W, W, W, W, W, W, W))to)(
			w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12]);
	}
}
/* clang-format on */

static int pass_on(const struct entry *entry, const word *words)
{
	return invoke(entry->real, entry->count, words + 1);
}

static __attribute__((cold, noinline)) void find_real(struct entry *entry)
{
	int saved_errno = errno;
	void *real = library_find(entry->symbol);

	if (!real) {
		fprintf(stderr,
			"pt-record: the program calls %s, which no library has\n"
			"  Leave --mpi out.\n",
			entry->symbol);
		abort();
	}
	__atomic_store_n(&entry->real, real, __ATOMIC_RELEASE);
	errno = saved_errno;
}

/* No call but those that start MPI may come before the ABI is known. */
static __attribute__((cold, noinline)) void prepare(struct entry *entry)
{
	int saved_errno = errno;

	library_note(MPI_SEEN);
	if (entry->binding != FROM_FORTRAN)
		__atomic_store_n(&entry->reader,
				 library_reader(entry->symbol + (entry->binding == FROM_BINDING)),
				 __ATOMIC_RELAXED);
	__atomic_store_n(&entry->name_id, ptmark_name(entry->name), __ATOMIC_RELEASE);
	errno = saved_errno;
}

static void mark_unknown(void)
{
	uint64_t words[1 + MARK_EXTRA_MAX];

	mpi_step_pack(&(struct mpi_step){ STEP_UNKNOWN }, words);
	if (library_has_readers())
		ptmark_private_mark_in_call(words);
}

/* The reader takes the real function before the call's own arguments. */
static int read_and_pass_on(const struct entry *entry, word *words)
{
	if (entry->reader) {
		words[0] = (word)entry->real;
		return invoke(entry->reader, 1 + entry->count, words);
	}
	if (entry->kind != KIND_TEST)
		mark_unknown();
	return pass_on(entry, words);
}

static int pass_to_fortran(const struct entry *entry, const word *words)
{
	this_call.from_fortran = entry->call;

	int result = pass_on(entry, words);

	/* Its binding has not gone through C's. */
	if (this_call.from_fortran && entry->kind != KIND_TEST)
		mark_unknown();
	this_call.from_fortran = NO_MPI_CALL;
	return result;
}

static int run_read(const struct entry *entry, word *words)
{
	return entry->binding == FROM_FORTRAN ? pass_to_fortran(entry, words)
					      : read_and_pass_on(entry, words);
}

static int run_marked(const struct entry *entry, word *words, const void *site)
{
	bool polls = entry->kind == KIND_TEST || entry->kind == KIND_IPROBE;

	if (polls)
		polling_begin(entry->name_id, site);
	else
		ptmark_private_begin_call(entry->name_id, code_of_call((uintptr_t)site));

	int result = run_read(entry, words);

	if (entry->kind == KIND_START && library_start()) {
		polling_calibrate();
		barriers_start();
	}
	if (polls && (entry->binding == FROM_FORTRAN || !result) &&
	    polling_has_failed(entry->call, words + 1))
		polling_end_for_now();
	else
		ptmark_end();
	return result;
}

/* The barriers need every rank, even one that has lost its recorder. */
static int run_unrecorded(const struct entry *entry, const word *words)
{
	int result = pass_on(entry, words);

	if (entry->kind == KIND_START && entry->binding != FROM_BINDING && library_start())
		barriers_start();
	return result;
}

/*
 * What a callback of the program's does counts for the call that it is in, but what MPI does to
 * start or for its files is MPI's own. A freed handle must be forgotten whoever frees it.
 */
static bool is_read_inside(const struct entry *entry)
{
	if (entry->call == CALL_Comm_free || entry->call == CALL_Comm_disconnect)
		return library_has_readers();
	return entry->binding != FROM_BINDING && this_call.kind != KIND_START &&
	       this_call.kind != KIND_FILE;
}

/* An error handler may have jumped out of a call, so only a deeper frame is inside it. */
int entry_run(struct entry *entry, word *words, const void *site)
{
	bool is_awaited = this_call.from_fortran == entry->call && entry->binding != FROM_FORTRAN;
	bool is_inside = (uintptr_t)__builtin_frame_address(0) < this_call.frame;
	bool is_marked = !is_inside && entry->binding != FROM_BINDING;

	if (!__atomic_load_n(&entry->real, __ATOMIC_ACQUIRE))
		find_real(entry);
	if (!ptmark_active)
		return run_unrecorded(entry, words);
	if (!is_marked && !is_awaited && !is_read_inside(entry))
		return pass_on(entry, words);
	if (!__atomic_load_n(&entry->name_id, __ATOMIC_ACQUIRE))
		prepare(entry);
	if (is_awaited || is_marked)
		this_call.from_fortran = NO_MPI_CALL;
	if (!is_marked)
		return run_read(entry, words);
	if (this_call.frame) {
		mark_unknown();
		ptmark_end();
	}
	this_call.frame = (uintptr_t)__builtin_frame_address(0);
	this_call.kind = entry->kind;

	int result = run_marked(entry, words, site);

	this_call.frame = 0;
	return result;
}
