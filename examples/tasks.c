/*
 * An OpenMP task program that knows nothing of ptprv: heat spreads over a plate in a wavefront of
 * blocks, and a recursive sum follows.
 *
 *	gcc -O2 -g -fopenmp tasks.c -o tasks
 *	pt-record --openmp -a -- ./tasks
 */
#include <stdio.h>

#define BLOCKS 6
#define SIDE 128
#define SWEEPS 4
#define CELLS (BLOCKS * SIDE)
#define ROWS_AT_ONCE 48

static double plate[CELLS + 2][CELLS + 2];

static void relax(int row, int column)
{
	for (int i = row * SIDE + 1; i <= (row + 1) * SIDE; i++)
		for (int j = column * SIDE + 1; j <= (column + 1) * SIDE; j++)
			plate[i][j] = (plate[i - 1][j] + plate[i + 1][j] + plate[i][j - 1] +
				       plate[i][j + 1]) /
				      4;
}

/* A block waits for those above it and to its left. */
static void sweep(void)
{
	__attribute__((unused)) static char done[BLOCKS + 1][BLOCKS + 1];

	for (int i = 0; i < BLOCKS; i++) {
		for (int j = 0; j < BLOCKS; j++) {
#pragma omp task depend(in : done[i][j + 1], done[i + 1][j]) depend(out : done[i + 1][j + 1])
			relax(i, j);
		}
	}
#pragma omp taskwait
}

static double heat(int first, int rows)
{
	double upper = 0, lower = 0;

	if (rows <= ROWS_AT_ONCE) {
		for (int i = first; i < first + rows; i++)
			for (int j = 1; j <= CELLS; j++)
				upper += plate[i][j];
		return upper;
	}
#pragma omp task shared(upper)
	upper = heat(first, rows / 2);
#pragma omp task shared(lower)
	lower = heat(first + rows / 2, rows - rows / 2);
#pragma omp taskwait
	return upper + lower;
}

int main(void)
{
	double total = 0;

#pragma omp parallel for
	for (int i = 0; i < CELLS + 2; i++)
		for (int j = 0; j < CELLS + 2; j++)
			plate[i][j] = i ? 1 : 100;

#pragma omp parallel
#pragma omp single
	{
		for (int i = 0; i < SWEEPS; i++)
			sweep();
		total = heat(1, CELLS);
	}
	printf("mean temperature: %.4f\n", total / (CELLS * CELLS));
	return 0;
}
