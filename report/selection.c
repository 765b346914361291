#include "report/selection.h"

#include "lib/amounts.h"
#include "lib/cpulist.h"
#include "lib/diag.h"
#include "lib/sys.h"
#include "report/analysis/request.h"

int selection_take_time(struct report_options *o, const char *text)
{
	const char *comma = strchr(text, ','), *from = comma ? intern_n(text, comma - text) : "";
	bool is_length = comma && comma[1] == '+';
	const char *to = comma ? comma + 1 + is_length : "";
	struct selection *selection = &o->selection;

	selection->from = selection->to = 0;
	if (!comma || (*from && !parse_time(from, NS_PER_S, &selection->from)) ||
	    (*to && !parse_time(to, NS_PER_S, &selection->to)))
		return usage_error(
			"--time takes FROM,TO or FROM,+LENGTH, as in 1.5,2 or 80ms,+5ms, not '%s'\n"
			"  Times count from the start of the trace; either may be left out.",
			text);
	selection->to += is_length ? selection->from : 0;
	if ((*to || is_length) && selection->to <= selection->from)
		return usage_error("--time %s ends before it begins", text);
	return OPTIONS_OK;
}

int selection_take_cpus(struct report_options *o, const char *text)
{
	struct perf_cpu_map *cpus = cpulist_parse(text, CPUS_LIMIT);

	if (!cpus)
		return usage_error("--cpu takes a list like 0-3,8, not '%s'", text);
	for (int i = 0; i < perf_cpu_map__nr(cpus); i++)
		map_put(&o->selection.cpus, perf_cpu_map__cpu(cpus, i).cpu, true);
	perf_cpu_map__put(cpus);
	return OPTIONS_OK;
}

int selection_take_pids(struct report_options *o, const char *text)
{
	strings pids = { 0 };
	u64 pid = 0;

	strings_split(&pids, text, ",");

	bool sound = pids.n;

	vec_each(each, &pids) {
		sound &= parse_number(*each, INT32_MAX, &pid);
		map_put(&o->selection.pids, pid, true);
	}
	strings_free(&pids);
	return sound ? OPTIONS_OK
		     : usage_error(
			       "--pid takes a list of numbers, not '%s'\n  --program takes names.",
			       text);
}

int selection_take_region(struct report_options *o, const char *text)
{
	const char *mark = strrchr(text, '@');
	u64 number;
	bool is_numbered = mark && parse_number(mark + 1, INT64_MAX, &number);

	o->region_nth = mark && streq(mark, "@slowest") ? SLOWEST_INSTANCE : EVERY_INSTANCE;
	if (is_numbered)
		o->region_nth = number;
	o->region = intern_n(text, o->region_nth ? (size_t)(mark - text) : NAME_LIMIT);
	if (is_numbered && !number)
		return usage_error("--region: instances count from 1\n  The first is %.*s@1.",
				   (int)(mark - text), text);
	if (!*o->region)
		return usage_error(
			"--region takes NAME, NAME@slowest, or NAME@N with N from 1, not '%s'",
			text);
	return OPTIONS_OK;
}

bool selection_is_set(const struct selection *selection)
{
	return selection->from || selection->to || selection->cpus.n || selection->pids.n;
}

static int check_cpus(const struct model *model)
{
	const struct map *cpus = &model->selection->cpus;

	map_each(cpu, cpus) {
		bool found = false;

		vec_each(node, &model->nodes)
			found |= !!node_cpu(*node, (s64)cpu->key);
		if (!found)
			return fail("--cpu %llu: the recording has no such CPU\n"
				    "  The third column of `pt-report --text` shows those it has.",
				    cpu->key);
	}
	/* Paraver cannot load a node without a CPU. */
	vec_each(node, &model->nodes) {
		bool has_any = !cpus->n;

		map_each(cpu, cpus)
			has_any |= !!node_cpu(*node, (s64)cpu->key);
		if (!has_any)
			return fail("--cpu: %s has none of those CPUs\n  Leave its recording out.",
				    (*node)->name);
	}
	return 0;
}

int selection_check(const struct model *model)
{
	map_each(pid, &model->selection->pids) {
		bool found = false;

		vec_each(node, &model->nodes)
			vec_each(thread, &(*node)->threads)
				found |= (*thread)->process->pid == (s32)pid->key;
		if (!found)
			return fail("--pid %llu: the recording has no such process\n"
				    "  The second column of `pt-report --text` shows those it has.",
				    pid->key);
	}
	return check_cpus(model);
}
