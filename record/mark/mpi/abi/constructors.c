// SPDX-License-Identifier: MIT
/* The readers of the calls that make and free communicators. */
#include "record/mark/mpi/abi/collective.h"

static const struct collective meeting = { SHAPE_ALL };

/* All of the parent's members take part, also those that get no communicator. */
static int add_child(int result, MPI_Comm parent, const MPI_Comm *made)
{
	if (result != MPI_SUCCESS)
		return result;
	collective_mark(communicator_of(parent), meeting, NULL);
	communicator_add_child(communicator_of(parent), *made);
	return result;
}

static int add_copy(int result, MPI_Comm parent, const MPI_Comm *made, const MPI_Request *handle)
{
	if (result != MPI_SUCCESS)
		return result;
	collective_mark(communicator_of(parent), meeting, handle);
	communicator_add_copy(communicator_of(parent), *made);
	return result;
}

/* Only the members of the new communicator take part, so the call is its first collective. */
static int add_own(int result, uint64_t key, const MPI_Comm *made)
{
	if (result == MPI_SUCCESS && *made != MPI_COMM_NULL)
		collective_mark(communicator_add(key, *made), meeting, NULL);
	return result;
}

static uint64_t key_of(const char *tag)
{
	uint64_t key = 0;

	for (; tag && *tag; tag++)
		key = hash_more(key, *tag);
	return key;
}

#define CHILD(name, parameters, ...)                                             \
	READER(name, (MPI_Comm parent, UNWRAP parameters, MPI_Comm * made))      \
	{                                                                        \
		return add_child(real(parent, __VA_ARGS__, made), parent, made); \
	}

/* clang-format off */
CHILD(Comm_dup_with_info, (MPI_Info info), info)
CHILD(Comm_create, (MPI_Group group), group)
CHILD(Comm_split, (int color, int key), color, key)
CHILD(Comm_split_type, (int type, int key, MPI_Info info), type, key, info)
CHILD(Cart_create, (int n, const int *sizes, const int *periods, int reorder), n, sizes, periods, reorder)
CHILD(Cart_sub, (const int *kept), kept)
CHILD(Graph_create, (int n, const int *index, const int *edges, int reorder), n, index, edges, reorder)
CHILD(Dist_graph_create,
      (int n, const int *from, const int *degrees, const int *to, const int *weights, MPI_Info info, int reorder),
      n, from, degrees, to, weights, info, reorder)
CHILD(Dist_graph_create_adjacent,
      (int in, const int *from, const int *in_weights, int out, const int *to, const int *out_weights,
       MPI_Info info, int reorder),
      in, from, in_weights, out, to, out_weights, info, reorder)
CHILD(Intercomm_merge, (int is_high), is_high)
/* clang-format on */

READER(Comm_dup, (MPI_Comm parent, MPI_Comm *made))
{
	return add_child(real(parent, made), parent, made);
}

READER(Comm_idup, (MPI_Comm parent, MPI_Comm *made, MPI_Request *handle))
{
	return add_copy(real(parent, made, handle), parent, made, handle);
}

NEWER_READER(Comm_idup_with_info,
	     (MPI_Comm parent, MPI_Info info, MPI_Comm *made, MPI_Request *handle))
{
	return add_copy(real(parent, info, made, handle), parent, made, handle);
}

READER(Comm_create_group, (MPI_Comm parent, MPI_Group group, int tag, MPI_Comm *made))
{
	const struct communicator *known = communicator_of(parent);
	uint64_t key = hash_more(known ? known->id : 0, tag);

	return add_own(real(parent, group, tag, made), key, made);
}

/* Only the two leaders need agree on the tag. */
READER(Intercomm_create,
       (MPI_Comm own, int leader, MPI_Comm bridge, int other_leader, int tag, MPI_Comm *made))
{
	return add_own(real(own, leader, bridge, other_leader, tag, made), 0, made);
}

NEWER_READER(Comm_create_from_group, (MPI_Group group, const char *tag, MPI_Info info,
				      MPI_Errhandler handler, MPI_Comm *made))
{
	return add_own(real(group, tag, info, handler, made), key_of(tag), made);
}

NEWER_READER(Intercomm_create_from_groups,
	     (MPI_Group own, int leader, MPI_Group other, int other_leader, const char *tag,
	      MPI_Info info, MPI_Errhandler handler, MPI_Comm *made))
{
	return add_own(real(own, leader, other, other_leader, tag, info, handler, made),
		       key_of(tag), made);
}

/* These may join ranks of one job. A communicator that reaches another job stays unknown. */
#define CONNECT(name)                                                                           \
	READER(name, (const char *port, MPI_Info info, int root, MPI_Comm own, MPI_Comm *made)) \
	{                                                                                       \
		return add_own(real(port, info, root, own, made), 0, made);                     \
	}

CONNECT(Comm_accept)
CONNECT(Comm_connect)

READER(Comm_join, (int socket, MPI_Comm *made))
{
	return add_own(real(socket, made), 0, made);
}

#define FREE(name)                                                  \
	READER(name, (MPI_Comm * handle))                           \
	{                                                           \
		MPI_Comm before = handle ? *handle : MPI_COMM_NULL; \
		uint64_t then = serial_now();                       \
		int result = real(handle);                          \
                                                                    \
		if (result == MPI_SUCCESS)                          \
			communicator_forget(before, then);          \
		return result;                                      \
	}

FREE(Comm_free)
FREE(Comm_disconnect)
