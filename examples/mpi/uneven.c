/*
 * An MPI program with an imbalance: even ranks take three times as long over a step as odd ones,
 * which wait for them. The work is a sleep, so that this holds with any number of CPUs.
 *
 *	mpicc uneven.c $(pkg-config --cflags --libs ptmark) -o uneven
 *	mpirun -np 4 pt-record -a --mpi -- ./uneven
 */
#include <mpi.h>
#include <ptmark.h>
#include <stdio.h>
#include <unistd.h>

#define STEPS 5
#define LIGHT_US 100000

static int work(int rank)
{
	char name[32];

	snprintf(name, sizeof(name), "part %d", rank);
	PTMARK_SCOPE(name);
	usleep(rank % 2 ? LIGHT_US : 3 * LIGHT_US);
	return rank + 1;
}

int main(int argc, char **argv)
{
	int rank, sum = 0;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int step = 0; step < STEPS; step++) {
		int part = work(rank);

		MPI_Allreduce(&part, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	}
	if (rank == 0)
		printf("sum %d\n", sum);
	MPI_Finalize();
	return 0;
}
