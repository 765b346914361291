/* What this CPU's Intel PT can do, and how to ask perf for it. */
#pragma once

#include "lib/formats/groups.h"

struct pt_caps {
	s64 type; /* of the PMU, or -1 if there is none */
	group_set offers; /* the groups that this CPU can record */
	bool has_mtc; /* without it, as on Broadwell, branches cannot be switched off */
	bool has_cyc;
	u32 mtc_periods, cyc_thresholds, psb_periods; /* a bit for each allowed value */

	int open_errno; /* not 0 if a PT event was tried, and did not open */
	bool lacks_time; /* the TSC cannot be converted to perf's clock */
};

/* Reads the capabilities from sysfs. When @probing, also tries to open an event. */
struct pt_caps pt_examine(bool probing);

/* The event for perf's -e, with the terms for the @chosen groups. The caller frees. */
char *pt_event(const struct pt_caps *caps, group_set chosen, bool user_only);
