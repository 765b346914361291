/* SPDX-License-Identifier: MIT */
/* The calls of MPI that are recorded. */
#pragma once

enum mpi_kind {
	KIND_START,
	KIND_FINISH,
	KIND_SEND,
	KIND_RECEIVE,
	KIND_SENDRECV,
	KIND_ISEND,
	KIND_IRECV,
	KIND_PROBE,
	KIND_IPROBE,
	KIND_WAIT,
	KIND_TEST,
	KIND_REQUEST, /* it makes, starts or frees one */
	KIND_CANCEL,
	KIND_COLLECTIVE,
	KIND_COMMUNICATOR,
	KIND_ONE_SIDED,
	KIND_FILE,
	MPI_KINDS,
};

/*
 * A line has a call's names in C and in Fortran, its number, its kind, and how many arguments it
 * takes in C and in Fortran, where the lengths of strings count too. A COUNTED call has a second
 * form in MPI 4, whose name ends in _c.
 *
 * The numbers are in Paraver's traces, so none may change. Those below 300 are Extrae's.
 */
/* clang-format off */
#define MPI_CALLS(CALL, COUNTED) \
	CALL(Init, init, 31, START, 2, 1) \
	CALL(Init_thread, init_thread, 300, START, 4, 3) \
	CALL(Finalize, finalize, 32, FINISH, 0, 1) \
	CALL(Abort, abort, 100, FINISH, 2, 3) \
	COUNTED(Send, send, 1, SEND, 6, 7) \
	COUNTED(Bsend, bsend, 33, SEND, 6, 7) \
	COUNTED(Ssend, ssend, 34, SEND, 6, 7) \
	COUNTED(Rsend, rsend, 35, SEND, 6, 7) \
	COUNTED(Recv, recv, 2, RECEIVE, 7, 8) \
	COUNTED(Mrecv, mrecv, 192, RECEIVE, 5, 6) \
	COUNTED(Sendrecv, sendrecv, 41, SENDRECV, 12, 13) \
	COUNTED(Sendrecv_replace, sendrecv_replace, 42, SENDRECV, 9, 10) \
	COUNTED(Isend, isend, 3, ISEND, 7, 8) \
	COUNTED(Ibsend, ibsend, 36, ISEND, 7, 8) \
	COUNTED(Issend, issend, 37, ISEND, 7, 8) \
	COUNTED(Irsend, irsend, 38, ISEND, 7, 8) \
	COUNTED(Isendrecv, isendrecv, 301, ISEND, 12, 13) \
	COUNTED(Isendrecv_replace, isendrecv_replace, 302, ISEND, 9, 10) \
	COUNTED(Irecv, irecv, 4, IRECV, 7, 8) \
	COUNTED(Imrecv, imrecv, 193, IRECV, 5, 6) \
	CALL(Probe, probe, 61, PROBE, 4, 5) \
	CALL(Mprobe, mprobe, 190, PROBE, 5, 6) \
	CALL(Iprobe, iprobe, 62, IPROBE, 5, 6) \
	CALL(Improbe, improbe, 191, IPROBE, 6, 7) \
	CALL(Wait, wait, 5, WAIT, 2, 3) \
	CALL(Waitall, waitall, 6, WAIT, 3, 4) \
	CALL(Waitany, waitany, 59, WAIT, 4, 5) \
	CALL(Waitsome, waitsome, 60, WAIT, 5, 6) \
	CALL(Test, test, 39, TEST, 3, 4) \
	CALL(Testall, testall, 125, TEST, 4, 5) \
	CALL(Testany, testany, 126, TEST, 5, 6) \
	CALL(Testsome, testsome, 128, TEST, 5, 6) \
	CALL(Request_get_status, request_get_status, 153, TEST, 3, 4) \
	COUNTED(Send_init, send_init, 117, REQUEST, 7, 8) \
	COUNTED(Bsend_init, bsend_init, 112, REQUEST, 7, 8) \
	COUNTED(Ssend_init, ssend_init, 122, REQUEST, 7, 8) \
	COUNTED(Rsend_init, rsend_init, 121, REQUEST, 7, 8) \
	COUNTED(Recv_init, recv_init, 116, REQUEST, 7, 8) \
	CALL(Start, start, 123, REQUEST, 1, 2) \
	CALL(Startall, startall, 124, REQUEST, 2, 3) \
	CALL(Request_free, request_free, 115, REQUEST, 1, 2) \
	CALL(Cancel, cancel, 40, CANCEL, 1, 2) \
	CALL(Barrier, barrier, 8, COLLECTIVE, 1, 2) \
	CALL(Ibarrier, ibarrier, 156, COLLECTIVE, 2, 3) \
	COUNTED(Bcast, bcast, 7, COLLECTIVE, 5, 6) \
	COUNTED(Ibcast, ibcast, 157, COLLECTIVE, 6, 7) \
	COUNTED(Reduce, reduce, 9, COLLECTIVE, 7, 8) \
	COUNTED(Ireduce, ireduce, 154, COLLECTIVE, 8, 9) \
	COUNTED(Allreduce, allreduce, 10, COLLECTIVE, 6, 7) \
	COUNTED(Iallreduce, iallreduce, 155, COLLECTIVE, 7, 8) \
	COUNTED(Reduce_scatter, reduce_scatter, 80, COLLECTIVE, 6, 7) \
	COUNTED(Ireduce_scatter, ireduce_scatter, 166, COLLECTIVE, 7, 8) \
	COUNTED(Reduce_scatter_block, reduce_scatter_block, 168, COLLECTIVE, 6, 7) \
	COUNTED(Ireduce_scatter_block, ireduce_scatter_block, 169, COLLECTIVE, 7, 8) \
	COUNTED(Scan, scan, 30, COLLECTIVE, 6, 7) \
	COUNTED(Iscan, iscan, 167, COLLECTIVE, 7, 8) \
	COUNTED(Exscan, exscan, 214, COLLECTIVE, 6, 7) \
	COUNTED(Iexscan, iexscan, 215, COLLECTIVE, 7, 8) \
	COUNTED(Gather, gather, 13, COLLECTIVE, 8, 9) \
	COUNTED(Igather, igather, 162, COLLECTIVE, 9, 10) \
	COUNTED(Gatherv, gatherv, 14, COLLECTIVE, 9, 10) \
	COUNTED(Igatherv, igatherv, 163, COLLECTIVE, 10, 11) \
	COUNTED(Scatter, scatter, 15, COLLECTIVE, 8, 9) \
	COUNTED(Iscatter, iscatter, 164, COLLECTIVE, 9, 10) \
	COUNTED(Scatterv, scatterv, 16, COLLECTIVE, 9, 10) \
	COUNTED(Iscatterv, iscatterv, 165, COLLECTIVE, 10, 11) \
	COUNTED(Allgather, allgather, 17, COLLECTIVE, 7, 8) \
	COUNTED(Iallgather, iallgather, 160, COLLECTIVE, 8, 9) \
	COUNTED(Allgatherv, allgatherv, 18, COLLECTIVE, 8, 9) \
	COUNTED(Iallgatherv, iallgatherv, 161, COLLECTIVE, 9, 10) \
	COUNTED(Alltoall, alltoall, 11, COLLECTIVE, 7, 8) \
	COUNTED(Ialltoall, ialltoall, 158, COLLECTIVE, 8, 9) \
	COUNTED(Alltoallv, alltoallv, 12, COLLECTIVE, 9, 10) \
	COUNTED(Ialltoallv, ialltoallv, 159, COLLECTIVE, 10, 11) \
	COUNTED(Alltoallw, alltoallw, 170, COLLECTIVE, 9, 10) \
	COUNTED(Ialltoallw, ialltoallw, 171, COLLECTIVE, 10, 11) \
	COUNTED(Neighbor_allgather, neighbor_allgather, 174, COLLECTIVE, 7, 8) \
	COUNTED(Ineighbor_allgather, ineighbor_allgather, 175, COLLECTIVE, 8, 9) \
	COUNTED(Neighbor_allgatherv, neighbor_allgatherv, 176, COLLECTIVE, 8, 9) \
	COUNTED(Ineighbor_allgatherv, ineighbor_allgatherv, 177, COLLECTIVE, 9, 10) \
	COUNTED(Neighbor_alltoall, neighbor_alltoall, 178, COLLECTIVE, 7, 8) \
	COUNTED(Ineighbor_alltoall, ineighbor_alltoall, 179, COLLECTIVE, 8, 9) \
	COUNTED(Neighbor_alltoallv, neighbor_alltoallv, 180, COLLECTIVE, 9, 10) \
	COUNTED(Ineighbor_alltoallv, ineighbor_alltoallv, 181, COLLECTIVE, 10, 11) \
	COUNTED(Neighbor_alltoallw, neighbor_alltoallw, 182, COLLECTIVE, 9, 10) \
	COUNTED(Ineighbor_alltoallw, ineighbor_alltoallw, 183, COLLECTIVE, 10, 11) \
	CALL(Comm_dup, comm_dup, 22, COMMUNICATOR, 2, 3) \
	CALL(Comm_dup_with_info, comm_dup_with_info, 211, COMMUNICATOR, 3, 4) \
	CALL(Comm_idup, comm_idup, 303, COMMUNICATOR, 3, 4) \
	CALL(Comm_idup_with_info, comm_idup_with_info, 304, COMMUNICATOR, 4, 5) \
	CALL(Comm_create, comm_create, 21, COMMUNICATOR, 3, 4) \
	CALL(Comm_create_group, comm_create_group, 213, COMMUNICATOR, 4, 5) \
	CALL(Comm_create_from_group, comm_create_from_group, 305, COMMUNICATOR, 5, 7) \
	CALL(Comm_split, comm_split, 23, COMMUNICATOR, 4, 5) \
	CALL(Comm_split_type, comm_split_type, 194, COMMUNICATOR, 5, 6) \
	CALL(Cart_create, cart_create, 43, COMMUNICATOR, 6, 7) \
	CALL(Cart_sub, cart_sub, 49, COMMUNICATOR, 3, 4) \
	CALL(Graph_create, graph_create, 54, COMMUNICATOR, 6, 7) \
	CALL(Dist_graph_create, dist_graph_create, 173, COMMUNICATOR, 9, 10) \
	CALL(Dist_graph_create_adjacent, dist_graph_create_adjacent, 212, COMMUNICATOR, 10, 11) \
	CALL(Intercomm_create, intercomm_create, 96, COMMUNICATOR, 6, 7) \
	CALL(Intercomm_create_from_groups, intercomm_create_from_groups, 306, COMMUNICATOR, 8, 10) \
	CALL(Intercomm_merge, intercomm_merge, 97, COMMUNICATOR, 3, 4) \
	CALL(Comm_spawn, comm_spawn, 151, COMMUNICATOR, 8, 11) \
	CALL(Comm_spawn_multiple, comm_spawn_multiple, 152, COMMUNICATOR, 9, 12) \
	CALL(Comm_accept, comm_accept, 307, COMMUNICATOR, 5, 7) \
	CALL(Comm_connect, comm_connect, 308, COMMUNICATOR, 5, 7) \
	CALL(Comm_join, comm_join, 309, COMMUNICATOR, 2, 3) \
	CALL(Comm_free, comm_free, 25, COMMUNICATOR, 1, 2) \
	CALL(Comm_disconnect, comm_disconnect, 310, COMMUNICATOR, 1, 2) \
	CALL(Win_create, win_create, 63, ONE_SIDED, 6, 7) \
	CALL(Win_free, win_free, 64, ONE_SIDED, 1, 2) \
	CALL(Win_fence, win_fence, 68, ONE_SIDED, 2, 3) \
	CALL(Win_start, win_start, 69, ONE_SIDED, 3, 4) \
	CALL(Win_complete, win_complete, 70, ONE_SIDED, 1, 2) \
	CALL(Win_post, win_post, 71, ONE_SIDED, 3, 4) \
	CALL(Win_wait, win_wait, 72, ONE_SIDED, 1, 2) \
	CALL(Win_lock, win_lock, 74, ONE_SIDED, 4, 5) \
	CALL(Win_lock_all, win_lock_all, 311, ONE_SIDED, 2, 3) \
	CALL(Win_unlock, win_unlock, 75, ONE_SIDED, 2, 3) \
	CALL(Win_unlock_all, win_unlock_all, 312, ONE_SIDED, 1, 2) \
	CALL(Win_flush, win_flush, 186, ONE_SIDED, 2, 3) \
	CALL(Win_flush_all, win_flush_all, 187, ONE_SIDED, 1, 2) \
	CALL(Win_flush_local, win_flush_local, 188, ONE_SIDED, 2, 3) \
	CALL(Win_flush_local_all, win_flush_local_all, 189, ONE_SIDED, 1, 2) \
	CALL(Put, put, 65, ONE_SIDED, 8, 9) \
	CALL(Get, get, 66, ONE_SIDED, 8, 9) \
	CALL(Accumulate, accumulate, 67, ONE_SIDED, 9, 10) \
	CALL(Get_accumulate, get_accumulate, 172, ONE_SIDED, 12, 13) \
	CALL(Fetch_and_op, fetch_and_op, 184, ONE_SIDED, 7, 8) \
	CALL(Compare_and_swap, compare_and_swap, 185, ONE_SIDED, 7, 8) \
	CALL(File_open, file_open, 141, FILE, 5, 7) \
	CALL(File_close, file_close, 142, FILE, 1, 2) \
	CALL(File_read, file_read, 143, FILE, 5, 6) \
	CALL(File_read_all, file_read_all, 144, FILE, 5, 6) \
	CALL(File_read_at, file_read_at, 147, FILE, 6, 7) \
	CALL(File_read_at_all, file_read_at_all, 148, FILE, 6, 7) \
	CALL(File_read_ordered, file_read_ordered, 203, FILE, 5, 6) \
	CALL(File_write, file_write, 145, FILE, 5, 6) \
	CALL(File_write_all, file_write_all, 146, FILE, 5, 6) \
	CALL(File_write_at, file_write_at, 149, FILE, 6, 7) \
	CALL(File_write_at_all, file_write_at_all, 150, FILE, 6, 7) \
	CALL(File_write_ordered, file_write_ordered, 207, FILE, 5, 6)

#define CALL_NUMBER(name, fortran, number, ...) CALL_##name = (number),
enum mpi_call {
	NO_MPI_CALL,
	MPI_CALLS(CALL_NUMBER, CALL_NUMBER)
	MPI_CALL_LIMIT = 320,
};
/* clang-format on */
