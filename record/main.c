/* pt-record: records a program, or with --probe and --dry-run says what it would record. */
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/context.h"
#include "lib/usage.h"
#include "record/job/names.h"
#include "record/perf/command.h"
#include "record/perf/planner.h"
#include "record/perf/shortfall.h"
#include "record/probe.h"
#include "record/session.h"

/*
 * Fills each closed standard descriptor, or the next file to be opened would take its number. The
 * program still finds it closed.
 */
static void reserve_stdio(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDWR | O_CLOEXEC);
}

/* Counters are tried on pt-record itself. */
static int probe(const struct record_options *options, const struct plan *plan)
{
	const struct counter_scope scope = { plan->host, plan->target, getpid(),
					     plan->groups & BIT(GROUP_PT) };
	struct counter_requests counters;
	int err = counter_requests_resolve(&counters, &options->counters, options->perf);

	if (!err) {
		counter_requests_open(&counters, &scope);
		probe_print(plan, &counters);
	}
	counter_requests_close(&counters);
	return err;
}

static void print_dry_run(const struct record_options *options, const struct plan *plan)
{
	struct job_output output = job_name_output(options->output, &options->job,
						   plan_is_for_node(plan), options->quiet);
	strings argv = command_build(plan, output.path, "PID");

	if (!options->probe)
		shortfall_report(plan);
	command_print(&argv);
	strings_free(&argv);
}

static int explain_plan(const struct record_options *options, const struct host *host)
{
	struct plan plan = plan_make(&options->plan, &options->target, &options->job, host);
	bool probes = options->probe && !host->open_errno;

	if (probes && probe(options, &plan))
		return -1;
	/* --probe has shown what is missing, which is an error only with --require. */
	if ((!probes || options->plan.required) && shortfall_check(&plan))
		return -1;
	if (probes)
		shortfall_warn(&plan);
	if (options->dry_run)
		print_dry_run(options, &plan);
	return 0;
}

/* --probe and --dry-run. Returns the exit status. */
static int explain(const struct record_options *options)
{
	struct host host;
	int err = host_examine(&host, options->perf, options->sudo, options->target.cpus);

	if (!err)
		err = explain_plan(options, &host);
	host_free(&host);
	return err ? EXIT_FAILURE : usage_flush();
}

/* Ends as the program did, so that a shell sees the signal, and stops its loop on Ctrl-C. */
static int pass_on(int status)
{
	sigset_t set;

	if (!WIFSIGNALED(status))
		return WEXITSTATUS(status);
	prctl(PR_SET_DUMPABLE, false);
	signal(WTERMSIG(status), SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, WTERMSIG(status));
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	raise(WTERMSIG(status));
	return 128 + WTERMSIG(status);
}

int main(int argc, char **argv)
{
	struct record_options options;
	struct context context;

	(void)argc;
	context_init(&context, "pt-record", stderr);
	context_enter(&context);
	reserve_stdio();

	int status = options_parse(&options, argv);

	context.diag.quiet = options.quiet;
	if (status == OPTIONS_OK && (options.probe || options.dry_run))
		status = explain(&options);
	else if (status == OPTIONS_OK)
		status = pass_on(session_run(&options));
	options_free(&options);
	context_free(&context);
	return status;
}
