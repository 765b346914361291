#include "record/counters/ask.h"

#include "lib/intern.h"
#include "record/counters/pmu.h"
#include "record/process/spawn.h"

#define HEADING "perf_event_attr:\n"

/* Runs @perf with @words, and then with "@event true" if there is an @event. The caller frees. */
static char *answer_of(const char *perf, const char *words, const char *event)
{
	strings argv = { 0 };

	strings_add(&argv, "%s", perf);
	strings_split(&argv, words, " ");
	if (event) {
		strings_add(&argv, "%s", event);
		strings_add(&argv, "true");
	}

	char *text = all_output_of(&argv);

	strings_free(&argv);
	return text;
}

/* perf leaves out the fields that are 0. */
static u64 field_in(const char *attr, const char *label)
{
	const char *at = strstr(attr, label);

	return at ? strtoull(at + strlen(label), NULL, 0) : 0;
}

static struct counter_part part_in(const char *attr, const strings *pmus)
{
	struct counter_part part = { .attr.type = field_in(attr, " type ") };

	vec_each(pmu, pmus)
		if (pmu_part(*pmu).attr.type == part.attr.type)
			part = pmu_part(*pmu);
	part.attr.config = field_in(attr, " config ");
	part.attr.config1 = field_in(attr, " config1 }");
	part.attr.config2 = field_in(attr, " config2 }");
	part.attr.bp_type = field_in(attr, " bp_type ");
	return part;
}

/*
 * perf prints an event again for each CPU and each attempt. A software event is the dummy that perf
 * opens for its own timers, such as duration_time.
 */
static bool is_new(const struct counter *counter, const struct perf_event_attr *attr)
{
	vec_each(part, &counter->parts)
		if (part->attr.type == attr->type && part->attr.config == attr->config)
			return false;
	return attr->type != PERF_TYPE_SOFTWARE;
}

bool ask_resolve(struct counter *counter, const char *name, const char *perf)
{
	char *answer = answer_of(perf, "stat -vv -e", name);
	strings pmus = { 0 };

	pmu_list(&pmus);
	for (const char *at = answer; (at = strstr(at, HEADING)); at++) {
		const char *end = strstr(at, "\n--");
		struct counter_part part = part_in(intern_n(at, end ? end - at : 0), &pmus);

		if (end && is_new(counter, &part.attr))
			vec_push(&counter->parts, part);
	}
	strings_free(&pmus);
	free(answer);
	return counter->parts.n;
}

void ask_list(strings *names, const char *perf)
{
	char *answer = answer_of(perf, "list --raw-dump pmu tracepoint", NULL);

	strings_split(names, answer, " \n");
	free(answer);
}
