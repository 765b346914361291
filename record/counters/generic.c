#include "record/counters/generic.h"

#include "lib/formats/perfnames.h"
#include "lib/intern.h"
#include "record/counters/pmu.h"

#define CLOCK_SCALE 1e-9
#define PMU_TYPE_SHIFT 32

/* On a hybrid CPU, an event that names no PMU would count on only one kind of core. */
static void add_on_cores(struct counter *counter, u32 type, u64 config)
{
	strings pmus = { 0 };

	pmu_list_hybrid(&pmus);
	vec_each(pmu, &pmus) {
		struct counter_part part = pmu_part(*pmu);

		part.attr.config = config;
		if (type != PERF_TYPE_RAW) {
			part.attr.config |= (u64)part.attr.type << PMU_TYPE_SHIFT;
			part.attr.type = type;
		}
		vec_push(&counter->parts, part);
	}
	if (!pmus.n)
		vec_push(&counter->parts,
			 (struct counter_part){ { .type = type, .config = config } });
	strings_free(&pmus);
}

static void add_software(struct counter *counter, u64 config)
{
	vec_push(&counter->parts,
		 (struct counter_part){ { .type = PERF_TYPE_SOFTWARE, .config = config } });
	if (config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK) {
		counter->unit = intern("s");
		counter->scale = CLOCK_SCALE;
	}
}

bool generic_resolve(struct counter *counter, const char *name)
{
	u32 type;
	u64 config;

	if (!generic_event_parse(name, &type, &config))
		return false;
	if (type == PERF_TYPE_SOFTWARE)
		add_software(counter, config);
	else
		add_on_cores(counter, type, config);
	return true;
}
