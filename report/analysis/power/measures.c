#include "report/analysis/power/measures.h"

const struct measure_info measures[MEASURES] = {
	[REQUESTED_OF_CPUIDLE] = { TYPE_CSTATE_REQUESTED, "requested", "power:cpu_idle" },
	[REQUESTED_BY_MWAIT] = { TYPE_CSTATE_REQUESTED, "requested", "PT's MWAIT" },
	[ENTERED] = { TYPE_CSTATE_ENTERED, "entered", "PT's PWRE" },
	[DEEPEST] = { TYPE_CSTATE_DEEPEST, "deepest of the core", "PT's PWRX" },
	[WAKE_REASON] = { TYPE_WAKE_REASON, NULL, "PT's PWRX" },
};

enum measure measure_of_requests(const struct node *node)
{
	return node_class(node, "mwait", true) ? REQUESTED_BY_MWAIT : REQUESTED_OF_CPUIDLE;
}
