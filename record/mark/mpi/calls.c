// SPDX-License-Identifier: MIT
/*
 * The entry points that take the place of MPI's. They are built against no MPI, and each passes on
 * just as many words as its call has arguments.
 */
#include "record/mark/mpi/entry.h"

/* clang-format off */
#define WORDS_0(kind, none) none
#define WORDS_1(kind, none) kind a
#define WORDS_2(kind, none) WORDS_1(kind, ), kind b
#define WORDS_3(kind, none) WORDS_2(kind, ), kind c
#define WORDS_4(kind, none) WORDS_3(kind, ), kind d
#define WORDS_5(kind, none) WORDS_4(kind, ), kind e
#define WORDS_6(kind, none) WORDS_5(kind, ), kind f
#define WORDS_7(kind, none) WORDS_6(kind, ), kind g
#define WORDS_8(kind, none) WORDS_7(kind, ), kind h
#define WORDS_9(kind, none) WORDS_8(kind, ), kind i
#define WORDS_10(kind, none) WORDS_9(kind, ), kind j
#define WORDS_11(kind, none) WORDS_10(kind, ), kind k
#define WORDS_12(kind, none) WORDS_11(kind, ), kind l
#define WORDS_13(kind, none) WORDS_12(kind, ), kind m
/* clang-format on */

#define ENTRY(symbol, name, kind, binding, count)                                     \
	__attribute__((visibility("default"))) int symbol(WORDS_##count(word, void)); \
	int symbol(WORDS_##count(word, void))                                         \
	{                                                                             \
		static struct entry entry = { #symbol,	   "MPI_" #name, CALL_##name, \
					      KIND_##kind, binding,	 count };     \
                                                                                      \
		return entry_run(&entry, (word[]){ 0, WORDS_##count(, 0) },           \
				 __builtin_return_address(0));                        \
	}

#define CALL(name, fortran, number, kind, in_c, in_fortran)               \
	ENTRY(MPI_##name, name, kind, FROM_C, in_c)                       \
	ENTRY(PMPI_##name, name, kind, FROM_BINDING, in_c)                \
	ENTRY(mpi_##fortran##_, name, kind, FROM_FORTRAN, in_fortran)     \
	ENTRY(mpi_##fortran##_f08_, name, kind, FROM_FORTRAN, in_fortran) \
	ENTRY(mpi_##fortran##_f08ts_, name, kind, FROM_FORTRAN, in_fortran)

#define COUNTED(name, fortran, number, kind, in_c, in_fortran) \
	CALL(name, fortran, number, kind, in_c, in_fortran)    \
	ENTRY(MPI_##name##_c, name, kind, FROM_C, in_c)        \
	ENTRY(PMPI_##name##_c, name, kind, FROM_BINDING, in_c) \
	ENTRY(mpi_##fortran##_f08ts_large_, name, kind, FROM_FORTRAN, in_fortran)

MPI_CALLS(CALL, COUNTED)
