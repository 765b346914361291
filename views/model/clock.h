/* A node's events are all timed by one clock. This ties the host's other clocks to it. */
#pragma once

#include "lib/mem.h"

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
};

struct node_clock {
	enum host_clock id;
	VEC(struct reading) readings; /* in order */
};

/* Keeps a reading if it has the node's own clock, and no clock but the calendar steps back. */
void clock_add_reading(struct node_clock *clock, struct reading reading);

/* Whether times can be converted between @other and the node's clock. */
bool clock_is_tied(const struct node_clock *clock, enum host_clock other);

/* Between readings the rate is taken as steady, and beyond them as that of the whole. */
u64 clock_convert(const struct node_clock *clock, enum host_clock from, enum host_clock to,
		  u64 time);
