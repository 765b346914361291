#include "decode/part.h"

#include "lib/amounts.h"
#include "lib/cpulist.h"
#include "lib/sys.h"

int part_take_time(struct report_options *o, const char *text)
{
	const char *comma = strchr(text, ','), *from = comma ? name_from(text, comma - text) : "";
	bool is_length = comma && comma[1] == '+';
	const char *to = comma ? comma + 1 + is_length : "";
	struct part *part = &o->part;

	part->from = part->to = 0;
	if (!comma || (*from && !parse_time(from, NS_PER_S, &part->from)) ||
	    (*to && !parse_time(to, NS_PER_S, &part->to)))
		return usage_error(
			"--time takes FROM,TO or FROM,+LENGTH, as in 1.5,2 or 80ms,+5ms, not '%s'\n"
			"  Times count from the start of the trace; either may be left out.",
			text);
	part->to += is_length ? part->from : 0;
	if ((*to || is_length) && part->to <= part->from)
		return usage_error("--time %s ends before it begins", text);
	return OPTIONS_OK;
}

int part_take_cpus(struct report_options *o, const char *text)
{
	struct perf_cpu_map *cpus = cpulist_parse(text, CPUS_LIMIT);

	if (!cpus)
		return usage_error("--cpu takes a list like 0-3,8, not '%s'", text);
	for (int i = 0; i < perf_cpu_map__nr(cpus); i++)
		map_put(&o->part.cpus, perf_cpu_map__cpu(cpus, i).cpu, true);
	perf_cpu_map__put(cpus);
	return OPTIONS_OK;
}

int part_take_pids(struct report_options *o, const char *text)
{
	strings pids = { 0 };
	u64 pid;

	strings_split(&pids, text, ",");

	bool sound = pids.n;

	vec_each(each, &pids) {
		sound &= parse_number(*each, INT32_MAX, &pid);
		map_put(&o->part.pids, pid, true);
	}
	strings_free(&pids);
	return sound ? OPTIONS_OK
		     : usage_error(
			       "--pid takes a list of numbers, not '%s'\n  --program takes names.",
			       text);
}

int part_take_region(struct report_options *o, const char *text)
{
	const char *mark = strrchr(text, '@');

	o->region_nth = mark && streq(mark, "@slowest") ? SLOWEST_INSTANCE : 0;
	if (mark && !o->region_nth && !parse_number(mark + 1, INT64_MAX, &o->region_nth))
		o->region_nth = 0;
	o->region = name_from(text, o->region_nth ? (size_t)(mark - text) : NAME_LIMIT);
	return OPTIONS_OK;
}
