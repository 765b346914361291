/* A node's events are all timed by one clock. This ties the host's other clocks to it. */
#pragma once

#include "model/curve.h"

enum host_clock {
	HOST_PERF,
	HOST_MONOTONIC,
	HOST_RAW,
	HOST_TICKS,
	HOST_REALTIME,
	HOST_CLOCKS,
	HOST_OTHER
};

extern const char *const host_clock_names[];

/* Every clock at one instant; 0 for one that was not read. */
struct reading {
	u64 at[HOST_CLOCKS];
	u64 error; /* of each, at most */
};

/* A rank was in a barrier of its job from @before to @after, by HOST_RAW. */
struct barrier {
	u64 serial, rank, before, after, job_size;
};

/* What the kernel said of CLOCK_REALTIME when the recording began. */
struct ntp_status {
	bool known, synchronized;
	u64 max_error, estimated_error; /* ns */
};

struct node_clock {
	enum host_clock id;
	VEC(struct reading) readings; /* in order */
	struct knot dated; /* perf's one reading of this clock and CLOCK_REALTIME, or zeros */
	struct ntp_status ntp;
	VEC(struct barrier) barriers;
};

enum align_method {
	ALIGN_NONE, /* there is no other clock to align with, or no event */
	ALIGN_REALTIME,
	ALIGN_MPI,
	ALIGN_BY_HAND,
	ALIGN_RUNTIME, /* a task runtime has timed its ranks by one clock */
};

/* How a node's time becomes the trace's. */
struct alignment {
	enum align_method method;
	u64 bound; /* ns, or 0 if unknown: two nodes are off by at most the sum of theirs */
	u64 correction; /* the most that MPI's barriers moved it by */
	u64 tightened; /* the most that MPI's messages then moved it by, against some other node */
	s64 offset; /* as given by hand */
	struct curve common; /* to the real time that all nodes share */
};

/*
 * Keeps a reading if it has the node's own clock, and no clock but CLOCK_REALTIME steps back.
 * Another recording's readings may extend the series, or fill its holes.
 */
void clock_add_reading(struct node_clock *clock, struct reading reading);

/* Whether times can be converted between @other and the node's clock. */
bool clock_is_tied(const struct node_clock *clock, enum host_clock other);

/*
 * CLOCK_REALTIME as a function of the node's clock, as if nobody had set it since the first
 * reading. It has no knots if nothing ties the two clocks. @step is the most that it was set by, or
 * 0.
 */
struct curve clock_realtime(const struct node_clock *clock, u64 *step);

/* Between readings the rate is taken as steady, and beyond them as that of the whole. */
u64 clock_convert(const struct node_clock *clock, enum host_clock from, enum host_clock to,
		  u64 time);
