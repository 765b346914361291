#include "record/session.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/sys.h"
#include "record/job/link.h"
#include "record/marking/mpi.h"
#include "record/job/names.h"
#include "record/job/node.h"
#include "record/job/rank.h"
#include "record/job/search.h"
#include "record/perf/launch.h"
#include "record/marking/openmp.h"
#include "record/process/program.h"
#include "record/marking/requests.h"
#include "record/process/signals.h"
#include "record/process/spawn.h"
#include "record/capture/capture.h"

#define TICK_NS (NS_PER_S / 2)
#define SIZE_CHECK_NS (20 * NS_PER_MS)
#define NEVER U64_MAX

struct session {
	struct record_options *options;
	struct host host;
	struct program program;
	struct capture capture;
	struct job_node
		*node; /* in the process that records for a node's ranks, and has no program */
	struct job_search search;
	strings environment; /* to add to the program's */
	int signals, requests;
	u64 tick_at, resume_at, finish_at; /* by CLOCK_MONOTONIC */
	bool began;
};

static void apply_request(struct session *s, enum marks_request request)
{
	if (request == MARKS_PAUSE)
		capture_pause(&s->capture);
	else if (request == MARKS_RESUME)
		capture_resume(&s->capture);
	else if (request == MARKS_FINISH)
		capture_cut_short(&s->capture);
	s->resume_at = request ? NEVER : s->resume_at;
}

/* What a signal asks of the recorder itself, or 0. */
static enum marks_request request_in(const struct session *s, int signal)
{
	if (!s->options->takes_signals || !signal_controls_recording(signal))
		return 0;
	if (signal == SIGUSR1)
		return MARKS_PAUSE;
	return s->options->flight && s->capture.on ? MARKS_FINISH : MARKS_RESUME;
}

/* Returns whether the session goes on. */
static bool take_signals(struct session *s)
{
	bool stop = false;

	for (int signal; (signal = signals_next(s->signals));) {
		if (request_in(s, signal))
			apply_request(s,
				      request_in(s, s->node ? job_node_own_signal(s->node, signal)
							    : signal));
		else if (s->options->command)
			program_signal(&s->program, signal);
		else
			stop |= signal_stops(signal);
	}
	if (s->node)
		return !job_node_is_over(s->node);
	return s->options->command ? !program_reap(&s->program) : !stop && !s->capture.over;
}

static void take_request(struct session *s)
{
	enum marks_request request;
	int asker = requests_take(s->requests, &request);

	apply_request(s, request);
	close(asker);
}

static void serve_ranks(struct session *s)
{
	for (int signal; (signal = job_node_serve(s->node, &s->capture, &s->environment));)
		apply_request(s, request_in(s, signal));
}

/* Does what is due, and returns the ms until more is. */
static int keep_time(struct session *s)
{
	u64 now = clock_ns(CLOCK_MONOTONIC);

	if (now >= s->resume_at)
		apply_request(s, MARKS_RESUME);
	if (s->capture.was_on && s->options->duration_ns && s->finish_at == NEVER)
		s->finish_at = clock_ns(CLOCK_MONOTONIC) + s->options->duration_ns;
	if (now >= s->finish_at || capture_is_full(&s->capture))
		capture_cut_short(&s->capture);
	if (now >= s->tick_at) {
		s->tick_at = now + TICK_NS;
		capture_tick(&s->capture);
	}
	job_search_step(&s->search, &s->capture, now);

	u64 due = MIN(MIN(s->tick_at, s->search.due), MIN(s->resume_at, s->finish_at));

	if (s->options->max_size)
		due = MIN(due, now + SIZE_CHECK_NS);
	if (s->capture.over && s->node)
		return TICK_NS / NS_PER_MS;
	if (s->capture.over)
		return s->options->command ? -1 : 0;
	return (int)((due - MIN(due, clock_ns(CLOCK_MONOTONIC))) / NS_PER_MS) + 1;
}

/* If the recording ends first, the program runs on undisturbed. */
static void watch(struct session *s)
{
	struct perf *perf = &s->capture.perf;
	u64 now = clock_ns(CLOCK_MONOTONIC);

	s->tick_at = now + TICK_NS;
	s->resume_at = s->options->delay_ns ? now + s->options->delay_ns : NEVER;
	s->finish_at = NEVER;
	if (s->program.pid && !s->options->target.n)
		job_search_begin(&s->search, s->program.pid, *s->options->command);
	while (take_signals(s)) {
		int timeout = keep_time(s);
		struct pollfd ready[] = { { s->signals, POLLIN },
					  { perf->pid ? perf->acks : -1, POLLIN },
					  { s->requests, POLLIN },
					  { s->capture.polling.timer, POLLIN },
					  { s->node ? s->node->events : -1, POLLIN } };

		poll(ready, COUNT(ready), timeout);
		if (ready[1].revents)
			perf_read_acks(perf);
		if (ready[2].revents)
			take_request(s);
		if (ready[3].revents)
			polling_tick(&s->capture.polling);
		if (!perf->pid)
			capture_finish(&s->capture);
		if (s->node)
			serve_ranks(s);
	}
	job_search_free(&s->search);
}

static void print_signal_help(const struct session *s)
{
	const struct record_options *options = s->options;

	if (options->quiet)
		return;
	if (options->flight && options->paused)
		diag_note("paused; `kill -USR2 %d` resumes, and the next writes the latest events",
			  getpid());
	else if (options->flight)
		diag_note("keeping the latest events; `kill -USR2 %d` writes them", getpid());
	else if (options->paused)
		diag_note("paused; `kill -USR2 %d` resumes, and -USR1 pauses", getpid());
	else if (!options->command)
		diag_note("recording; Ctrl-C stops");
}

static int record(struct session *s)
{
	struct capture *c = &s->capture;

	polling_open(&c->polling, &c->plan, s->program.pid);
	if (plan_check(&c->plan) || polling_tell(&c->polling) || output_claim(&c->output)) {
		perf_stop(&c->perf);
		return -1;
	}
	if (s->node || s->options->job.rank <= 0)
		plan_tell(&c->plan);
	s->began = true;
	vec_each(pid, &s->options->pids)
		capture_add_program(c, *pid, NO_RANK);
	if (s->program.pid && !s->options->target.n)
		capture_add_program(c, s->program.pid, s->options->job.rank);
	capture_begin(c, &s->environment);
	s->requests = c->marks.control ? requests_listen(c->output.scratch) : -1;

	if (!c->perf.pid)
		capture_finish(c);
	/* A signal that came while perf was starting is for a program that has yet to run. */
	if (!c->failed && take_signals(s)) {
		print_signal_help(s);
		program_release(&s->program, &s->environment);
		watch(s);
	}
	capture_finish(c);
	close(s->requests);
	return c->failed ? -1 : 0;
}

static int start_and_record(struct session *s)
{
	const struct record_options *options = s->options;
	struct capture *c = &s->capture;

	job_name_output(s->options, s->node);
	clocks_open(&c->clocks);
	c->first_clocks = clocks_read(&c->clocks);

	int err = output_open(&c->output, options)
			  ?: launch(&c->perf, &c->plan, &c->output, s->program.pid);

	if (!err) {
		err = record(s);
		perf_close(&c->perf);
	}
	output_close(&c->output, c->keep_folder);
	marks_close(&c->marks);
	clocks_close(&c->clocks);
	vec_free(&c->programs);
	return err;
}

/* In a process of its own, so that it outlives the rank that started it. */
static int record_node(struct session *s, int listener)
{
	struct job_node node;

	job_node_open(&node, listener, s->options->job.local_size);
	s->node = &node;
	s->program = NO_PROGRAM;
	s->signals = signals_catch();
	strings_free(&s->environment);

	int err = start_and_record(s);

	job_node_close(&node, err);
	s->node = NULL;
	return err;
}

static int share_node(struct session *s)
{
	for (;;) {
		int listener, link = link_open(s->options, &listener);

		if (link < 0)
			return -1;

		pid_t recorder = listener < 0 ? 1 : fork();

		if (recorder == 0)
			return record_node(s, listener);
		if (recorder < 0)
			return fail("cannot start this node's recorder: %s", strerror(errno));
		close(listener);

		enum rank_outcome outcome =
			job_rank_run(link, s->signals, s->options, &s->program, &s->environment);

		close(link);
		s->began = !s->program.pid;
		if (outcome != RANK_TOO_LATE)
			return outcome == RANK_DONE ? 0 : -1;
		if (listener >= 0)
			return fail("this node's recorder died as it started");
	}
}

static int prepare_and_record(struct session *s)
{
	struct record_options *options = s->options;
	struct capture *c = &s->capture;

	if (pin_recorder(options->recorder_cpus) || host_examine(&s->host, options))
		return -1;
	c->plan = plan_make(options, &s->host);
	if (plan_check(&c->plan) || (options->openmp && openmp_prepare(&s->environment)) ||
	    (options->mpi && mpi_prepare(&s->environment, &options->job)) ||
	    marks_prepare(&c->marks, options))
		return -1;
	s->signals = signals_catch();
	/* Of ranks that record themselves, the first speaks for all. */
	options->quiet |= options->job.rank > 0 && !plan_is_for_node(&c->plan);

	int err = plan_is_for_node(&c->plan) ? share_node(s) : start_and_record(s);

	close(s->signals);
	return err;
}

int session_run(struct record_options *options)
{
	struct session s = { options, .capture.options = options, .search.due = NEVER };
	int exit_status = program_hold(&s.program, options->command);

	if (exit_status)
		return W_EXITCODE(exit_status, 0);
	/* If it were ignored, as the program may have inherited, no status would be kept. */
	signal(SIGCHLD, SIG_DFL);

	int err = polling_choose(&s.capture.polling, options) ?: prepare_and_record(&s);

	polling_close(&s.capture.polling);
	program_close(&s.program);
	host_free(&s.host);
	strings_free(&s.environment);
	if (err && !s.began && signals_pending_stop())
		return W_EXITCODE(0, signals_pending_stop());
	return err && !s.program.status ? W_EXITCODE(EXIT_FAILURE, 0) : s.program.status;
}
