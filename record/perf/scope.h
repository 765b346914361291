/*
 * How perf tells the program from everything else. As a rule the program's threads inherit its
 * events, one for each CPU. On a large host that makes threads slow to start and buffers small, so
 * perf keeps to the CPUs that the program is bound to, or watches a cgroup.
 */
#pragma once

#include "record/perf/confine.h"
#include "record/perf/plan.h"

/* The most that the recording may add to the start of a thread without a warning. */
#define THREAD_START_LIMIT_NS (10 * NS_PER_MS)

/* Chooses the plan's scope and its buffers, once its groups are known. It may give up PT. */
void scope_choose(struct plan *plan);

/* About how much longer each new thread of the program takes to start. */
u64 scope_thread_start_ns(const struct plan *plan);

/* What perf must be kept from, while it follows the process @program. */
struct confinement scope_confinement(const struct plan *plan, s32 program);
