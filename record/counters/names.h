/* The three places where an event's name may be defined. Each adds parts to a counter. */
#pragma once

#include "record/counters/resolve.h"

/* generic.c: hardware, cache, software and raw events. Returns whether @name is one. */
bool generic_resolve(struct counter *counter, const char *name);
void generic_list(strings *names);
/* Whether @name is like r01c2. */
bool generic_is_raw(const char *name, __u64 *config);

/* pmu.c: what sysfs describes. */
void pmu_list(strings *pmus);
/* Those for one kind of core each, if there are several kinds. */
void pmu_list_hybrid(strings *pmus);
/* Every event, as "pmu/event/". */
void pmu_list_events(strings *names);
/* A part with the PMU's type and CPUs. */
struct counter_part pmu_part(const char *pmu);
/* Whether perf would take @given for it: "imc" and "uncore_imc" stand for "uncore_imc_0". */
bool pmu_matches(const char *pmu, const char *given);
bool pmu_has_event(const char *pmu, const char *event);
/* @terms are what stands between the slashes. Returns NULL, or what is wrong with them. */
const char *pmu_resolve(struct counter *counter, const char *pmu, const char *terms);
#define NO_TERM "has no term" /* is in that if one is unknown */

/* ask.c: perf's own tables. Returns whether they have @name. */
bool ask_resolve(struct counter *counter, const char *name, const char *perf);
void ask_list(strings *names, const char *perf);
