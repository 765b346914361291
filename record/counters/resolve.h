/* From perf's name for an event to what perf_event_open() takes. */
#pragma once

#include <linux/perf_event.h>

#include "lib/mem.h"

/* A counter on one PMU. */
struct counter_part {
	struct perf_event_attr attr; /* size, type, configs and what the modifiers say; no more */
	const char *cpus; /* the PMU's list of those to open it on, or NULL for any */
	bool shared; /* belongs to a socket or a device, and cannot follow a process */
};

/* The sum of its parts: one for each memory controller, say, or each kind of core. */
struct counter {
	const char *name; /* as given, or what its name= term says */
	const char *unit; /* of a count times the scale; "" for plain events */
	double scale;
	bool is_level; /* tells how much there is now, and does not add up */
	bool has_modes; /* :u, :k or :h was given */
	VEC(struct counter_part) parts;
};

/*
 * Returns NULL, or the text of an error with its way out. Names that neither the kernel's ABI nor
 * sysfs defines are put to the program @perf, unless that is NULL. All strings are names.
 * Call counter_free() in either case.
 */
const char *counter_resolve(struct counter *counter, const char *name, const char *perf);
void counter_free(struct counter *counter);
