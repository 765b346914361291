/*
 * Exchanges messages in every way that MPI has, on 4 ranks. Each receiver prints what it got, from
 * the message's own contents: the sender's and its own rank in the world, the tag and the bytes.
 * The argument "threads" or "collectives" asks for that in place of the rest.
 */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RANKS 4
#define ROOM 40000 /* ints: more than any MPI sends eagerly */
#define THREADS 3
#define MANY 300
#define NARROW_COMMUNICATORS 1024
#define WORLD MPI_COMM_WORLD

static int rank, next, previous;

static int *message(int tag, int count)
{
	int *data = calloc(count, sizeof(int));

	data[0] = rank;
	data[1] = tag;
	data[2] = count;
	return data;
}

static int *room(void)
{
	return calloc(ROOM, sizeof(int));
}

static void got(int *data)
{
	dprintf(STDOUT_FILENO, "%d %d %d %zu\n", data[0], rank, data[1], data[2] * sizeof(int));
	free(data);
}

/* Its buffer is never freed, and its request is. */
static void send_off(int to, int tag, int count, MPI_Comm comm)
{
	MPI_Request request;

	MPI_Isend(message(tag, count), count, MPI_INT, to, tag, comm, &request);
	MPI_Request_free(&request);
}

static void receive(int from, int tag, MPI_Comm comm)
{
	int *in = room();

	MPI_Recv(in, ROOM, MPI_INT, from, tag, comm, MPI_STATUS_IGNORE);
	got(in);
}

static void blocking(void)
{
	int (*const sends[])(const void *, int, MPI_Datatype, int, int,
			     MPI_Comm) = { MPI_Send, MPI_Ssend, MPI_Bsend, MPI_Rsend };
	MPI_Datatype triple;
	MPI_Request request;
	int *in;

	MPI_Buffer_attach(room(), ROOM * sizeof(int));
	for (int i = 0; i < 4; i++) {
		MPI_Irecv(in = room(), ROOM, MPI_INT, previous, i, WORLD, &request);
		MPI_Barrier(WORLD);
		sends[i](message(i, 3 + i), 3 + i, MPI_INT, next, i, WORLD);
		MPI_Wait(&request, MPI_STATUS_IGNORE);
		got(in);
	}
	MPI_Type_contiguous(3, MPI_INT, &triple);
	MPI_Type_commit(&triple);
	MPI_Sendrecv(message(5, 30000), 10000, triple, next, 5, in = room(), ROOM, MPI_INT,
		     MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
	got(in);
	MPI_Type_free(&triple);
	MPI_Barrier(WORLD);
	MPI_Sendrecv_replace(in = message(6, 7), 7, MPI_INT, previous, 6, next, 6, WORLD,
			     MPI_STATUS_IGNORE);
	got(in);
	MPI_Sendrecv(message(7, 3), 3, MPI_INT, rank, 7, in = room(), 3, MPI_INT, rank, 7, WORLD,
		     MPI_STATUS_IGNORE);
	got(in);
	MPI_Sendrecv(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, room(), 1, MPI_INT, MPI_PROC_NULL, 0,
		     WORLD, MPI_STATUS_IGNORE);
}

/* Completes all of some requests, in one of seven ways. */
static void complete(int way, int count, MPI_Request *requests)
{
	int places[2 * MANY], found, done = 0;

	for (int i = 0; done < count; i++, done += found) {
		found = 1;
		if (way == 0)
			MPI_Wait(&requests[count - 1 - i], MPI_STATUS_IGNORE);
		if (way == 1)
			MPI_Waitany(count, requests, places, MPI_STATUS_IGNORE);
		if (way == 2)
			MPI_Waitsome(count, requests, &found, places, MPI_STATUSES_IGNORE);
		if (way == 3)
			MPI_Test(&requests[done], &found, MPI_STATUS_IGNORE);
		if (way == 4)
			MPI_Testany(count, requests, places, &found, MPI_STATUS_IGNORE);
		if (way == 5)
			MPI_Testsome(count, requests, &found, places, MPI_STATUSES_IGNORE);
		if (way == 6)
			MPI_Testall(count, requests, &found, MPI_STATUSES_IGNORE);
		found *= way == 6 ? count : 1;
	}
}

/* Messages of one channel differ in size, so a wrong order cannot pass. */
static void nonblocking(void)
{
	MPI_Request requests[2 * MANY];
	int *in[MANY];

	for (int way = 0; way < 7; way++) {
		int count = way ? 6 : MANY;

		for (int i = 0; i < count; i++)
			MPI_Irecv(in[i] = room(), ROOM, MPI_INT, i % 2 ? MPI_ANY_SOURCE : previous,
				  i % 3 ? MPI_ANY_TAG : way, WORLD, &requests[i]);
		for (int i = 0; i < count; i++)
			(i % 2 ? MPI_Isend : MPI_Issend)(message(way, 3 + i), 3 + i, MPI_INT, next,
							 way, WORLD, &requests[count + i]);
		complete(way, 2 * count, requests);
		for (int i = 0; i < count; i++)
			got(in[i]);
	}
}

static void any_source(void)
{
	for (int i = 0; i < 5; i++) {
		if (rank)
			MPI_Send(message(i % 2, 3 + rank + i), 3 + rank + i, MPI_INT, 0, i % 2,
				 WORLD);
		for (int from = 1; !rank && from < RANKS; from++)
			receive(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD);
	}
}

static void persistent(void)
{
	MPI_Request requests[2];
	int *in = room();

	MPI_Recv_init(in, ROOM, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &requests[0]);
	MPI_Send_init(message(1, 20000), 20000, MPI_INT, next, 1, WORLD, &requests[1]);
	for (int i = 0; i < 4; i++) {
		MPI_Start(&requests[0]);
		MPI_Startall(1, &requests[1]);
		MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
		MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
		got(memcpy(room(), in, 3 * sizeof(int)));
	}
	MPI_Request_free(&requests[0]);
	MPI_Request_free(&requests[1]);
}

static void probes(void)
{
	MPI_Message first, second;
	MPI_Request request;
	int *in, found = 0;

	for (int i = 0; i < 4; i++)
		send_off(next, 1, 3 + i, WORLD);
	MPI_Mprobe(MPI_ANY_SOURCE, 1, WORLD, &first, MPI_STATUS_IGNORE);
	while (!found)
		MPI_Improbe(previous, MPI_ANY_TAG, WORLD, &found, &second, MPI_STATUS_IGNORE);
	MPI_Probe(previous, 1, WORLD, MPI_STATUS_IGNORE);
	receive(previous, 1, WORLD);
	MPI_Imrecv(in = room(), ROOM, MPI_INT, &second, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	got(in);
	MPI_Mrecv(in = room(), ROOM, MPI_INT, &first, MPI_STATUS_IGNORE);
	got(in);
	for (found = 0; !found;)
		MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, MPI_STATUS_IGNORE);
	receive(previous, 1, WORLD);
}

static void cancelled(void)
{
	MPI_Request requests[2];

	for (int i = 0; i < 2; i++) {
		MPI_Irecv(room(), ROOM, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &requests[i]);
		MPI_Cancel(&requests[i]);
	}
	MPI_Request_free(&requests[1]);
	MPI_Barrier(WORLD);
	send_off(next, 1, 5, WORLD);
	receive(previous, 1, WORLD);
	MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

static int make_communicators(MPI_Comm *all)
{
	static const int sizes[] = { 2, 2 }, yes[] = { 1, 1 }, kept[] = { 0, 1 };
	static const int index[] = { 1, 2, 3, 4 }, edges[] = { 1, 0, 3, 2 },
			 order[] = { 3, 1, 0, 2 };
	MPI_Group world, shuffled;
	MPI_Request request;
	int n = 0;

	MPI_Comm_group(WORLD, &world);
	MPI_Group_incl(world, RANKS, order, &shuffled);
	MPI_Comm_split(WORLD, rank % 2, -rank, &all[n++]);
	MPI_Intercomm_create(all[0], 0, WORLD, rank % 2 ? 2 : 3, 9, &all[n++]);
	MPI_Intercomm_merge(all[1], rank % 2, &all[n++]);
	MPI_Comm_dup(all[1], &all[n++]);
	MPI_Cart_create(WORLD, 2, sizes, yes, 1, &all[n++]);
	MPI_Cart_sub(all[4], kept, &all[n++]);
	for (int i = 0; i < 2; i++) {
		MPI_Comm_dup(WORLD, &all[n++]);
		MPI_Comm_create_group(WORLD, shuffled, 1, &all[n++]);
	}
	MPI_Comm_dup_with_info(WORLD, MPI_INFO_NULL, &all[n++]);
	MPI_Comm_idup(all[0], &all[n++], &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_Comm_create(WORLD, shuffled, &all[n++]);
	MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL, &all[n++]);
	MPI_Graph_create(WORLD, RANKS, index, edges, 0, &all[n++]);
	MPI_Dist_graph_create(WORLD, 1, &rank, yes, &next, yes, MPI_INFO_NULL, 0, &all[n++]);
	MPI_Dist_graph_create_adjacent(WORLD, 1, &previous, yes, 1, &next, yes, MPI_INFO_NULL, 0,
				       &all[n++]);
#if MPI_VERSION >= 4
	MPI_Comm_create_from_group(shuffled, "tag", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &all[n++]);
#endif
	return n;
}

/* All have one tag, and are received in the opposite order. The handles are then used again. */
static void communicators(void)
{
	MPI_Comm all[32];

	for (int round = 0; round < 2; round++) {
		int n = make_communicators(all), own, size;

		for (int i = 0; i < n; i++) {
			MPI_Comm_rank(all[i], &own);
			MPI_Comm_size(all[i], &size);
			send_off((own + 1) % size, 1, 3 + i, all[i]);
		}
		while (n--) {
			receive(MPI_ANY_SOURCE, 1, all[n]);
			MPI_Comm_free(&all[n]);
		}
		/* The second round's numbers are too large for a narrow step. */
		for (int i = 0; !round && i < NARROW_COMMUNICATORS; i++) {
			MPI_Comm_dup(MPI_COMM_SELF, all);
			MPI_Comm_free(all);
		}
	}
}

/* What MPI ignores is left invalid. */
static void collectives(void)
{
	static const int counts[] = { 1, 2, 3, 4 }, at[] = { 0, 10, 20, 30 }, one = 1, size = RANKS;
	int *in = room(), *out = room();
	MPI_Request request;
	MPI_Comm ring;

	MPI_Cart_create(WORLD, 1, &size, &one, 0, &ring);
	MPI_Bcast(in, 5, MPI_INT, 2, WORLD);
	MPI_Gatherv(rank ? out : MPI_IN_PLACE, rank + 1, rank ? MPI_INT : MPI_DATATYPE_NULL, in,
		    rank ? NULL : counts, rank ? NULL : at, rank ? MPI_DATATYPE_NULL : MPI_INT, 0,
		    WORLD);
	MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 2, MPI_INT, WORLD);
	MPI_Scan(out, in, 3, MPI_INT, MPI_SUM, WORLD);
	MPI_Neighbor_alltoall(out, 7, MPI_INT, in, 7, MPI_INT, ring);
	MPI_Iallreduce(out, in, 6, MPI_INT, MPI_SUM, WORLD, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void *run_thread(void *argument)
{
	int tag = (int)(size_t)argument, *in;
	MPI_Request requests[2];

	for (int i = 0; i < 20; i++) {
		MPI_Irecv(in = room(), ROOM, MPI_INT, previous, tag, WORLD, &requests[0]);
		MPI_Isend(message(tag, 3 + i), 3 + i, MPI_INT, next, tag, WORLD, &requests[1]);
		MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
		got(in);
	}
	return NULL;
}

static void threads(void)
{
	pthread_t all[THREADS];

	for (size_t i = 0; i < THREADS; i++)
		pthread_create(&all[i], NULL, run_thread, (void *)i);
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(all[i], NULL);
}

static void newest(void)
{
#if MPI_VERSION >= 4
	MPI_Request request;
	int *in;

	MPI_Irecv_c(in = room(), ROOM, MPI_INT, previous, 1, WORLD, &request);
	MPI_Send_c(message(1, 9), 9, MPI_INT, next, 1, WORLD);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	got(in);
	MPI_Isendrecv(message(2, 8), 8, MPI_INT, next, 2, in = room(), ROOM, MPI_INT, previous, 2,
		      WORLD, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	got(in);
#endif
}

/* A call that fails has sent nothing, and the program gets its error. */
static void errors(void)
{
	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
	if (MPI_Send(&rank, 1, MPI_DATATYPE_NULL, next, 1, WORLD) == MPI_SUCCESS ||
	    MPI_Send(&rank, 1, MPI_INT, RANKS, 1, WORLD) == MPI_SUCCESS ||
	    MPI_Bcast(&rank, -1, MPI_INT, 0, WORLD) == MPI_SUCCESS)
		abort();
	send_off(next, 1, 3, WORLD);
	receive(previous, 1, WORLD);
}

int main(int argc, char **argv)
{
	void (*const plain[])(void) = { blocking,  nonblocking,	  any_source, persistent, probes,
					cancelled, communicators, newest,     errors };
	int is_threaded = strcmp(argv[argc - 1], "threads") == 0, level;

	MPI_Init_thread(NULL, NULL, is_threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
	MPI_Comm_rank(WORLD, &rank);
	next = (rank + 1) % RANKS;
	previous = (rank + RANKS - 1) % RANKS;
	if (is_threaded)
		threads();
	if (strcmp(argv[argc - 1], "collectives") == 0)
		collectives();
	for (size_t i = 0; argc == 1 && i < sizeof(plain) / sizeof(*plain); i++) {
		plain[i]();
		MPI_Barrier(WORLD);
	}
	return MPI_Finalize();
}
