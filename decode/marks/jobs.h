/*
 * The jobs that a program reports with their own times, and the dependences between them. They come
 * in any order, so they are sorted here, and given rows on which no two overlap.
 */
#pragma once

#include "decode/marks/owners.h"
#include "decode/source.h"
#include "lib/formats/marks.h"
#include "model/resolve/mark_reader.h"

/* All zeros is no jobs. */
struct jobs {
	VEC(struct job_writer) writers;
	VEC(struct job) jobs;
	VEC(struct dependence) dependences;
	VEC(struct job_edge) edges; /* in time order */
	u64 whole_from; /* a job that was reported before this may be missing, or 0 */
	size_t next;
	struct event_class *const *classes; /* by enum mark_class */
	struct event event;
	struct mark_payload payload;
};

/* In the first pass, takes a DEFINE_JOB or a DEFINE_DEPENDENCE of a process. */
void jobs_add(struct jobs *j, const struct origin *origin, const struct definition *definition);

/* When the job of a DEFINE_JOB ends by the node's clock, or 0 if its times cannot be right. */
u64 jobs_end_of(const struct node_clock *clock, const struct definition *definition);

/* Once the node's threads are known, adds the rows, and warns of what cannot be drawn. */
void jobs_settle(struct jobs *j, struct source *source, struct mark_reader *reader,
		 struct owners *owners);

/* Returns the time of the next event, or U64_MAX after the last. */
u64 jobs_next_time(const struct jobs *j);
/* Takes that event, which is valid until the next call. Returns NULL after the last. */
const struct event *jobs_take(struct jobs *j);

void jobs_free(struct jobs *j);
