/*
 * On one rank, prints the CPU time in ns of some calls of MPI, each the best of some rounds. With
 * two arguments it only sends that many messages, with that many of them in flight.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define ROUNDS 7
#define TURNS 100000
#define WORLD MPI_COMM_WORLD

static int in, out, found;
static MPI_Request waiting;

static double cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void irecv_send_wait(void)
{
	MPI_Request request;

	MPI_Irecv(&in, 1, MPI_INT, 0, 0, WORLD, &request);
	MPI_Send(&out, 1, MPI_INT, 0, 0, WORLD);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void isend_recv_wait(void)
{
	MPI_Request request;

	MPI_Isend(&out, 1, MPI_INT, 0, 0, WORLD, &request);
	MPI_Recv(&in, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void allreduce(void)
{
	MPI_Allreduce(&out, &in, 1, MPI_INT, MPI_SUM, WORLD);
}

static void poll(void)
{
	MPI_Test(&waiting, &found, MPI_STATUS_IGNORE);
}

static void measure(const char *name, void (*turn)(void), int calls)
{
	double best = 0;

	for (int round = 0; round < ROUNDS; round++) {
		double start = cpu_time();

		for (int i = 0; i < TURNS; i++)
			turn();

		double each = (cpu_time() - start) / TURNS / calls;

		best = !round || each < best ? each : best;
	}
	printf("%s %f\n", name, best);
}

static void flood(long messages, int in_flight)
{
	MPI_Request *requests = calloc(in_flight, sizeof(*requests));

	for (long sent = 0; sent < messages; sent += in_flight) {
		for (int i = 0; i < in_flight; i++)
			MPI_Irecv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &requests[i]);
		for (int i = 0; i < in_flight; i++)
			MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
		for (int i = in_flight; i--;)
			MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
	}
	free(requests);
}

int main(int argc, char **argv)
{
	MPI_Init(NULL, NULL);
	if (argc == 3) {
		flood(strtol(argv[1], NULL, 10), (int)strtol(argv[2], NULL, 10));
		return MPI_Finalize();
	}
	measure("Irecv,Send,Wait", irecv_send_wait, 3);
	measure("Isend,Recv,Wait", isend_recv_wait, 3);
	measure("Allreduce", allreduce, 1);
	MPI_Irecv(&in, 1, MPI_INT, 0, 1, WORLD, &waiting);
	measure("Test", poll, 1);
	MPI_Cancel(&waiting);
	MPI_Wait(&waiting, MPI_STATUS_IGNORE);
	return MPI_Finalize();
}
