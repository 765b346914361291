#include "decode/perf/describe.h"

#include <time.h>

#include "lib/amounts.h"
#include "lib/cpulist.h"
#include "lib/diag.h"
#include "lib/formats/perfopt.h"
#include "lib/intern.h"
#include "lib/sys.h"
#include "model/space.h"

#define BUILD_ID_HAS_SIZE BIT(15)
#define LEAST_PAGE (4 * KIB)

static const char *feature_name(const struct perfdata *file, enum perf_feature feature)
{
	struct bytes section = file->features[feature];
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
	/* The lists of core siblings and of thread siblings come first. */
	for (int list = 0; list < 2; list++)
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

static void read_cpus(struct node *node, const struct perfdata *file)
{
	struct bytes counts = file->features[FEATURE_NRCPUS];
	u32 possible = take32(&counts), online = take32(&counts);

	if (possible > CPUS_LIMIT)
		return;
	for (u32 number = 0; possible == online && number < online; number++)
		node_add_cpu(node, (s32)number);
	read_numa(node, file->features[FEATURE_NUMA_TOPOLOGY]);
	read_topology(node, file->features[FEATURE_CPU_TOPOLOGY], possible);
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
			objects_expect(node_objects(node), intern_n(entry.at, entry.size), &id);
	}
}

/* -m is "DATA,AUX", each in pages or with a unit, and perf rounds them up. */
static u64 least_ring_size(const char *sizes)
{
	const char *data = intern_n(sizes, strcspn(sizes, ","));
	u64 size;

	if (parse_number(data, UINT32_MAX, &size))
		return size * LEAST_PAGE;
	return parse_size(data, &size) ? size : 0;
}

static void take_option(struct description *d, const struct perf_side *side,
			const struct perf_option *option)
{
	const char letter = option->letter, *value = option->value;
	strings pids = { 0 };
	u64 pid;

	if (letter == 'm' || skip_prefix(option->name, "mmap-p"))
		d->least_ring = least_ring_size(value);
	d->cpus_chosen |= letter == 'C';
	d->per_task |= letter == 'p' || letter == 't' || letter == 'u';
	if (letter == 'p' && !side->records.size)
		strings_split(&pids, value, ",");
	vec_each(text, &pids)
		if (parse_number(*text, INT32_MAX, &pid))
			vec_push(&d->node->program.roots, (struct program_root){ (s32)pid, NO_ID });
	strings_free(&pids);
}

static void read_command_line(struct description *d, const struct perfdata *file,
			      const struct perf_side *side, bool needs_program)
{
	struct bytes section = file->features[FEATURE_CMDLINE];
	VEC(const char *) words = { 0 };
	bool recording = false, was_rewritten = false;

	for (u32 left = take32(&section); left && section.size; left--) {
		const char *word = take_feature_string(&section);

		if (recording)
			vec_push(&words, word);
		recording |= streq(word, "record");
		/*
		 * pt-record knew the program: this is its --control, or perf inject has replaced
		 * its command line.
		 */
		was_rewritten |= streq(word, recording ? OWN_CONTROL : "inject");
	}
	vec_push(&words, NULL);

	struct perf_words line = { words.at };

	for (struct perf_option option; perf_option_next(&line, &option);)
		if (option.value)
			take_option(d, side, &option);
	d->node->program.command = d->node->program.command ?: *line.at;
	if (was_rewritten && !side->records.size && !d->node->program.roots.n && !*line.at &&
	    needs_program)
		diag_note(
			"%s was rewritten or cut after it was recorded, so the program is unknown\n"
			"  Name it with --program.",
			file->name);
	vec_free(&words);
}

static enum host_clock clock_of(const struct perf_event_attr *attr)
{
	if (!attr || !attr->use_clockid)
		return HOST_PERF;
	switch (attr->clockid) {
	case CLOCK_MONOTONIC:
		return HOST_MONOTONIC;
	case CLOCK_MONOTONIC_RAW:
		return HOST_RAW;
	case CLOCK_REALTIME:
		return HOST_REALTIME;
	default:
		return HOST_OTHER;
	}
}

/* With -k, perf reads that clock and CLOCK_REALTIME once. Returns zeros if it has not. */
static struct knot date_of(const struct perfdata *file)
{
	struct bytes section = file->features[FEATURE_CLOCK_DATA];
	u32 version = take32(&section);

	take32(&section); /* which clock */

	u64 realtime = take64(&section), own = take64(&section);

	return version == 1 && !section.overrun ? (struct knot){ own, realtime }
						: (struct knot){ 0 };
}

struct node_identity perf_identity(const struct perfdata *file, const struct perf_event_attr *first,
				   const struct perf_side *side)
{
	return (struct node_identity){ feature_name(file, FEATURE_HOSTNAME)
					       ?: perf_side_fact(side, "host"),
				       perf_side_fact(side, "boot"), clock_of(first),
				       date_of(file) };
}

struct description perf_describe(const struct perfdata *file, const struct perf_event_attr *first,
				 const struct perf_side *side, const struct opening *opening)
{
	const struct node_identity identity = perf_identity(file, first, side);
	struct description d = {
		.clock = identity.clock,
		.per_task =
			(first && first->enable_on_exec) || perf_side_fact(side, "follows-cgroup"),
		.cpus_chosen = perf_side_fact(side, "cpus"),
	};
	struct node *node = model_recorded_node(opening->model, &identity);

	d.node = node;
	if (!node->arch)
		node->arch = feature_name(file, FEATURE_ARCH) ?: perf_side_fact(side, "arch");
	node->cpu_model = node->cpu_model ?: feature_name(file, FEATURE_CPUDESC);
	node->kernel = node->kernel ?: feature_name(file, FEATURE_OSRELEASE);
	read_cpus(node, file);
	read_build_ids(node, file->features[FEATURE_BUILD_ID]);
	read_command_line(&d, file, side, opening->settings.needs_program);
	return d;
}
