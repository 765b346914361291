/* What this CPU's Intel PT can do, and how to ask perf for it. */
#pragma once

#include "lib/formats/groups.h"

struct pt_caps {
	s64 type; /* of the PMU, or -1 if there is none */
	group_set offers;
	bool has_mtc; /* without it, as on Broadwell, branches cannot be switched off */
	bool has_cyc;
	u32 mtc_periods, cyc_thresholds, psb_periods; /* a bit for each allowed value */

	/* From a trial. */
	int open_errno; /* the errno, or 0 */
	bool lacks_time;
};

struct pt_caps pt_examine(void);

/* The event for perf's -e, with the terms for the @chosen groups. The caller frees. */
char *pt_event(const struct pt_caps *caps, group_set chosen, bool user_only);
