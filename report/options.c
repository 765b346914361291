#include "report/options.h"

#include <ctype.h>
#include <getopt.h>
#include <glob.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/amounts.h"
#include "lib/diag.h"
#include "lib/escape.h"
#include "lib/intern.h"
#include "lib/sys.h"
#include "report/options_check.h"
#include "report/output/paraver/workspace.h"
#include "views/registry.h"
#include "views/user_event.h"
#include "report/selection.h"

#define JOBS_LIMIT 1024
#define COMMAND_LIMIT 20000

static const char help[] =
	"Usage: pt-report [OPTION]... [INPUT]...\n"
	"Turn recordings into a Paraver trace. INPUT is perf.data by default, or - for stdin.\n"
	"It may also be the folder of a Nanos6 trace, alone or with a recording of that run,\n"
	"or a GPU log of cuda_scheduling_examiner.\n"
	"Under mpirun or srun, pt-report-mpi does the same with a cluster's nodes shared among\n"
	"the processes. All of them must see the inputs and the output's folder.\n"
	"\n"
	"  -i, --input INPUT     the same as INPUT alone\n"
	"  -o, --output FILE     write NAME.prv or NAME.prv.gz, with NAME.pcf, NAME.row and\n"
	"                        ready views in NAME.cfg/ (default: named after the inputs)\n"
	"                        or NAME.html, one page with the summary and a timeline,\n"
	"                        or for Perfetto NAME.pftrace or NAME.json, each also with .gz,\n"
	"                        or NAME.sqlite, a database of the trace and its summary,\n"
	"                        or for flame graph tools NAME.folded; may be repeated\n"
	"      --extrae          lay out NAME.prv as Extrae does, for Paraver's standard views\n"
	"                        of MPI and OpenMP\n"
	"      --summary[=full|json]\n"
	"                        print what was slow and why, who took the CPUs, and more;\n"
	"                        full and json have every row of every table\n"
	"      --baseline OLD    print what changed since that recording, or since a saved\n"
	"                        --summary=json; may be repeated for a run of several files\n"
	"      --fail-above N%   with that, exit with 3 if the run or a region is\n"
	"                        significantly slower by so much\n"
	"      --ignore-noise    leave the system's noise out of that judgement\n"
	"      --critical-path   draw the critical path too, which reads the inputs twice\n"
	"      --no-critical-path\n"
	"                        leave it out of the summary and the page, to save time\n"
	"      --text            print every event on stdout\n"
	"      --stacks          the same, with each event's call stack under it\n"
	"      --time FROM,TO    only this part, from the start of the trace: 1.5,2 or 80ms,+5ms\n"
	"      --region NAME     only from its first instance to its last; NAME@N or\n"
	"                        NAME@slowest is one instance\n"
	"      --cpu LIST        only these CPUs' rows\n"
	"      --pid LIST        only these processes' rows\n"
	"      --anonymize       hide host names, and commands other than the program's\n"
	"      --program WHO     the program is the process with this name or pid, and its\n"
	"                        descendants; may be repeated\n"
	"      --all-threads     give every thread a row, not only the program's\n"
	"      --views LIST      draw only these views, or all but those given as -NAME\n"
	"      --event NAME[.FIELD]\n"
	"                        draw each such event, with that field as its value; may\n"
	"                        be repeated\n"
	"      --list-views      list the views and their Paraver types\n"
	"      --workspace       print a workspace, which adds the views to Paraver's Hints\n"
	"      --offset HOST=TIME\n"
	"                        draw that host's events later by TIME, such as 250us or\n"
	"                        -1.5ms; may be repeated\n"
	"      --symfs DIR       look for the recorded binaries under DIR\n"
	"      --no-demangle     leave the names of C++, Rust and Fortran functions mangled\n"
	"      --formats FROM    take lost tracepoint formats from another recording of the\n"
	"                        same kernel, or from its tracefs\n"
	"      --engine native|perf\n"
	"                        what decodes PT; default native\n"
	"      --perf PATH       the perf for that\n"
	"      --strict          fail if any data was lost or damaged\n"
	"  -j, --jobs N          use up to N threads, and if N > 1 one for the output\n"
	"                        (default: the CPUs available, or 1 in pt-report-mpi)\n"
	"  -q, --quiet           print only warnings and errors\n"
	"  -h, --help            print this help\n"
	"  -V, --version         print the version\n"
	"\n"
	"Exit status: 0 done, 1 failed, 2 wrong usage, 3 slower than --fail-above allows.\n";

enum {
	TEXT = 256,
	PROGRAM,
	ALL_THREADS,
	BASELINE,
	FAIL_ABOVE,
	IGNORE_NOISE,
	CRITICAL_PATH,
	NO_CRITICAL_PATH,
	VIEWS,
	LIST_VIEWS,
	WORKSPACE,
	EVENT,
	SUMMARY,
	TIME,
	CPU,
	PID,
	REGION,
	OFFSET,
	ANONYMIZE,
	SYMFS,
	STACKS,
	NO_DEMANGLE,
	EXTRAE,
	FORMATS,
	STRICT,
	ENGINE,
	PERF,
	DECODED_BY_PERF
};

static const struct option long_options[] = {
	{ "input", required_argument, NULL, 'i' },
	{ "output", required_argument, NULL, 'o' },
	{ "text", no_argument, NULL, TEXT },
	{ "program", required_argument, NULL, PROGRAM },
	{ "all-threads", no_argument, NULL, ALL_THREADS },
	{ "baseline", required_argument, NULL, BASELINE },
	{ "fail-above", required_argument, NULL, FAIL_ABOVE },
	{ "ignore-noise", no_argument, NULL, IGNORE_NOISE },
	{ "critical-path", no_argument, NULL, CRITICAL_PATH },
	{ "no-critical-path", no_argument, NULL, NO_CRITICAL_PATH },
	{ "views", required_argument, NULL, VIEWS },
	{ "list-views", no_argument, NULL, LIST_VIEWS },
	{ "workspace", no_argument, NULL, WORKSPACE },
	{ "offset", required_argument, NULL, OFFSET },
	{ "symfs", required_argument, NULL, SYMFS },
	{ "stacks", no_argument, NULL, STACKS },
	{ "extrae", no_argument, NULL, EXTRAE },
	{ "no-demangle", no_argument, NULL, NO_DEMANGLE },
	{ "formats", required_argument, NULL, FORMATS },
	{ "strict", no_argument, NULL, STRICT },
	{ "event", required_argument, NULL, EVENT },
	{ "engine", required_argument, NULL, ENGINE },
	{ "perf", required_argument, NULL, PERF },
	{ "decoded-by-perf", required_argument, NULL,
	  DECODED_BY_PERF }, /* only the perf script extension gives this */
	{ "summary", optional_argument, NULL, SUMMARY },
	{ "time", required_argument, NULL, TIME },
	{ "cpu", required_argument, NULL, CPU },
	{ "pid", required_argument, NULL, PID },
	{ "region", required_argument, NULL, REGION },
	{ "anonymize", no_argument, NULL, ANONYMIZE },
	{ "jobs", required_argument, NULL, 'j' },
	{ "quiet", no_argument, NULL, 'q' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{ 0 },
};

static int list_views(void)
{
	for (const struct view_entry *entry = all_views; entry->view; entry++) {
		const struct view *view = entry->view;

		printf("%-17s %s\n", entry->name, view->about);
		for (size_t i = 0; i < view->n_tracks; i++)
			printf("%-17s   %8u %s\n", "", view->tracks[i].type, view->tracks[i].title);
	}
	return usage_flush();
}

static int print_workspace(void)
{
	buffer text = workspace_text(all_views);
	int status = usage_print(buffer_text(&text));

	vec_free(&text);
	return status;
}

static bool is_view(const char *name)
{
	for (const struct view_entry *entry = all_views; entry->view; entry++)
		if (streq(entry->name, name))
			return true;
	return false;
}

static int choose_views(struct report_options *o, const strings *names)
{
	bool all = true;

	vec_each(name, names) {
		if (!is_view(*name + (**name == '-')))
			return usage_error("there is no view named '%s'\n"
					   "  `pt-report --list-views` lists them.",
					   *name + (**name == '-'));
		all &= **name == '-';
	}
	for (const struct view_entry *entry = all_views; entry->view; entry++) {
		bool is_named = strings_has(names, entry->name);

		if (entry->view == &view_critical_path) {
			is_named = o->draws_path |= is_named;
			o->omits_path &= !is_named;
		}
		if ((all || is_named) && !strings_has(names, intern_format("-%s", entry->name)))
			vec_push(&o->views, *entry);
	}
	o->views_named = !all;
	return OPTIONS_OK;
}

static int take_offset(struct report_options *o, const char *text)
{
	const char *equals = strrchr(text, '='), *time = equals ? equals + 1 : "";
	u64 ns;

	if (equals == text || !parse_time(time + (*time == '-' || *time == '+'), NS_PER_S, &ns))
		return usage_error("--offset takes a host and a time, like node2=-250us, not '%s'",
				   text);
	vec_push(&o->offsets, (struct host_offset){ intern_n(text, equals - text),
						    *time == '-' ? -(s64)ns : (s64)ns });
	return OPTIONS_OK;
}

/* Without its sign, 0.1 could mean a tenth as well. */
static int take_limit(struct report_options *o, const char *text)
{
	char *end;
	double percent = strtod(text, &end);

	if (!isdigit((u8)*text) || !streq(end, "%"))
		return usage_error("--fail-above takes a percentage, like 10%% or 2.5%%, not '%s'",
				   text);
	o->comparison.fail_above = percent / 100;
	return OPTIONS_OK;
}

enum summary summary_named(const char *name)
{
	static const char *const names[] = {
		[SUMMARY_TEXT] = "text", [SUMMARY_FULL] = "full", [SUMMARY_JSON] = "json"
	};

	for (enum summary summary = SUMMARY_TEXT; summary < COUNT(names); summary++)
		if (streq(name, names[summary]))
			return summary;
	return NO_SUMMARY;
}

static int take_option(struct report_options *o, int option, strings *views, strings *inputs)
{
	u64 number;

	switch (option) {
	case 'i':
		strings_add(inputs, "%s", optarg);
		break;
	case 'o':
		strings_add(&o->outputs, "%s", optarg);
		break;
	case NO_DEMANGLE:
		o->no_demangle = true;
		break;
	case EXTRAE:
		o->extrae = true;
		break;
	case STACKS:
		o->stacks = true;
		/* fall through */
	case TEXT:
		o->text = true;
		break;
	case PROGRAM:
		strings_add(&o->programs, "%s", optarg);
		break;
	case ALL_THREADS:
		o->all_threads = true;
		break;
	case BASELINE:
		strings_add(&o->baselines, "%s", optarg);
		break;
	case FAIL_ABOVE:
		return take_limit(o, optarg);
	case IGNORE_NOISE:
		o->comparison.ignores_noise = true;
		break;
	case CRITICAL_PATH:
	case NO_CRITICAL_PATH:
		o->draws_path = option == CRITICAL_PATH;
		o->omits_path = !o->draws_path;
		break;
	case VIEWS:
		strings_split(views, optarg, ",");
		break;
	case LIST_VIEWS:
		return list_views();
	case WORKSPACE:
		return print_workspace();
	case OFFSET:
		return take_offset(o, optarg);
	case SYMFS:
		o->symfs = optarg;
		break;
	case FORMATS:
		o->formats = optarg;
		break;
	case ANONYMIZE:
		o->anonymize = true;
		break;
	case STRICT:
		o->strict = true;
		break;
	case EVENT:
		if (o->events.n == USER_EVENTS_LIMIT)
			return usage_error("--event may be given %d times at most",
					   USER_EVENTS_LIMIT);
		strings_add(&o->events, "%s", optarg);
		break;
	case ENGINE:
		o->perf_engine = streq(optarg, "perf");
		if (!o->perf_engine && !streq(optarg, "native"))
			return usage_error("--engine takes native or perf, not '%s'", optarg);
		break;
	case PERF:
		o->perf = optarg;
		break;
	case DECODED_BY_PERF:
		if (streq(optarg, "-"))
			return usage_error(
				"the extension reads the recording again, so perf cannot take it from a pipe\n"
				"  Save it to a file, or use pt-report --engine perf -.");
		o->decoded_by_perf = optarg;
		strings_add(&o->inputs, "%s", optarg);
		break;
	case SUMMARY:
		o->summary = summary_named(optarg ?: "text");
		if (!o->summary)
			return usage_error("--summary takes =json, =full or nothing, not '%s'",
					   optarg);
		break;
	case TIME:
		return selection_take_time(o, optarg);
	case CPU:
		return selection_take_cpus(o, optarg);
	case PID:
		return selection_take_pids(o, optarg);
	case REGION:
		return selection_take_region(o, optarg);
	case 'j':
		if (!parse_number(optarg, JOBS_LIMIT, &number) || !number)
			return usage_error("-j takes a number from 1 to %d, not '%s'", JOBS_LIMIT,
					   optarg);
		o->jobs = number;
		o->has_jobs = true;
		break;
	case 'q':
		o->quiet = true;
		break;
	case 'h':
		return usage_print(help);
	case 'V':
		return usage_version();
	}
	return OPTIONS_OK;
}

/* An input's name without its folder and its extension. */
static const char *stem_of(const char *input)
{
	size_t len = strlen(input);

	while (len && input[len - 1] == '/')
		len--;

	char *path = xformat("%.*s", (int)len, streq(input, "-") ? "" : input);
	const char *name = *path ? base_name(path) : "perf", *dot = strrchr(name, '.');
	const char *stem = intern_n(name, dot && dot > name ? (size_t)(dot - name) : strlen(name));

	free(path);
	return stem;
}

static bool ends_word(char c)
{
	return !c || (isascii(c) && !isalnum(c));
}

/* The whole words that both stems begin with. */
static const char *common_stem(const char *a, const char *b)
{
	size_t len = 0;

	for (size_t i = 0; a[i] && a[i] == b[i]; i++)
		if (!ends_word(a[i]) && ends_word(a[i + 1]) && ends_word(b[i + 1]))
			len = i + 1;
	return a == b ? a : intern_n(a, len);
}

static void name_default_output(struct report_options *o)
{
	const char *stem = stem_of(o->inputs.at[0]);

	vec_each(input, &o->inputs)
		stem = common_stem(stem, stem_of(*input));
	strings_add(&o->outputs, "%s.prv", *stem ? stem : "merged");
}

static void add_inputs(struct report_options *o, const strings *inputs)
{
	vec_each(input, inputs)
		if (!o->decoded_by_perf || !same_file(*input, o->decoded_by_perf))
			strings_add(&o->inputs, "%s", *input);
	if (!o->inputs.n)
		strings_add(&o->inputs, "perf.data");
}

/* Ranks and nodes write such files in place of perf.data. */
static int check_default_input(void)
{
	glob_t found;

	if (!access("perf.data", F_OK) || glob("perf.*.data", 0, NULL, &found))
		return OPTIONS_OK;

	int status = usage_error(
		"there is no perf.data here, but there is %s%s\n"
		"  Run: pt-report perf.*.data",
		found.gl_pathv[0],
		found.gl_pathc > 1 ? intern_format(" and %zu more", found.gl_pathc - 1) : "");

	globfree(&found);
	return status;
}

static int check_text(const struct report_options *o, const strings *views)
{
	if (!o->text || o->outputs.n || !(o->events.n || views->n || o->all_threads))
		return OPTIONS_OK;

	const char *option = views->n ? "--views" : "--all-threads";

	return usage_error("%s says what to draw, and --text alone draws nothing\n"
			   "  Leave it out, or add -o out.prv.",
			   o->events.n ? "--event" : option);
}

/* The options that decide what a trace shows, other than which time. */
static void repeat_option(buffer *repeated, int option)
{
	static const int shaping[] = { PROGRAM,	  ALL_THREADS, EVENT,	CPU,	PID, OFFSET,
				       ANONYMIZE, SYMFS,       FORMATS, ENGINE, PERF };

	for (size_t i = 0; i < COUNT(shaping); i++) {
		if (option != shaping[i])
			continue;

		const struct option *known = long_options;

		while (known->val != option)
			known++;
		buffer_printf(repeated, " --%s%s", known->name, known->has_arg ? " " : "");
		if (known->has_arg)
			buffer_add_quoted(repeated, optarg);
	}
}

/* Paths may hold the names that --anonymize hides. */
static char *repeat_command(const struct report_options *o, const buffer *repeated)
{
	buffer command = { 0 };

	vec_each(input, &o->inputs)
		buffer_printf(&command, " %s",
			      streq(*input, "-") ? "INPUT" : intern_quoted(*input));

	bool is_shown = !o->anonymize && command.n + repeated->n < COMMAND_LIMIT;
	char *text =
		is_shown ? xformat("pt-report%s%s", buffer_text(&command), buffer_text(repeated))
			 : xformat("pt-report INPUT... OPTION...%s",
				   o->anonymize ? " --anonymize" : "");

	vec_free(&command);
	return text;
}

int options_parse(struct report_options *o, int argc, char **argv)
{
	static const struct team alone = { .size = 1 };
	strings views = { 0 }, inputs = { 0 };
	buffer repeated = { 0 };
	int status = OPTIONS_OK;
	cpu_set_t cpus;

	*o = (struct report_options){
		.symfs = "", .perf = "perf", .comparison.fail_above = -1, .team = &alone
	};
	o->jobs = sched_getaffinity(0, sizeof(cpus), &cpus) ? JOBS_LIMIT : CPU_COUNT(&cpus);
	optind = 0;
	for (int option;
	     status == OPTIONS_OK &&
	     (option = getopt_long(argc, argv, ":i:o:j:qhV", long_options, NULL)) != -1;) {
		repeat_option(&repeated, option);
		status = option == '?' || option == ':' ? usage_bad_option(option, argv)
							: take_option(o, option, &views, &inputs);
	}
	if (status == OPTIONS_OK)
		status = choose_views(o, &views);
	if (status == OPTIONS_OK)
		status = check_text(o, &views);
	o->some_views_only = views.n;
	for (int i = optind; i < argc; i++)
		strings_add(&inputs, "%s", argv[i]);
	if (status == OPTIONS_OK && !inputs.n && !o->inputs.n)
		status = check_default_input();
	add_inputs(o, &inputs);
	o->command = repeat_command(o, &repeated);
	vec_free(&repeated);
	strings_free(&inputs);
	strings_free(&views);
	if (status != OPTIONS_OK)
		return status;
	if (!o->outputs.n && !o->text && !o->summary && !o->baselines.n)
		name_default_output(o);
	o->draws_path &= o->outputs.n > 0;
	return options_check(o);
}

void options_free(struct report_options *o)
{
	strings_free(&o->inputs);
	strings_free(&o->outputs);
	strings_free(&o->programs);
	map_free(&o->selection.cpus);
	map_free(&o->selection.pids);
	strings_free(&o->events);
	strings_free(&o->baselines);
	vec_free(&o->offsets);
	vec_free(&o->views);
	free(o->command);
}
