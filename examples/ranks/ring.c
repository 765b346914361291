/*
 * An MPI program for SimGrid, which runs all ranks on one thread. Any MPI call may let another
 * rank run, so each is followed by ptmark_rank().
 */
#include <mpi.h>
#include <ptmark.h>
#include <stdio.h>

#define LAPS 3

/* Each rank has its own copy of these, all at the same address. */
int rank;
long token;

static void pass_on(int ranks)
{
	PTMARK_SCOPE("exchange");
	MPI_Sendrecv_replace(&token, 1, MPI_LONG, (rank + 1) % ranks, 0, (rank + ranks - 1) % ranks,
			     0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	ptmark_rank(rank);
}

int main(int argc, char **argv)
{
	char name[32];
	int ranks;

	MPI_Init(&argc, &argv);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	ptmark_rank(rank);
	token = rank + 1;
	snprintf(name, sizeof(name), "part %d", rank);

	PTMARK_BEGIN(name);
	for (int lap = 0; lap < LAPS; lap++) {
		pass_on(ranks);
		ptmark_address(&token);
		ptmark_set(ptmark_counter("token", NULL, 0), (double)token);
	}
	PTMARK_END();
	ptmark_thread();
	MPI_Finalize();
	return 0;
}
