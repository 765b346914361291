/* Makes a plan from what the user asks for and what the host offers. */
#pragma once

#include "record/perf/plan.h"

/* Plans as much as the host allows. The arguments must outlive the plan, which owns no memory. */
struct plan plan_make(const struct plan_settings *settings, const struct target *target,
		      const struct job *job, const struct host *host);

/* Plans anew, after the caller has set the plan's @cgroup_reason or @cannot_confine. */
void plan_again(struct plan *plan);

/*
 * Gives up one group for lack of file descriptors, the least useful first. Returns false if there
 * is none to give up.
 */
bool plan_save_descriptors(struct plan *plan);
