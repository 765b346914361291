// SPDX-License-Identifier: MIT
/* The readers of the collectives. */
#include "record/mark/mpi/abi/collective.h"

/* In the order of a collective's buffers. Some may be MPI_PROC_NULL. */
struct neighbours {
	int n_sources, n_destinations;
	int ranks[]; /* the sources, and then the destinations */
};

/* It has room for the weights of a graph too. */
static struct neighbours *new_neighbours(int sources, int destinations)
{
	struct neighbours *n = calloc(1, sizeof(*n) + 2 * sizeof(int) * (sources + destinations));

	if (n)
		*n = (struct neighbours){ sources, destinations };
	return n;
}

static struct neighbours *find_neighbours(MPI_Comm handle, int rank)
{
	int topology = MPI_UNDEFINED, in = 0, out = 0, is_weighted;
	struct neighbours *n;

	PMPI_Topo_test(handle, &topology);
	if (topology == MPI_DIST_GRAPH) {
		PMPI_Dist_graph_neighbors_count(handle, &in, &out, &is_weighted);
		if ((n = new_neighbours(in, out)))
			PMPI_Dist_graph_neighbors(handle, in, n->ranks, n->ranks + in + out, out,
						  n->ranks + in, n->ranks + in + out + in);
		return n;
	}
	if (topology == MPI_GRAPH)
		PMPI_Graph_neighbors_count(handle, rank, &out);
	if (topology == MPI_CART && PMPI_Cartdim_get(handle, &out) == MPI_SUCCESS)
		out *= 2;
	if (!(n = new_neighbours(out, out)))
		return NULL;
	if (topology == MPI_GRAPH)
		PMPI_Graph_neighbors(handle, rank, out, n->ranks);
	for (int i = 0; topology == MPI_CART && i < out; i += 2)
		PMPI_Cart_shift(handle, i / 2, 1, &n->ranks[i], &n->ranks[i + 1]);
	for (int i = 0; i < out; i++)
		n->ranks[out + i] = n->ranks[i];
	return n;
}

static void mark_sources(const struct communicator *comm, struct mpi_step step)
{
	step.kind = STEP_SOURCE;
	for (int i = 0; i < comm->neighbours->n_sources; i++) {
		step.peer = comm->neighbours->ranks[i];
		if (step.peer != MPI_PROC_NULL)
			mark_step(&step);
	}
}

/* MPI has the threads of a process take turns at the collectives of one communicator. */
void collective_mark(struct communicator *comm, struct collective what, const MPI_Request *handle)
{
	uint64_t serial = comm ? take_serial() : 0;
	bool is_symmetric = what.sent && what.received == what.sent;

	if (comm) {
		struct mpi_step step = {
			.kind = STEP_COLLECTIVE,
			.flags = (handle ? 0 : STEP_BLOCKING) | (is_symmetric ? STEP_SYMMETRIC : 0),
			.communicator = comm->number,
			.peer = what.root,
			.tag = (int32_t)comm->collectives++,
			.ordinal = what.shape,
			.serial = serial,
			.bytes = what.sent,
		};

		mark_step(&step);
		step.kind = STEP_VOLUME;
		step.bytes = what.received;
		if (what.received && !is_symmetric)
			mark_step(&step);
		if (what.shape == SHAPE_NEIGHBOURS)
			mark_sources(comm, step);
	} else if (!handle) {
		mark_kind(STEP_UNKNOWN, 0);
	}
	if (handle)
		request_add(&(struct request){ .collective = serial,
					       .is_unknown = !comm,
					       .is_active = true },
			    (uintptr_t)*handle, &requests);
}

/* A buffer's parts, one for each rank. Each count and type is in an array, or is one for all. */
struct parts {
	MPI_Count count;
	const void *counts;
	size_t count_size;
	MPI_Datatype type;
	const MPI_Datatype *types;
};

#define EVEN(each, its_type) ((struct parts){ each, .type = (its_type) })
#define VARIED(array, its_type) ((struct parts){ 0, array, sizeof(*(array)), its_type })
#define TYPED(array, its_types) ((struct parts){ 0, array, sizeof(*(array)), .types = (its_types) })

static MPI_Count count_at(struct parts parts, int i)
{
	if (!parts.counts)
		return parts.count;
	return parts.count_size == sizeof(int) ? ((const int *)parts.counts)[i]
					       : ((const MPI_Count *)parts.counts)[i];
}

static uint64_t bytes_at(struct parts parts, int i)
{
	return bytes_of(count_at(parts, i), parts.types ? parts.types[i] : parts.type);
}

/* The bytes of @n parts, but for those whose place in @ranks has no rank. That may be NULL. */
static uint64_t bytes_in(struct parts parts, int n, const int *ranks)
{
	uint64_t sum = 0;

	if (!parts.counts && !ranks)
		return bytes_of(parts.count * n, parts.type);
	for (int i = 0; i < n; i++)
		if (!ranks || ranks[i] != MPI_PROC_NULL)
			sum += parts.types ? bytes_at(parts, i) : (uint64_t)count_at(parts, i);
	return parts.types ? sum : bytes_of((MPI_Count)sum, parts.type);
}

static uint64_t bytes_for_all(const struct communicator *c, struct parts parts)
{
	return bytes_in(parts, c->n_peers, NULL);
}

/*
 * Data that goes to a root. What a rank has no use for may hold anything, and is not looked at.
 * Between two groups, a rank that is not at work takes no part.
 */
static struct collective to_root(const struct communicator *c, int root, struct parts own,
				 struct parts at_root, int n)
{
	bool is_root = c->is_inter ? root == MPI_ROOT : root == c->rank;
	struct collective what = { c->is_inter ? SHAPE_ALL : SHAPE_TO_ROOT, root };

	if (is_root)
		what.received = bytes_in(at_root, n, NULL);
	else if (root != MPI_PROC_NULL)
		what.sent = bytes_at(own, 0);
	return what;
}

static struct collective from_root(const struct communicator *c, int root, struct parts own,
				   struct parts at_root, int n)
{
	struct collective back = to_root(c, root, own, at_root, n);

	return (struct collective){ c->is_inter ? SHAPE_ALL : SHAPE_FROM_ROOT, root, back.received,
				    back.sent };
}

static struct collective both_ways(enum mpi_shape shape, MPI_Count count, MPI_Datatype type)
{
	uint64_t bytes = bytes_of(count, type);

	return (struct collective){ shape, 0, bytes, bytes };
}

static struct collective gather_all(const struct communicator *c, const void *data,
				    struct parts out, struct parts in)
{
	return (struct collective){ SHAPE_ALL, 0,
				    data == MPI_IN_PLACE ? bytes_at(in, c->rank) : bytes_at(out, 0),
				    bytes_for_all(c, in) };
}

static struct collective all_to_all(const struct communicator *c, const void *data,
				    struct parts out, struct parts in)
{
	return (struct collective){ SHAPE_ALL, 0, bytes_for_all(c, data == MPI_IN_PLACE ? in : out),
				    bytes_for_all(c, in) };
}

static struct collective reduce_scatter(const struct communicator *c, struct parts parts)
{
	return (struct collective){ SHAPE_ALL, 0, bytes_in(parts, c->size, NULL),
				    bytes_at(parts, c->rank) };
}

static struct collective with_neighbours(struct communicator *c, MPI_Comm handle, struct parts out,
					 struct parts in)
{
	const struct neighbours *n = c->neighbours =
		c->neighbours ?: find_neighbours(handle, c->rank);

	if (!n)
		return (struct collective){ SHAPE_ALL };
	return (struct collective){ SHAPE_NEIGHBOURS, 0,
				    bytes_in(out, n->n_destinations, n->ranks + n->n_sources),
				    bytes_in(in, n->n_sources, n->ranks) };
}

/*
 * @what may use the communicator as c. It is evaluated after a call that has succeeded, or else
 * before the call if another thread may free a type meanwhile.
 */
#define MARKED(call, what, handle)                                                              \
	{                                                                                       \
		struct communicator *c = communicator_hold(communicator_of(comm));              \
		struct collective found = c && is_threaded ? (what) : (struct collective){ 0 }; \
		int result = (call);                                                            \
                                                                                                \
		if (result == MPI_SUCCESS)                                                      \
			collective_mark(c, c && !is_threaded ? (what) : found, handle);         \
		communicator_release(c);                                                        \
		return result;                                                                  \
	}

/* The blocking and the immediate form of a collective. */
#define PAIR(name, immediate, parameters, arguments, what)                          \
	READER(name, (UNWRAP parameters, MPI_Comm comm))                            \
	MARKED(real(UNWRAP arguments, comm), what, NULL)                            \
	READER(immediate, (UNWRAP parameters, MPI_Comm comm, MPI_Request * handle)) \
	MARKED(real(UNWRAP arguments, comm, handle), what, handle)

/* clang-format off */
READER(Barrier, (MPI_Comm comm))
MARKED(real(comm), (struct collective){ SHAPE_ALL }, NULL)
READER(Ibarrier, (MPI_Comm comm, MPI_Request *handle))
MARKED(real(comm, handle), (struct collective){ SHAPE_ALL }, handle)

/* A buffer's parameters, its arguments and its parts, in each of the ways that MPI lays one out. */
#define EVEN_PARAMETERS(b, Count, Offset) Count b##_count, MPI_Datatype b##_type
#define EVEN_ARGUMENTS(b) b, b##_count, b##_type
#define EVEN_PARTS(b) EVEN(b##_count, b##_type)
#define VARIED_PARAMETERS(b, Count, Offset) const Count *b##_counts, const Offset *b##_at, MPI_Datatype b##_type
#define VARIED_ARGUMENTS(b) b, b##_counts, b##_at, b##_type
#define VARIED_PARTS(b) VARIED(b##_counts, b##_type)
#define TYPED_PARAMETERS(b, Count, Offset) const Count *b##_counts, const Offset *b##_at, const MPI_Datatype *b##_types
#define TYPED_ARGUMENTS(b) b, b##_counts, b##_at, b##_types
#define TYPED_PARTS(b) TYPED(b##_counts, b##_types)

#define BUFFERS(OUT, IN, Count, Offset) \
	const void *out, OUT##_PARAMETERS(out, Count, Offset), void *in, IN##_PARAMETERS(in, Count, Offset)
#define ROOTED(name, immediate, Count, Offset, OUT, IN, what) \
	PAIR(name, immediate, (BUFFERS(OUT, IN, Count, Offset), int root), \
	     (OUT##_ARGUMENTS(out), IN##_ARGUMENTS(in), root), what)
#define AMONG(name, immediate, Count, Offset, OUT, IN, how, with) \
	PAIR(name, immediate, (BUFFERS(OUT, IN, Count, Offset)), (OUT##_ARGUMENTS(out), IN##_ARGUMENTS(in)), \
	     how(c, with, OUT##_PARTS(out), IN##_PARTS(in)))
#define REDUCTION(name, immediate, count_parameter, what) \
	PAIR(name, immediate, (const void *out, void *in, count_parameter, MPI_Datatype type, MPI_Op op), \
	     (out, in, count, type, op), what)

/* @_ is what ends the names of one form. */
#define COLLECTIVES(_, Count, Offset) \
	PAIR(Bcast##_, Ibcast##_, (void *data, Count count, MPI_Datatype type, int root), (data, count, type, root), \
	     from_root(c, root, EVEN(count, type), EVEN(count, type), 1)) \
	PAIR(Reduce##_, Ireduce##_, (const void *out, void *in, Count count, MPI_Datatype type, MPI_Op op, int root), \
	     (out, in, count, type, op, root), to_root(c, root, EVEN(count, type), EVEN(count, type), 1)) \
	REDUCTION(Allreduce##_, Iallreduce##_, Count count, both_ways(SHAPE_ALL, count, type)) \
	REDUCTION(Scan##_, Iscan##_, Count count, both_ways(SHAPE_LOWER_RANKS, count, type)) \
	REDUCTION(Exscan##_, Iexscan##_, Count count, both_ways(SHAPE_LOWER_RANKS, count, type)) \
	REDUCTION(Reduce_scatter##_, Ireduce_scatter##_, const Count *count, reduce_scatter(c, VARIED(count, type))) \
	REDUCTION(Reduce_scatter_block##_, Ireduce_scatter_block##_, Count count, reduce_scatter(c, EVEN(count, type))) \
	ROOTED(Gather##_, Igather##_, Count, Offset, EVEN, EVEN, \
	       to_root(c, root, EVEN_PARTS(out), EVEN_PARTS(in), c->n_peers)) \
	ROOTED(Gatherv##_, Igatherv##_, Count, Offset, EVEN, VARIED, \
	       to_root(c, root, EVEN_PARTS(out), VARIED_PARTS(in), c->n_peers)) \
	ROOTED(Scatter##_, Iscatter##_, Count, Offset, EVEN, EVEN, \
	       from_root(c, root, EVEN_PARTS(in), EVEN_PARTS(out), c->n_peers)) \
	ROOTED(Scatterv##_, Iscatterv##_, Count, Offset, VARIED, EVEN, \
	       from_root(c, root, EVEN_PARTS(in), VARIED_PARTS(out), c->n_peers)) \
	AMONG(Allgather##_, Iallgather##_, Count, Offset, EVEN, EVEN, gather_all, out) \
	AMONG(Allgatherv##_, Iallgatherv##_, Count, Offset, EVEN, VARIED, gather_all, out) \
	AMONG(Alltoall##_, Ialltoall##_, Count, Offset, EVEN, EVEN, all_to_all, out) \
	AMONG(Alltoallv##_, Ialltoallv##_, Count, Offset, VARIED, VARIED, all_to_all, out) \
	AMONG(Alltoallw##_, Ialltoallw##_, Count, Offset, TYPED, TYPED, all_to_all, out) \
	AMONG(Neighbor_allgather##_, Ineighbor_allgather##_, Count, Offset, EVEN, EVEN, with_neighbours, comm) \
	AMONG(Neighbor_allgatherv##_, Ineighbor_allgatherv##_, Count, Offset, EVEN, VARIED, with_neighbours, comm) \
	AMONG(Neighbor_alltoall##_, Ineighbor_alltoall##_, Count, Offset, EVEN, EVEN, with_neighbours, comm) \
	AMONG(Neighbor_alltoallv##_, Ineighbor_alltoallv##_, Count, Offset, VARIED, VARIED, with_neighbours, comm) \
	AMONG(Neighbor_alltoallw##_, Ineighbor_alltoallw##_, Count, MPI_Aint, TYPED, TYPED, with_neighbours, comm)

COLLECTIVES(, int, int)
#if MPI_VERSION >= 4
COLLECTIVES(_c, MPI_Count, MPI_Aint)
#endif
/* clang-format on */
