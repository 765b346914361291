/* Clauses on the code that is behind a low factor. Each is interned. */
#pragma once

#include "model/mpi.h"
#include "report/analysis/mpi/factors.h"

/* What the finding on the factors is made from. */
struct limit {
	const struct factors *f;
	const struct usage *usage;
	const struct trace *trace;
	const struct table *calls; /* the table "mpi_calls", or NULL */
};

/* How far the busiest rank is ahead, and with samples in which function. */
const char *describe_lead(const struct limit *l);
/* Where OpenMP's threads waited, or NULL. */
const char *describe_thread_waits(const struct limit *l);

struct top_site {
	const char *clause; /* "; LEAD MPI_Send at f (f.c:1)", or "" */
	enum mpi_call call;
	u64 all_ns; /* of all sites */
};

/* The site that has most in the column @key. MPI's start and end are left out. */
struct top_site find_top_site(const struct limit *l, const char *lead, const char *key);
