/* What pt-record tells the user once the file is complete. */
#pragma once

#include "record/files/postscan.h"
#include "record/perf/plan.h"

/* Warns of the program's processes that still run, now that the program itself has ended. */
void outcome_warn_of_survivors(const struct postscan *scan, const struct output *output);

/* Says what was written into the @files in @on_ns of recording, and how to record less. */
void outcome_report(const struct postscan *scan, const struct output *output, const strings *files,
		    const struct plan *plan, u64 on_ns, bool dropped_marks);
