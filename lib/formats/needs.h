/*
 * What a view or an analysis can need from a recording. Each need is described here once: how
 * pt-report tells that a recording meets it, and how pt-record can provide it. `pt-record --probe`,
 * the choice of views and the summary's table of sources all follow from this table.
 */
#pragma once

#include "lib/formats/groups.h"

/* The summary lists them in this order. --probe tries a view's needs in this order too. */
enum need {
	NEED_SWITCHES,
	NEED_OTHER_PROCESSES,
	NEED_WAKEUPS,
	NEED_SYSCALLS,
	NEED_IRQS,
	NEED_SOFT_IRQS,
	NEED_TICKS,
	NEED_FAULTS,
	NEED_STALLS,
	NEED_SAMPLES,
	NEED_STACKS,
	NEED_CSTATES,
	NEED_PT,
	NEED_MARKS,
	NEED_TASKS,
	NEED_BLOCK_REQUESTS,
	NEED_OWN_WAKEUPS, /* those by the recorded threads, if not all */
	NEED_SWITCH_STACKS,
	NEED_CPUFREQ,
	NEED_APERF,
	NEED_PWRE,
	NEED_PWRX,
	NEED_EXSTOP,
	NEED_PTWRITE,
	NEED_POLLED,
	NEED_THREAD_COUNTERS,
	NEED_GAPS,
	NEED_RUNTIME,
	NEED_FLUSHES,
	NEED_GPU,
	NEED_MPI,
	NEED_OPENMP,
	NEEDS,
};

typedef u64 need_set; /* a bit for each */

#define NEED(name) BIT(NEED_##name)

/* What pt-record can offer besides its groups. These are further bits of a group_set. */
#define OFFER_ALWAYS BIT(GROUPS)
#define OFFER_SWITCH_RECORDS BIT(GROUPS + 1)
#define OFFER_MEMORY_TRACEPOINTS BIT(GROUPS + 2)
#define OFFER_CYCLES BIT(GROUPS + 3)
#define OFFER_POLLED BIT(GROUPS + 4)
#define OFFER_APERF BIT(GROUPS + 5)
#define OFFER_KERNEL_EVENTS BIT(GROUPS + 6)

/* Names that hooks know a class of event by, whatever the recording calls it. */
#define ROLE_FAULTS "sample:faults" /* no fault is in two classes with this role */
#define ROLE_PROFILE "sample:profile"
#define ROLE_SWITCH_STACKS "stack:switch" /* has the stack of a thread that leaves its CPU */
#define ROLE_WAKER_STACKS "stack:waker" /* a tracepoint with the stack of a waker */
#define POLLED_BEGIN "counter:begin"
#define POLLED_FREQUENCY_BEGIN "frequency:begin"

#define NEED_CLASSES 3
#define NEED_PROVIDERS 2

struct need_info {
	const char *name; /* in the summary's table of sources; NULL if it is not listed there */
	/* Shell patterns. A class of event that fits any of them meets the need. */
	const char *classes[NEED_CLASSES];
	/* How pt-record can meet it, the best way first. */
	struct provider {
		group_set offer;
		const char *what;
	} providers[NEED_PROVIDERS];
	const char *without; /* what the summary cannot tell without it; may be NULL */
	bool must_occur; /* the class must also have events */
	/*
	 * Its views open even where it is not met. A new need must leave this unset: Perfetto's
	 * thread ids follow from the number of tracks, and would change for every recording.
	 */
	bool always_open;
	bool optional; /* it is off by default, so the summary does not mention its absence */
};

extern const struct need_info needs[NEEDS];

/* A view's name, and the needs of which it takes any one. */
struct view_needs {
	const char *name;
	need_set any_of;
};

/* Every view, up to one without a name. views/catalog.c defines it, and both tools link that. */
extern const struct view_needs view_catalog[];
