// SPDX-License-Identifier: MIT
#include "record/mark/mpi/abi/communicator.h"

#include <dlfcn.h>
#include <string.h>

bool is_threaded;
pthread_mutex_t big_lock = PTHREAD_MUTEX_INITIALIZER;
uint64_t latest_serial;
struct exchanged *exchanged;

static struct communicator *world;
static int world_rank;
static MPI_Group world_group;
static struct handles communicators;

/* How often some members have made a communicator by themselves, by the hash of who and how. */
static struct handles repeats;

struct repeat {
	struct held held;
	uint64_t count;
};

uint64_t hash_more(uint64_t hash, uint64_t word)
{
	hash = (hash ^ hash >> 29 ^ word) * 0xbf58476d1ce4e5b9ULL + 1;
	return (hash ^ hash >> 32) * 0x94d049bb133111ebULL;
}

struct communicator *communicator_of(MPI_Comm handle)
{
	if (handle == MPI_COMM_WORLD)
		return world;
	lock();

	struct communicator *comm = handles_find(&communicators, (uintptr_t)handle, UINT64_MAX);

	unlock();
	return comm;
}

/* Gives the @ranks that a group has in the world, and frees it. Returns their hash, or 0. */
static uint64_t take_ranks(MPI_Group group, int size, int *ranks)
{
	int *own = malloc(size * sizeof(*own));
	uint64_t hash = 1;

	for (int i = 0; own && i < size; i++)
		own[i] = i;
	if (!own || PMPI_Group_translate_ranks(group, size, own, world_group, ranks))
		hash = 0;
	for (int i = 0; hash && i < size; i++)
		hash = ranks[i] == MPI_UNDEFINED ? 0 : hash_more(hash, ranks[i]) | 1;
	PMPI_Group_free(&group);
	free(own);
	return hash;
}

static struct communicator *allocate(int peers)
{
	return calloc(1, sizeof(struct communicator) + peers * sizeof(int));
}

/* Of an intercommunicator's two groups, the one whose leader has the lower rank comes first. */
static uint64_t add_remote_group(struct communicator *comm, MPI_Comm handle, uint64_t own)
{
	int leader = comm->peers[0];
	MPI_Group group;

	PMPI_Comm_remote_group(handle, &group);

	uint64_t remote = take_ranks(group, comm->n_peers, comm->peers);

	comm->members += comm->n_peers;
	if (!remote)
		return 0;
	if (leader < comm->peers[0])
		return hash_more(own, remote) | 1;
	comm->place += comm->n_peers;
	return hash_more(remote, own) | 1;
}

/* Its id is the hash of its members, so far. Returns NULL if any is outside the world. */
static struct communicator *examine(MPI_Comm handle)
{
	int is_inter, rank, size, peers;
	MPI_Group group;

	if (handle == MPI_COMM_NULL || PMPI_Comm_test_inter(handle, &is_inter) ||
	    PMPI_Comm_rank(handle, &rank) || PMPI_Comm_size(handle, &size) ||
	    (is_inter ? PMPI_Comm_remote_size : PMPI_Comm_size)(handle, &peers))
		return NULL;

	struct communicator *comm = allocate(size > peers ? size : peers);

	if (!comm)
		return NULL;
	*comm = (struct communicator){ .rank = rank,
				       .size = size,
				       .place = rank,
				       .members = size,
				       .n_peers = peers,
				       .is_inter = is_inter };
	PMPI_Comm_group(handle, &group);
	comm->id = take_ranks(group, size, comm->peers);
	if (comm->id && is_inter)
		comm->id = add_remote_group(comm, handle, comm->id);
	if (comm->id)
		return comm;
	free(comm);
	return NULL;
}

static struct communicator *enlist(struct communicator *comm, MPI_Comm handle, uint64_t origin)
{
	static uint32_t latest_number;

	if (!comm)
		return NULL;
	comm->id = hash_more(origin, comm->id);
	comm->number = count_up(&latest_number, 1);
	comm->users = 1;
	lock();

	bool is_added = handles_add(&communicators, &comm->held, (uintptr_t)handle);

	unlock();
	if (!is_added) {
		free(comm);
		return NULL;
	}
	ptmark_private_define_as(
		comm->id, DEFINE_COMMUNICATOR,
		(uint64_t[]){ comm->number, world_rank, comm->place, comm->members });
	return comm;
}

/* Each child comes of a collective, so the count of those tells the children apart. */
static uint64_t origin_in(const struct communicator *parent)
{
	return hash_more(parent->id, parent->collectives);
}

struct communicator *communicator_add_child(struct communicator *parent, MPI_Comm handle)
{
	return parent ? enlist(examine(handle), handle, origin_in(parent))
		      : communicator_add(0, handle);
}

void communicator_add_copy(struct communicator *parent, MPI_Comm handle)
{
	struct communicator *comm = parent ? allocate(parent->n_peers) : NULL;

	if (!comm)
		return;
	*comm = (struct communicator){ .id = 1,
				       .rank = parent->rank,
				       .size = parent->size,
				       .place = parent->place,
				       .members = parent->members,
				       .n_peers = parent->n_peers,
				       .is_inter = parent->is_inter };
	memcpy(comm->peers, parent->peers, comm->n_peers * sizeof(*comm->peers));
	enlist(comm, handle, origin_in(parent));
}

/* Returns 0 if there is no memory. */
static uint64_t count_repeat(uint64_t key)
{
	struct repeat *repeat = handles_find(&repeats, key, UINT64_MAX);

	if (repeat)
		return ++repeat->count;
	repeat = calloc(1, sizeof(*repeat));
	if (repeat && handles_add(&repeats, &repeat->held, key))
		return ++repeat->count;
	free(repeat);
	return 0;
}

struct communicator *communicator_add(uint64_t key, MPI_Comm handle)
{
	struct communicator *comm = examine(handle);

	if (!comm)
		return NULL;
	lock();

	uint64_t count = count_repeat(hash_more(key, comm->id));

	unlock();
	return enlist(comm, handle, ~hash_more(key, count));
}

void communicator_release(struct communicator *comm)
{
	if (!comm ||
	    (is_threaded ? __atomic_sub_fetch(&comm->users, 1, __ATOMIC_ACQ_REL) : --comm->users))
		return;
	free(comm->neighbours);
	free(comm);
}

void communicator_forget(MPI_Comm handle, uint64_t then)
{
	lock();

	struct communicator *comm = handles_find(&communicators, (uintptr_t)handle, then);

	if (comm)
		handles_remove(&communicators, &comm->held);
	unlock();
	communicator_release(comm);
}

static bool is_in_same_file(const void *a, const void *b)
{
	Dl_info first, second;

	return dladdr(a, &first) && dladdr(b, &second) && first.dli_fbase == second.dli_fbase;
}

/*
 * Takes what the program's MPI has for MPI_COMM_WORLD, or 0 if that is not known, and its
 * PMPI_Comm_rank. Returns MPI_COMM_WORLD, or 0 if this library was built for another MPI.
 */
EXPORTED uintptr_t ptmpi_start(uintptr_t its_world, const void *its_function);

uintptr_t ptmpi_start(uintptr_t its_world, const void *its_function)
{
	int level, size;

	if ((its_world && its_world != (uintptr_t)MPI_COMM_WORLD) ||
	    !is_in_same_file(its_function, PMPI_Comm_rank) || PMPI_Query_thread(&level) ||
	    PMPI_Comm_size(MPI_COMM_WORLD, &size) || PMPI_Comm_rank(MPI_COMM_WORLD, &world_rank) ||
	    PMPI_Comm_group(MPI_COMM_WORLD, &world_group))
		return 0;
	is_threaded = level == MPI_THREAD_MULTIPLE;
	exchanged = calloc(size, sizeof(*exchanged));
	world = exchanged ? communicator_add(0, MPI_COMM_WORLD) : NULL;
	if (world)
		communicator_add(1, MPI_COMM_SELF);
	return world ? (uintptr_t)MPI_COMM_WORLD : 0;
}
