// SPDX-License-Identifier: MIT
/*
 * Wraps MPI's calls that may wait, and marks them. It is built against no MPI: each wrapper passes
 * on as many words as the longest call takes, and the real function reads only its own.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "record/mark/mpi/library.h"
#include "record/mark/ptmark.h"

#define PARAMETERS                                                                              \
	word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, \
		word l, word m
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m

enum role {
	WAITS,
	STARTS,
	ENDS
};

struct call {
	const char *symbol, *name;
	enum role role;
	int (*real)(PARAMETERS);
	ptmark_id id;
};

/*
 * Only the outermost call is marked: Fortran's entry points may use C's, and MPI may call itself.
 */
static __thread bool inside __attribute__((tls_model("initial-exec")));

static __attribute__((cold, noinline)) void bind_call(struct call *call)
{
	int (*real)(PARAMETERS) = library_find(call->symbol);

	if (!real) {
		fprintf(stderr,
			"pt-record: the program calls %s, which no library has\n"
			"  Leave --mpi out.\n",
			call->symbol);
		abort();
	}
	__atomic_store_n(&call->id, ptmark_name(call->name), __ATOMIC_RELAXED);
	__atomic_store_n(&call->real, real, __ATOMIC_RELEASE);
}

/* Returns whether this is the outermost call, after which leave() must be called. */
static bool enter(struct call *call)
{
	if (!__atomic_load_n(&call->real, __ATOMIC_ACQUIRE))
		bind_call(call);
	if (inside)
		return false;
	inside = true;
	PTMARK(ptmark_begin_waiting(call->id));
	if (call->role == ENDS)
		library_before_finalize();
	return true;
}

static void leave(const struct call *call)
{
	if (call->role == STARTS)
		library_after_init();
	PTMARK_END();
	inside = false;
}

#define WRAPPER(symbol, name, role)                                    \
	__attribute__((visibility("default"))) int symbol(PARAMETERS); \
	int symbol(PARAMETERS)                                         \
	{                                                              \
		static struct call call = { #symbol, name, role };     \
		bool outermost = enter(&call);                         \
		int result = call.real(ARGUMENTS);                     \
                                                                       \
		if (outermost)                                         \
			leave(&call);                                  \
		return result;                                         \
	}

/* Fortran needs wrappers too, since Open MPI's bindings and every mpi_f08 call PMPI directly. */
#define CALL(c, fortran, role)                         \
	WRAPPER(MPI_##c, "MPI_" #c, role)              \
	WRAPPER(mpi_##fortran##_, "MPI_" #c, role)     \
	WRAPPER(mpi_##fortran##_f08_, "MPI_" #c, role) \
	WRAPPER(mpi_##fortran##_f08ts_, "MPI_" #c, role)

CALL(Init, init, STARTS)
CALL(Init_thread, init_thread, STARTS)
CALL(Finalize, finalize, ENDS)

CALL(Send, send, WAITS)
CALL(Ssend, ssend, WAITS)
CALL(Rsend, rsend, WAITS)
CALL(Recv, recv, WAITS)
CALL(Mrecv, mrecv, WAITS)
CALL(Sendrecv, sendrecv, WAITS)
CALL(Sendrecv_replace, sendrecv_replace, WAITS)
CALL(Probe, probe, WAITS)
CALL(Mprobe, mprobe, WAITS)

CALL(Wait, wait, WAITS)
CALL(Waitall, waitall, WAITS)
CALL(Waitany, waitany, WAITS)
CALL(Waitsome, waitsome, WAITS)

CALL(Barrier, barrier, WAITS)
CALL(Bcast, bcast, WAITS)
CALL(Reduce, reduce, WAITS)
CALL(Allreduce, allreduce, WAITS)
CALL(Reduce_scatter, reduce_scatter, WAITS)
CALL(Reduce_scatter_block, reduce_scatter_block, WAITS)
CALL(Scan, scan, WAITS)
CALL(Exscan, exscan, WAITS)
CALL(Gather, gather, WAITS)
CALL(Gatherv, gatherv, WAITS)
CALL(Scatter, scatter, WAITS)
CALL(Scatterv, scatterv, WAITS)
CALL(Allgather, allgather, WAITS)
CALL(Allgatherv, allgatherv, WAITS)
CALL(Alltoall, alltoall, WAITS)
CALL(Alltoallv, alltoallv, WAITS)
CALL(Alltoallw, alltoallw, WAITS)
CALL(Neighbor_allgather, neighbor_allgather, WAITS)
CALL(Neighbor_allgatherv, neighbor_allgatherv, WAITS)
CALL(Neighbor_alltoall, neighbor_alltoall, WAITS)
CALL(Neighbor_alltoallv, neighbor_alltoallv, WAITS)
CALL(Neighbor_alltoallw, neighbor_alltoallw, WAITS)

CALL(Comm_create, comm_create, WAITS)
CALL(Comm_dup, comm_dup, WAITS)
CALL(Comm_split, comm_split, WAITS)
CALL(Comm_split_type, comm_split_type, WAITS)
CALL(Cart_create, cart_create, WAITS)

CALL(Win_create, win_create, WAITS)
CALL(Win_free, win_free, WAITS)
CALL(Win_fence, win_fence, WAITS)
CALL(Win_start, win_start, WAITS)
CALL(Win_complete, win_complete, WAITS)
CALL(Win_wait, win_wait, WAITS)
CALL(Win_lock, win_lock, WAITS)
CALL(Win_lock_all, win_lock_all, WAITS)
CALL(Win_unlock, win_unlock, WAITS)
CALL(Win_unlock_all, win_unlock_all, WAITS)
CALL(Win_flush, win_flush, WAITS)
CALL(Win_flush_all, win_flush_all, WAITS)

CALL(File_read_all, file_read_all, WAITS)
CALL(File_read_at_all, file_read_at_all, WAITS)
CALL(File_write_all, file_write_all, WAITS)
CALL(File_write_at_all, file_write_at_all, WAITS)
