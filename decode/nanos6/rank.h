/* One process of a Nanos6 trace: what its metadata says, and how its times become its node's. */
#pragma once

#include "decode/ctf/ctf.h"
#include "decode/nanos6/folders.h"
#include "decode/source.h"

struct rank {
	struct source source;
	struct rank_folders folders;
	struct ctf_facts facts;
	const char *binary;
	s32 pid, number, job_size; /* the number is NO_ID outside MPI */

	enum host_clock clock;
	u64 start; /* that clock at the trace's time 0 */
	s64 correction; /* from the trace's time to that of rank 0 */

	/* The rest is filled in by nanos6_place(). */
	const struct rank
		*anchor; /* whose clock places it: itself if it is tied, else another rank */
	bool tied; /* it shares its node with a perf recording */
	bool kernel_is_recorded; /* that recording has the scheduler's events */
	u32 cpus; /* how many it ran on */
	bool floats; /* its CPU numbers are not the node's, so the kernel's events place its workers
		      */
};

typedef VEC(struct rank *) rank_list;

/* Reads the metadata in the rank's folders. Returns -1 after reporting an error. */
int rank_describe(struct rank *rank);

/* The number that the metadata has under @key, or @otherwise. */
s64 rank_fact_number(const struct rank *rank, const char *key, s64 otherwise);

/* Converts a time in the trace to the clock of the rank's node. */
u64 rank_node_time(const struct rank *rank, u64 trace_time);
/* The own_time() of a rank's source. */
u64 rank_own_time(const struct source *source, u64 node_time);

void rank_free(struct rank *rank);
