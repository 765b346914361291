#include "record/options.h"

#include <stdio.h>

#include "lib/amounts.h"
#include "lib/cpulist.h"
#include "lib/diag.h"
#include "lib/formats/perfopt.h"
#include "lib/sys.h"
#include "lib/usage.h"
#include "record/job/names.h"
#include "record/marking/region_counters.h"

#define COUNTER_INTERVAL_NS (100 * NS_PER_MS)
#define STACK_SIZE (16 * KIB)
#define STACK_SIZE_LIMIT 65528 /* the kernel's */
#define STACKS_HZ 499 /* a prime, which keeps out of step with the program's timers */

static const char help[] =
	"Usage: pt-record [OPTION]... [--] COMMAND [ARGUMENT]...\n"
	"       pt-record [OPTION]... -a | -C CPUS | -p PIDS\n"
	"Record what a program, the kernel and the CPUs do, for pt-report.\n"
	"\n"
	"  -a, --all-cpus        record everything on every CPU, not only the program\n"
	"  -C, --cpu LIST        the same on these CPUs\n"
	"  -p, --pid LIST        record processes that are already running\n"
	"  -o, --output FILE     default perf.data; an earlier one is kept as FILE.old;\n"
	"                        %h stands for the host, and %r for the rank\n"
	"  -m, --mmap-pages SIZE[,AUX]\n"
	"                        each CPU's buffers, in pages or with K, M or G\n"
	"  -z[LEVEL]             compress with zstd\n"
	"  -e, --event EVENT     record one more event, by perf's name for it\n"
	"      --sample HZ       sample the running function this often\n"
	"      --stacks[=SIZE]   take the program's call stacks at samples, and where a thread\n"
	"                        blocks or wakes another; copy SIZE of each, by default 16K\n"
	"      --counter EVENT   read any counter now and then, by perf's name for it\n"
	"      --counter-interval TIME\n"
	"                        how often; default 100ms\n"
	"      --region-counters[=EVENTS]\n"
	"                        count by marked region; default " REGION_COUNTERS_DEFAULT "\n"
	"      --without GROUPS  leave these groups out\n"
	"      --only GROUPS     leave the others out\n"
	"      --with GROUPS     record these even where they are off by default\n"
	"      --program-calls   with -a, only the program's system calls and faults\n"
	"      --require[=GROUPS]\n"
	"                        fail if a group is missing, in place of recording less\n"
	"  -D, --delay TIME      begin this long after the command does, as in 1.5s or 10m\n"
	"      --duration TIME   end this long after beginning; the command runs on\n"
	"      --max-size SIZE   end at about this size, as in 500M\n"
	"      --signals         SIGUSR1 pauses and SIGUSR2 resumes; they are not passed on\n"
	"      --paused          the same, and begin paused\n"
	"      --flight          keep only the latest events, and write them at SIGUSR2,\n"
	"                        at ptmark_finish() or at the end\n"
	"      --tmpdir DIR      where the side data grows\n"
	"      --recorder-cpu LIST\n"
	"                        run perf and pt-record on these CPUs\n"
	"      --openmp          record OpenMP's regions, tasks and waits too\n"
	"      --mpi             record MPI's calls and messages too, and tie the nodes' clocks\n"
	"      --no-marks        leave libptmark off, and the environment as it is\n"
	"      --sudo            run perf, and only perf, through sudo\n"
	"      --perf PATH       the perf to run\n"
	"      --probe           print what this host offers each view, and stop\n"
	"      --dry-run         print the perf command, and stop\n"
	"  -q, --quiet           print only warnings and errors\n"
	"  -h, --help            print this help\n"
	"  -V, --version         print the version\n"
	"\n"
	"Any other option goes to perf record. The exit status is the command's, or 1 if\n"
	"recording failed, or 2 after wrong usage.\n"
	"\n"
	"Groups:\n";

static int print_help(void)
{
	fputs(help, stdout);
	for (enum group group = 0; group < GROUPS; group++)
		printf("  %-10s %s\n", groups[group].name, groups[group].about);
	return usage_flush();
}

static int take_groups(const char *list, group_set *set)
{
	buffer names = { 0 };
	group_set more;

	if (groups_parse(list, &more)) {
		*set |= more;
		return OPTIONS_OK;
	}
	groups_print(&names, ALL_GROUPS);
	diag_error("'%s' is not a list of groups\n  The groups are %s.", list, buffer_text(&names));
	vec_free(&names);
	return EXIT_USAGE;
}

static int take_cpus(const char *option, const char **to, const char *list)
{
	struct perf_cpu_map *cpus = cpulist_parse(list, CPU_NUMBERS);

	if (!cpus)
		return usage_error("%s takes a list of CPUs like 0-3,8, not '%s'", option, list);
	perf_cpu_map__put(cpus);
	*to = list;
	return OPTIONS_OK;
}

struct parser {
	struct record_options *o;
	struct perf_words words;
	group_set only, without;
	bool compresses, switches_output;
};

static int take_with(struct parser *p, const char *value)
{
	return take_groups(value, &p->o->plan.named);
}

static int take_without(struct parser *p, const char *value)
{
	return take_groups(value, &p->without);
}

static int take_only(struct parser *p, const char *value)
{
	return take_groups(value, &p->only);
}

static int take_perf(struct parser *p, const char *value)
{
	p->o->perf = value;
	return OPTIONS_OK;
}

static int take_sample(struct parser *p, const char *value)
{
	if (parse_number(value, INT32_MAX, &p->o->plan.sample_hz) && p->o->plan.sample_hz)
		return OPTIONS_OK;
	return usage_error("--sample takes samples a second, such as 1000, not '%s'", value);
}

static int take_delay(struct parser *p, const char *value)
{
	/* As in perf, -1 means to begin paused. */
	p->o->paused |= streq(value, "-1");
	if (!streq(value, "-1") && !parse_time(value, NS_PER_MS, &p->o->delay_ns))
		return usage_error("-D takes milliseconds, or a time like 1.5s or 10m, not '%s'",
				   value);
	return OPTIONS_OK;
}

static int take_duration(struct parser *p, const char *value)
{
	if (!parse_time(value, NS_PER_S, &p->o->duration_ns) || !p->o->duration_ns)
		return usage_error("--duration takes a time like 500ms, 30s or 2h, not '%s'",
				   value);
	return OPTIONS_OK;
}

static int take_max_size(struct parser *p, const char *value)
{
	if (!parse_size(value, &p->o->plan.max_size) || !p->o->plan.max_size)
		return usage_error("--max-size takes a size like 500M or 2G, not '%s'", value);
	return OPTIONS_OK;
}

static int take_tmpdir(struct parser *p, const char *value)
{
	p->o->tmpdir = value;
	return OPTIONS_OK;
}

static int take_recorder_cpus(struct parser *p, const char *value)
{
	return take_cpus("--recorder-cpu", &p->o->recorder_cpus, value);
}

static int take_counter(struct parser *p, const char *value)
{
	strings_add(&p->o->counters.names, "%s", value);
	return OPTIONS_OK;
}

static int take_counter_interval(struct parser *p, const char *value)
{
	if (!parse_time(value, NS_PER_MS, &p->o->counters.interval_ns) ||
	    p->o->counters.interval_ns < NS_PER_MS)
		return usage_error("--counter-interval takes a time from 1ms up, not '%s'", value);
	return OPTIONS_OK;
}

static const struct valued_option {
	const char *name;
	int (*take)(struct parser *p, const char *value);
} valued_options[] = {
	{ "with", take_with },
	{ "without", take_without },
	{ "only", take_only },
	{ "perf", take_perf },
	{ "sample", take_sample },
	{ "duration", take_duration },
	{ "max-size", take_max_size },
	{ "tmpdir", take_tmpdir },
	{ "counter", take_counter },
	{ "counter-interval", take_counter_interval },
	{ "recorder-cpu", take_recorder_cpus },
};

/* The list of groups is optional, so the next word is taken only if it is such a list. */
static int take_require(struct parser *p, const char *value)
{
	group_set next;

	if (!value && *p->words.at && groups_parse(*p->words.at, &next))
		value = *p->words.at++;
	p->o->plan.require_all |= !value;
	return value ? take_groups(value, &p->o->plan.required) : OPTIONS_OK;
}

static int take_stacks(struct parser *p, const char *value)
{
	u64 size = STACK_SIZE;

	if (value && ((!parse_number(value, INT32_MAX, &size) && !parse_size(value, &size)) ||
		      size < KIB / 2 || size > 64 * KIB))
		return usage_error("--stacks takes a size from 512 to 64K, not '%s'", value);
	p->o->plan.stack_size = MIN(ALIGN8(size), STACK_SIZE_LIMIT);
	return OPTIONS_OK;
}

static bool *flag_named(struct record_options *o, const char *name)
{
	const struct {
		const char *name;
		bool *flag;
	} flags[] = { { "sudo", &o->sudo },
		      { "no-marks", &o->no_marks },
		      { "signals", &o->takes_signals },
		      { "paused", &o->paused },
		      { "flight", &o->plan.flight },
		      { "program-calls", &o->plan.program_calls },
		      { "openmp", &o->openmp },
		      { "mpi", &o->mpi },
		      { "probe", &o->probe },
		      { "dry-run", &o->dry_run } };

	for (size_t i = 0; i < COUNT(flags); i++)
		if (streq(name, flags[i].name))
			return flags[i].flag;
	return NULL;
}

/* Adds an option as perf takes it. The values of -I, -S and -z must be attached. */
static void pass_on(strings *words, const struct perf_option *option)
{
	if (*option->name && option->value) {
		strings_add(words, "--%s=%s", option->name, option->value);
	} else if (*option->name) {
		strings_add(words, "--%s", option->name);
	} else if (option->value && !strchr("ISz", option->letter)) {
		strings_add(words, "-%c", option->letter);
		strings_add(words, "%s", option->value);
	} else {
		strings_add(words, "-%c%s", option->letter, option->value ?: "");
	}
}

static int needs_value(const struct perf_option *option)
{
	const char letter[] = { option->letter, '\0' };

	return usage_error("option '-%s%s' needs a value\n  See `pt-record --help`.",
			   *option->name ? "-" : letter, option->name);
}

/*
 * The option that @name abbreviates, or NULL. perf accepts abbreviations, and would act on these
 * options without pt-record knowing.
 */
static const char *shortened(const char *name)
{
	static const char *const ours[] = { "all-cpus", "control", "cpu",	 "delay",
					    "dry-run",	"event",   "mmap-pages", "output",
					    "pid",	"tid",	   "uid" };

	for (size_t i = 0; i < COUNT(ours); i++)
		if (skip_prefix(ours[i], name) && !streq(ours[i], name))
			return ours[i];
	return NULL;
}

static int take_long(struct parser *p, const struct perf_option *option)
{
	const char *name = option->name;
	bool *flag = flag_named(p->o, name);

	for (const struct valued_option *v = valued_options;
	     v < valued_options + COUNT(valued_options); v++) {
		if (!streq(name, v->name))
			continue;
		if (!option->value && !*p->words.at)
			return needs_value(option);
		return v->take(p, option->value ?: *p->words.at++);
	}
	if (streq(name, "require"))
		return take_require(p, option->value);
	if (streq(name, "stacks"))
		return take_stacks(p, option->value);
	if (streq(name, "region-counters")) {
		p->o->region_counters = option->value ?: REGION_COUNTERS_DEFAULT;
		return OPTIONS_OK;
	}
	if (streq(name, "control"))
		return usage_error("--control is taken: pt-record controls perf through it");
	if (shortened(name))
		return usage_error("option '--%s' is cut short\n  Write it in full, as in --%s.",
				   name, shortened(name));
	if (flag && option->value)
		return usage_error("option '--%s' takes no value", name);
	if (flag)
		*flag = true;
	else
		pass_on(&p->o->plan.perf_words, option);
	p->switches_output |= !!skip_prefix(name, "switch-output");
	p->o->perf_names_files |= p->switches_output || streq(name, "timestamp-filename");
	return OPTIONS_OK;
}

static int take_pids(struct record_options *o, const char *list)
{
	strings pids = { 0 };
	bool valid = true;
	u64 pid;

	strings_split(&pids, list, ",");
	vec_each(text, &pids) {
		valid &= parse_number(*text, INT32_MAX, &pid) && pid;
		vec_push(&o->target.pids, (s32)pid);
	}
	valid &= pids.n > 0;
	strings_free(&pids);
	return valid ? OPTIONS_OK : usage_error("-p takes a list of pids, not '%s'", list);
}

static int take_option(struct parser *p, const struct perf_option *option)
{
	struct record_options *o = p->o;

	if (option->lacks_value)
		return needs_value(option);
	p->compresses |= option->letter == 'z';
	switch (option->letter) {
	case 0:
		return take_long(p, option);
	case 'a':
		o->target.all_cpus = true;
		break;
	case 'C':
		return take_cpus("-C", &o->target.cpus, option->value);
	case 'p':
	case 't':
	case 'u':
		pass_on(&o->target.perf_words, option);
		return option->letter == 'p' ? take_pids(o, option->value) : OPTIONS_OK;
	case 'o':
		o->output = option->value;
		if (!job_pattern_is_valid(o->output))
			return usage_error(
				"-o %s: only %%h and %%r stand for something\n  Write %%%% for the sign itself.",
				o->output);
		break;
	case 'm':
		o->plan.buffers = option->value;
		break;
	case 'D':
		return take_delay(p, option->value);
	case 'q':
		o->quiet = true;
		break;
	case 'h':
		return print_help();
	case 'V':
		return usage_version();
	case 'e':
		strings_add(&o->plan.events, "%s", option->value);
		/* fall through */
	default:
		pass_on(&o->plan.perf_words, option);
	}
	return OPTIONS_OK;
}

static int settle_groups(struct parser *p)
{
	struct record_options *o = p->o;

	o->plan.named |= p->only | o->plan.required;
	if (o->plan.named & PT_GROUPS)
		o->plan.named |= BIT(GROUP_PT);
	if (p->without & o->plan.named)
		return usage_error("--without names a group that another option asks for");
	o->plan.wanted = ((p->only ?: groups_by_default()) | o->plan.named) & ~p->without;
	if (!(o->plan.wanted & BIT(GROUP_PT)))
		o->plan.wanted &= ~PT_GROUPS;
	for (enum group group = 0; o->plan.require_all && group < GROUPS; group++)
		if (!groups[group].rare || (o->plan.named & BIT(group)))
			o->plan.required |= o->plan.wanted & BIT(group);
	return OPTIONS_OK;
}

/* perf runs one zstd stream through all of its files, so only the first could be unpacked. */
static void settle_compression(const struct parser *p)
{
	if (!p->compresses || !p->switches_output)
		return;
	diag_warn("-z is left out, since with --switch-output only the first file could be read\n"
		  "  To save space, pack each finished file, as with zstd.");
	strings_add(&p->o->plan.perf_words, "--no-compression-level");
}

/* An option that records through libptmark, or NULL if none was given. */
static const char *option_needing_marks(const struct record_options *o)
{
	if (o->openmp)
		return "--openmp";
	if (o->mpi)
		return "--mpi";
	return o->region_counters ? "--region-counters" : NULL;
}

static int settle_target(struct record_options *o)
{
	if (option_needing_marks(o) && (o->no_marks || !o->target.command))
		return usage_error("%s needs the program's marks\n"
				   "  Give a command, and leave --no-marks out.",
				   option_needing_marks(o));
	if (o->plan.program_calls && !o->target.command)
		return usage_error(
			"--program-calls needs a program\n"
			"  Give a command, as in: pt-record -a --program-calls -- ./app");
	if (o->plan.stack_size && !o->target.command && !o->target.perf_words.n && !o->probe)
		return usage_error(
			"--stacks needs a program, since a stack holds its owner's data\n"
			"  Give a command or -p, as in: pt-record -a --stacks -- ./app");
	if (o->target.perf_words.n && target_is_cpus(&o->target)) {
		diag_warn("as in perf, %s overrides %s\n"
			  "  To see both, record CPUs and give pt-report --program.",
			  o->target.perf_words.at[0], o->target.cpus ? "-C" : "-a");
		o->target.all_cpus = false;
		o->target.cpus = NULL;
	}
	if (o->target.command || o->target.perf_words.n || target_is_cpus(&o->target))
		return OPTIONS_OK;
	if (!o->probe && !o->dry_run)
		return usage_error("nothing to record\n"
				   "  Give a command, -a or -p, as in: pt-record -a -- ./app");
	o->target.all_cpus = true;
	return OPTIONS_OK;
}

/* Copies the options that matter to more than one layer. */
static void share_settings(struct record_options *o)
{
	o->plan.probe = o->probe;
	if (o->plan.stack_size && !o->plan.sample_hz)
		o->plan.sample_hz = STACKS_HZ;
	o->counters.with_power = o->plan.wanted & BIT(GROUP_POWER);
	o->counters.required = o->plan.require_all;
	o->counters.flight = o->plan.flight;
}

static struct binding own_binding(void)
{
	struct perf_cpu_map *online = online_cpus();
	struct binding binding = binding_among(online);

	perf_cpu_map__put(online);
	return binding;
}

int options_parse(struct record_options *o, char **argv)
{
	struct parser p = { o, { (const char *const *)argv + 1 } };
	struct perf_option option;
	int status = OPTIONS_OK;

	*o = (struct record_options){ .output = "perf.data",
				      .perf = "perf",
				      .job = job_own(),
				      .counters.interval_ns = COUNTER_INTERVAL_NS };
	while (status == OPTIONS_OK && perf_option_next(&p.words, &option))
		status = take_option(&p, &option);
	o->target.command = *p.words.at ? p.words.at : NULL;
	o->target.binding = own_binding();
	o->takes_signals |= o->paused || o->plan.flight || !o->target.command;
	if (status == OPTIONS_OK)
		status = settle_groups(&p);
	settle_compression(&p);
	share_settings(o);
	return status == OPTIONS_OK ? settle_target(o) : status;
}

void options_free(struct record_options *o)
{
	strings_free(&o->target.perf_words);
	strings_free(&o->plan.events);
	strings_free(&o->counters.names);
	strings_free(&o->plan.perf_words);
	vec_free(&o->target.pids);
}
