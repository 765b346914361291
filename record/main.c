/* pt-record. */
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/context.h"
#include "lib/diag.h"
#include "lib/usage.h"
#include "record/perf/command.h"
#include "record/job/names.h"
#include "record/probe.h"
#include "record/session.h"

/* A closed one would be taken by the next file. The program still finds it closed. */
static void reserve_stdio(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDWR | O_CLOEXEC);
}

/* Counters are tried on pt-record itself. */
static int probe(const struct plan *plan)
{
	struct polling polling;
	int err = polling_choose(&polling, plan->options);

	if (!err) {
		polling_open(&polling, plan, getpid());
		probe_print(plan, &polling);
	}
	polling_close(&polling);
	return err;
}

static int explain(struct record_options *options)
{
	struct host host;
	int err = host_examine(&host, options);
	struct plan plan = err ? (struct plan){ 0 } : plan_make(options, &host);

	if (!err && options->probe && !host.open_errno)
		err = probe(&plan);
	if (!err && (!options->probe || options->required || host.open_errno))
		err = plan_check(&plan);
	if (!err && options->dry_run) {
		job_name_output(options, plan_is_for_node(&plan));

		strings argv = command_build(&plan, options->output, "PID");

		if (!options->probe)
			plan_tell(&plan);
		command_print(&argv);
		strings_free(&argv);
	}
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

	if (status == OPTIONS_OK)
		status = options.probe || options.dry_run ? explain(&options)
							  : pass_on(session_run(&options));
	options_free(&options);
	context_free(&context);
	return status;
}
