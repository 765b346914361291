/* PMUs as sysfs describes them: their events, the bits of their terms, and their CPUs. */
#pragma once

#include "record/counters/counter.h"

/* The error for an unknown term contains these words. */
#define PMU_NO_TERM "has no term"

/* Adds the name of every PMU. */
void pmu_list(strings *pmus);
/* On a hybrid CPU, fills the empty list with the PMU of each kind of core. */
void pmu_list_hybrid(strings *pmus);
/* Adds every PMU's events, as "pmu/event/". */
void pmu_list_events(strings *names);

/* A part that has the PMU's type and CPUs, and no event yet. */
struct counter_part pmu_part(const char *pmu);
/* Whether perf would take @given to mean @pmu: "imc" and "uncore_imc" match "uncore_imc_0". */
bool pmu_matches(const char *pmu, const char *given);
/* Whether sysfs lists @event for @pmu, in any case. */
bool pmu_has_event(const char *pmu, const char *event);

/* Adds a part for the @terms, which stand between a name's slashes. Returns NULL, or an error. */
const char *pmu_resolve(struct counter *counter, const char *pmu, const char *terms);
