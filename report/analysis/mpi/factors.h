/* The POP efficiency factors. docs/efficiency.md has their formulas. */
#pragma once

#include "report/analysis/mpi/usage.h"

enum factor {
	PARALLEL,
	LOAD_BALANCE,
	COMMUNICATION,
	/* These three and OpenMP's are given only for a program that has both. */
	MPI_PARALLEL,
	MPI_LOAD_BALANCE,
	MPI_COMMUNICATION,
	SERIALISATION,
	TRANSFER,
	OPENMP_PARALLEL,
	OPENMP_LOAD_BALANCE,
	OPENMP_COMMUNICATION,
	SYSTEM,
	FACTORS,
};

/* The mean and the greatest of some threads' times. */
struct load {
	double mean, most;
	u32 busiest; /* a row */
};

struct factors {
	double value[FACTORS]; /* NAN where the recording cannot tell */
	size_t n_threads, n_callers, n_ranks;
	size_t job_size; /* more than that if some ranks are not among the inputs */
	bool is_hybrid;
	const char *no_ideal; /* why there is no serialisation or transfer, or NULL */
	struct load useful;
	struct load outside, outside_net; /* of MPI: with and without the system's part */
	double system_ns, system_in_mpi_ns; /* the mean of a thread, and the sum of all */
};

/* Returns NULL, or a sentence on why there are no factors. */
const char *factors_find(struct factors *f, const struct usage *usage);
