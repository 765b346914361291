/* SPDX-License-Identifier: MIT */
/*
 * The readers: a function for each call, with that call's prototype in one MPI's header. A reader
 * makes the call, and then marks what it did. Unless threads share MPI, it asks nothing about
 * the arguments of a call that has failed, so the program sees the same errors as without it.
 */
#pragma once

#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

#include "lib/formats/mpi_steps.h"
#include "record/mark/private.h"

#define EXPORTED __attribute__((visibility("default")))
#define UNWRAP(...) __VA_ARGS__

/* For a call that the header may lack. The reader's body follows, and calls real(). */
#define NEWER_READER(name, parameters)                                       \
	EXPORTED int ptmpi_##name(int(*real) parameters, UNWRAP parameters); \
	int ptmpi_##name(int(*real) parameters, UNWRAP parameters)

#define READER(name, parameters)                                                             \
	_Static_assert(__builtin_types_compatible_p(__typeof__(MPI_##name), int parameters), \
		       "the prototype of MPI_" #name);                                       \
	NEWER_READER(name, parameters)

/* Applies a macro to a call, with the types of its counts and displacements, and to its _c form. */
#if MPI_VERSION >= 4
#define BOTH_FORMS(macro, name, ...) \
	macro(name, int, int, ##__VA_ARGS__) macro(name##_c, MPI_Count, MPI_Aint, ##__VA_ARGS__)
#else
#define BOTH_FORMS(macro, name, ...) macro(name, int, int, ##__VA_ARGS__)
#endif

/* Whether several threads may be in MPI at once. Nothing is locked or atomic otherwise. */
extern bool is_threaded;
extern pthread_mutex_t big_lock;

static inline void lock(void)
{
	if (is_threaded)
		pthread_mutex_lock(&big_lock);
}

static inline void unlock(void)
{
	if (is_threaded)
		pthread_mutex_unlock(&big_lock);
}

/* Returns the new value. */
#define count_up(counter, by) \
	(is_threaded ? __atomic_add_fetch(counter, by, __ATOMIC_RELAXED) : (*(counter) += (by)))

extern uint64_t latest_serial;

static inline uint64_t take_serial(void)
{
	return count_up(&latest_serial, 1);
}

static inline uint64_t serial_now(void)
{
	return __atomic_load_n(&latest_serial, __ATOMIC_RELAXED);
}

static inline void mark_step(const struct mpi_step *step)
{
	uint64_t words[1 + MARK_EXTRA_MAX];

	mpi_step_pack(step, words);
	ptmark_private_mark_in_call(words);
}

static inline void mark_kind(enum mpi_step_kind kind, uint64_t serial)
{
	mark_step(&(struct mpi_step){ kind, .serial = serial });
}

/* With a count of 0, the type need not be valid. */
static inline uint64_t bytes_of(MPI_Count count, MPI_Datatype type)
{
	MPI_Count size = 0;

	if (count > 0 && type != MPI_DATATYPE_NULL)
		PMPI_Type_size_x(type, &size);
	return size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}
