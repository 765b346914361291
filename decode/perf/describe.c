/* What a file's feature sections say about the host, and about how perf was run. */
#include "decode/perf/formats.h"
#include "decode/perf/input.h"
#include "lib/cpulist.h"
#include "lib/diag.h"
#include "lib/intern.h"
#include "lib/sys.h"
#include "model/space.h"
#include "lib/formats/perfopt.h"
#include <time.h>

#define BUILD_ID_HAS_SIZE BIT(15)
#define BOOTS_APART_NS (10 * NS_PER_S)

static const char *feature_name(const struct perf_input *in, enum perf_feature feature)
{
	struct bytes section = in->file.features[feature];
	const char *name = take_feature_string(&section);

	return *name ? name : NULL;
}

/* The lists name the CPUs that were online. */
static void read_numa(struct node *node, struct bytes section)
{
	for (u32 count = take32(&section), left = CPUS_LIMIT; count && !section.overrun; count--) {
		s32 numa = (s32)take32(&section);

		take(&section, 2 * sizeof(u64)); /* memory */

		struct perf_cpu_map *cpus =
			cpulist_parse(take_feature_string(&section), CPUS_LIMIT);
		u32 size = cpus ? perf_cpu_map__nr(cpus) : 0;

		for (u32 i = 0; i < size; i++)
			node_add_cpu(node, perf_cpu_map__cpu(cpus, (int)i).cpu)->numa = numa;
		perf_cpu_map__put(cpus);
		if (size >= left)
			return;
		left -= size;
	}
}

static void read_topology(struct node *node, struct bytes section, u32 possible)
{
	for (int siblings = 0; siblings < 2; siblings++)
		for (u32 count = take32(&section); count && !section.overrun; count--)
			take(&section, take32(&section));
	for (u32 number = 0; number < possible && section.size >= 2 * sizeof(u32); number++) {
		s32 core = (s32)take32(&section), socket = (s32)take32(&section);

		if (core >= 0) {
			node_add_cpu(node, (s32)number)->core = core;
			node_add_cpu(node, (s32)number)->socket = socket;
		}
	}
}

static void read_cpus(struct perf_input *in)
{
	struct node *node = in->source.node;
	struct bytes counts = in->file.features[FEATURE_NRCPUS];
	u32 possible = take32(&counts), online = take32(&counts);

	if (possible > CPUS_LIMIT)
		return;
	for (u32 number = 0; possible == online && number < online; number++)
		node_add_cpu(node, (s32)number);
	read_numa(node, in->file.features[FEATURE_NUMA_TOPOLOGY]);
	read_topology(node, in->file.features[FEATURE_CPU_TOPOLOGY], possible);
}

static void read_build_ids(struct node *node, struct bytes section)
{
	while (section.size >= RECORD_HEADER && record_size(section.at) > RECORD_HEADER) {
		bool has_size = record_misc(section.at) & BUILD_ID_HAS_SIZE;
		struct bytes entry = take(&section, record_size(section.at));
		struct build_id id = { 0 };

		take(&entry, RECORD_HEADER + sizeof(pid_t));

		struct bytes digest = take(&entry, sizeof(id.bytes));
		u8 size = take32(&entry);

		id.size = has_size ? MIN(size, digest.size) : digest.size;
		bytes_copy(id.bytes, id.size, digest);
		if (entry.size)
			objects_expect(node, intern_n(entry.at, entry.size), &id);
	}
}

static void take_option(struct perf_input *in, char letter, const char *value)
{
	strings pids = { 0 };
	u64 pid;

	in->cpus_chosen |= letter == 'C';
	in->per_task |= letter == 'p' || letter == 't' || letter == 'u';
	if (letter == 'p' && !in->side.size)
		strings_split(&pids, value, ",");
	vec_each(text, &pids)
		if (parse_number(*text, INT32_MAX, &pid))
			vec_push(&in->source.node->program.roots,
				 (struct program_root){ (s32)pid, NO_ID });
	strings_free(&pids);
}

static void read_command_line(struct perf_input *in)
{
	struct bytes section = in->file.features[FEATURE_CMDLINE];
	VEC(const char *) words = { 0 };
	bool recording = false, may_have_known = false;

	for (u32 left = take32(&section); left && section.size; left--) {
		const char *word = take_feature_string(&section);

		if (recording)
			vec_push(&words, word);
		recording |= streq(word, "record");
		/* pt-record's --control, or the command line that perf inject puts in its place. */
		may_have_known |= streq(word, recording ? "fd:0,1" : "inject");
	}
	vec_push(&words, NULL);

	struct perf_words line = { words.at };

	for (struct perf_option option; perf_option_next(&line, &option);)
		if (option.value)
			take_option(in, option.letter, option.value);
	in->source.node->program.command = in->source.node->program.command ?: *line.at;
	if (may_have_known && !in->side.size && !in->source.node->program.roots.n && !*line.at &&
	    in->settings.needs_program)
		diag_note(
			"%s was rewritten or cut after it was recorded, so the program is unknown\n"
			"  Name it with --program.",
			in->source.name);
	vec_free(&words);
}

static enum host_clock clock_of(const struct perf_input *in)
{
	const struct perf_event_attr *attr = in->attrs.all.n ? &in->attrs.all.at[0]->perf : NULL;

	if (!attr || !attr->use_clockid)
		return HOST_PERF;
	return attr->clockid == CLOCK_MONOTONIC	      ? HOST_MONOTONIC
	       : attr->clockid == CLOCK_MONOTONIC_RAW ? HOST_RAW
	       : attr->clockid == CLOCK_REALTIME      ? HOST_REALTIME
						      : HOST_OTHER;
}

/* With -k, perf reads that clock and the calendar once. */
static struct knot date_of(const struct perf_input *in)
{
	struct bytes section = in->file.features[FEATURE_CLOCK_DATA];
	u32 version = take32(&section);

	take32(&section); /* which clock */

	u64 realtime = take64(&section), own = take64(&section);

	return version == 1 && !section.overrun ? (struct knot){ own, realtime }
						: (struct knot){ 0 };
}

/*
 * Plain perf does not name the boot. But the calendar and a clock that counts from it keep their
 * distance, so that a node whose distance is another is of another boot, or host.
 */
static struct node *node_of(struct perf_input *in, const char *host, struct knot date)
{
	const char *boot = perf_side_fact(in, "boot");
	struct node *node = model_node(in->model, host, boot);

	if (boot || !date.to || !node->clock.dated.to || node->clock.id != in->clock)
		return node;
	vec_each(each, &in->model->nodes) {
		const struct node_clock *clock = &(*each)->clock;
		u64 apart = (date.to - date.from) - (clock->dated.to - clock->dated.from);

		if ((*each)->host == host && MIN(apart, -apart) < BOOTS_APART_NS)
			return *each;
	}
	return model_new_node(in->model, host, NULL);
}

void perf_describe(struct perf_input *in)
{
	const struct bytes *features = in->file.features;
	struct knot date = date_of(in);

	in->clock = clock_of(in);

	struct node *node =
		node_of(in, feature_name(in, FEATURE_HOSTNAME) ?: perf_side_fact(in, "host"), date);

	in->source.node = node;
	if (!node->inputs++)
		node->clock.id = in->clock;
	node->arch = node->arch ?: feature_name(in, FEATURE_ARCH) ?: perf_side_fact(in, "arch");
	node->clock.dated = node->clock.dated.to ? node->clock.dated : date;
	read_cpus(in);
	read_build_ids(node, features[FEATURE_BUILD_ID]);
	read_command_line(in);
	attrs_name(&in->attrs, features[FEATURE_EVENT_DESC]);
	if (features[FEATURE_TRACING_DATA].size)
		formats_add_tracing_data(in->formats, features[FEATURE_TRACING_DATA]);
	in->per_task |= in->attrs.all.n && in->attrs.all.at[0]->perf.enable_on_exec;
	perf_side_apply(in);
	perf_add_classes(in);
}
