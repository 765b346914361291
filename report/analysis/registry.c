#include "report/analysis/registry.h"

/* clang-format off */
#define ANALYSES \
	ANALYSIS(analysis_regions) \
	ANALYSIS(analysis_threads) \
	ANALYSIS(analysis_stalls) \
	ANALYSIS(analysis_search) \
	ANALYSIS(analysis_noise) \
	ANALYSIS(analysis_waiting) \
	ANALYSIS(analysis_placement) \
	ANALYSIS(analysis_wakeups) \
	ANALYSIS(analysis_cstates) \
	ANALYSIS(analysis_cpus) \
	ANALYSIS(analysis_energy) \
	ANALYSIS(analysis_disks) \
	ANALYSIS(analysis_quality)
/* clang-format on */

#define ANALYSIS(descriptor) extern const struct analysis descriptor;
ANALYSES
#undef ANALYSIS

#define ANALYSIS(descriptor) &(descriptor),
const struct analysis *const all_analyses[] = { ANALYSES NULL };
