/* Compares a run with its baseline. It reads only their tables, so a saved summary serves as well.
 */
#pragma once

#include "report/analysis/table.h"

struct compare_settings {
	double fail_above; /* a share of the baseline's time, or a negative number for no judgement
			    */
	bool ignores_noise; /* in that judgement */
	bool hides_names; /* of other processes */
	bool is_part; /* only a part of the run was chosen, which a saved baseline cannot follow */
};

enum judgement {
	JUDGED_FINE, /* or none was asked for */
	JUDGED_SLOWER, /* the run or a region, than the settings allow */
	NOT_JUDGED, /* a recording is cut short */
};

/* Puts the comparison's tables in front of those of @after, and warns of what makes it doubtful. */
enum judgement compare_runs(const struct tables *before, struct tables *after,
			    const struct compare_settings *settings);
