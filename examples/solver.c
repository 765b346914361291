/*
 * A marked program: Jacobi iterations on two threads, of which one iteration is slow because it
 * writes a checkpoint.
 */
#include <math.h>
#include <pthread.h>
#include <ptmark.h>
#include <stdio.h>
#include <time.h>

#define SIZE 256
#define THREADS 2
#define ITERATIONS 200
#define CHECKPOINT_AT 120

static double grid[2][SIZE][SIZE];
static pthread_barrier_t barrier;

static double sweep(int from, int first, int last)
{
	PTMARK_SCOPE("sweep");
	double(*old)[SIZE] = grid[from], change = 0;

	for (int i = first; i < last; i++) {
		for (int j = 1; j < SIZE - 1; j++) {
			grid[!from][i][j] =
				(old[i - 1][j] + old[i + 1][j] + old[i][j - 1] + old[i][j + 1]) / 4;
			change += fabs(grid[!from][i][j] - old[i][j]);
		}
	}
	return change;
}

/* Stands for a slow disk. */
static void checkpoint(void)
{
	PTMARK_BEGIN("checkpoint");
	PTMARK_INSTANT("writing the grid");
	PTMARK(ptmark_address(grid));
	nanosleep(&(struct timespec){ .tv_nsec = 20000000 }, NULL);
	PTMARK_END();
}

static void *solve(void *arg)
{
	int number = *(int *)arg, rows = (SIZE - 2) / THREADS;
	ptmark_id change = ptmark_counter("change", "K", 3), meeting = ptmark_name("barrier");

	for (int iteration = 0; iteration < ITERATIONS; iteration++) {
		PTMARK_BEGIN("iteration");
		ptmark_set(change,
			   sweep(iteration % 2, 1 + number * rows, 1 + (number + 1) * rows));
		if (number == 0 && iteration == CHECKPOINT_AT)
			checkpoint();
		PTMARK_END();

		PTMARK(ptmark_begin_waiting(meeting));
		pthread_barrier_wait(&barrier);
		PTMARK_END();
	}
	return NULL;
}

int main(void)
{
	pthread_t threads[THREADS];
	int numbers[THREADS];

	for (int j = 0; j < SIZE; j++)
		grid[0][0][j] = grid[1][0][j] = grid[0][SIZE - 1][j] = grid[1][SIZE - 1][j] = 100;
	pthread_barrier_init(&barrier, NULL, THREADS);
	for (int i = 0; i < THREADS; i++) {
		numbers[i] = i;
		pthread_create(&threads[i], NULL, solve, &numbers[i]);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	printf("%d iterations; %.1f K near the edge\n", ITERATIONS, grid[0][4][SIZE / 2]);
	return 0;
}
