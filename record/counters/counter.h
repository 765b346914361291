/* A counter, in the terms that perf_event_open() takes. All of its strings are interned. */
#pragma once

#include <linux/perf_event.h>

#include "lib/mem.h"

/* A counter on one PMU. */
struct counter_part {
	struct perf_event_attr attr; /* only the size, type, configs and modifiers are set */
	const char *cpus; /* the list of CPUs that the PMU can be opened on, or NULL for any */
	bool shared; /* belongs to a socket or a device, and cannot follow a process */
};

/* The sum of its parts. There is a part for each memory controller, say, or each kind of core. */
struct counter {
	const char *name; /* as given, or the value of its name= term */
	const char *unit; /* of a count times the scale; "" for plain events */
	double scale;
	bool is_level; /* a reading is a current amount, not a running total */
	bool has_modes; /* :u, :k or :h was given */
	VEC(struct counter_part) parts;
};

static inline void counter_free(struct counter *counter)
{
	vec_free(&counter->parts);
}
