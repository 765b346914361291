#include "report/mpi/abi/library.h"

#include <limits.h>
#include <mpi.h>
#include <stdio.h>

#include "lib/sys.h"

#define TAG 0
#define SPINNING_NS 20000
#define LONGEST_NAP_NS (4 * NS_PER_MS)
#define NAP_DIVISOR 4
#define LAST_WORDS_NS (200 * NS_PER_MS)

/*
 * MPI spins while it waits, which takes the CPU from the processes that it waits for, if they share
 * one. A nap that grows with the wait costs few polls, and delays by only a part of it.
 */
static void nap(u64 since)
{
	u64 waited = clock_ns(CLOCK_MONOTONIC) - since;

	if (waited > SPINNING_NS)
		nanosleep(&(struct timespec){ 0, (long)MIN(waited / NAP_DIVISOR, LONGEST_NAP_NS) },
			  NULL);
}

static void await(MPI_Request *request)
{
	u64 since = clock_ns(CLOCK_MONOTONIC);

	for (int done; MPI_Test(request, &done, MPI_STATUS_IGNORE), !done;)
		nap(since);
}

/* It may come on any thread. Hydra drops the messages that it has not yet passed on. */
static void end_job(void)
{
	nanosleep(&(struct timespec){ 0, LAST_WORDS_NS }, NULL);
	MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static void give_up(const char *why)
{
	fprintf(stderr, "pt-report-mpi: %s\n", why);
	end_job();
}

static void *resized(void *at, size_t size)
{
	void *moved = realloc(at, size ?: 1);

	if (!moved)
		give_up("out of memory");
	return moved;
}

static int count_of(size_t size)
{
	if (size > INT_MAX)
		give_up("one node has more than 2 GB to tell at once\n  Convert with pt-report.");
	return (int)size;
}

static void make_room(buffer *data, size_t size)
{
	if (size > data->room)
		data->at = resized(data->at, data->room = size);
	data->n = size;
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not take await() for a wait
static void send_to(unsigned to, const void *data, size_t size)
{
	MPI_Request request;

	MPI_Isend(data, count_of(size), MPI_BYTE, (int)to, TAG, MPI_COMM_WORLD, &request);
	await(&request);
}

static void receive_from(unsigned from, buffer *data)
{
	u64 since = clock_ns(CLOCK_MONOTONIC);
	MPI_Request request;
	MPI_Status status;
	int size;

	for (int came; MPI_Iprobe((int)from, TAG, MPI_COMM_WORLD, &came, &status), !came;)
		nap(since);
	MPI_Get_count(&status, MPI_BYTE, &size);
	make_room(data, size);
	MPI_Irecv(data->at, size, MPI_BYTE, (int)from, TAG, MPI_COMM_WORLD, &request);
	await(&request);
}

static void broadcast(buffer *data)
{
	int size = count_of(data->n);
	MPI_Request request;

	MPI_Ibcast(&size, 1, MPI_INT, 0, MPI_COMM_WORLD, &request);
	await(&request);
	make_room(data, size);
	MPI_Ibcast(data->at, size, MPI_BYTE, 0, MPI_COMM_WORLD, &request);
	await(&request);
}

static void exchange(const buffer *out, buffer *in)
{
	int ranks, started = 0;

	MPI_Comm_size(MPI_COMM_WORLD, &ranks);

	int *sent = resized(NULL, 2 * sizeof(*sent) * ranks), *coming = sent + ranks;
	MPI_Request *requests = resized(NULL, 2 * sizeof(MPI_Request) * ranks);

	for (int rank = 0; rank < ranks; rank++)
		sent[rank] = count_of(out[rank].n);
	MPI_Ialltoall(sent, 1, MPI_INT, coming, 1, MPI_INT, MPI_COMM_WORLD, requests);
	await(requests);
	for (int rank = 0; rank < ranks; rank++) {
		make_room(&in[rank], coming[rank]);
		if (coming[rank])
			MPI_Irecv(in[rank].at, coming[rank], MPI_BYTE, rank, TAG, MPI_COMM_WORLD,
				  &requests[started++]);
		if (sent[rank])
			MPI_Isend(out[rank].at, sent[rank], MPI_BYTE, rank, TAG, MPI_COMM_WORLD,
				  &requests[started++]);
	}
	while (started)
		await(&requests[--started]);
	free(requests);
	free(sent);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static void join(struct team *team)
{
	int level, rank, size;

	/* Only end_job() needs more than MPI_THREAD_FUNNELED. */
	MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	*team = (struct team){ rank,	  size,	    send_to, receive_from,
			       broadcast, exchange, end_job, team->guard };
}

static void leave(void)
{
	MPI_Finalize();
}

__attribute__((visibility("default"))) const struct team_library ptprv_team = { join, leave };
