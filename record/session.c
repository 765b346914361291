#include "record/session.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/sys.h"
#include "record/capture/capture.h"
#include "record/job/link.h"
#include "record/job/names.h"
#include "record/job/node.h"
#include "record/job/rank.h"
#include "record/job/search.h"
#include "record/marking/mpi.h"
#include "record/marking/openmp.h"
#include "record/marking/region_counters.h"
#include "record/marking/requests.h"
#include "record/perf/planner.h"
#include "record/perf/shortfall.h"
#include "record/process/program.h"
#include "record/process/signals.h"
#include "record/process/spawn.h"

#define TICK_NS (NS_PER_S / 2)
#define SIZE_CHECK_NS (20 * NS_PER_MS)
#define NEVER U64_MAX

struct session {
	const struct record_options *options;
	bool quiet;
	struct host host;
	struct program program;
	struct capture capture;
	struct job_node *node; /* set only in a node's recorder, which has no program */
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
	/* Any request cancels the rest of the --delay. */
	if (request)
		s->resume_at = NEVER;
}

/* What a signal asks of the recorder itself, or 0. */
static enum marks_request request_in(const struct session *s, int signal)
{
	if (!s->options->takes_signals || !signal_controls_recording(signal))
		return 0;
	if (signal == SIGUSR1)
		return MARKS_PAUSE;
	return s->options->plan.flight && s->capture.on ? MARKS_FINISH : MARKS_RESUME;
}

static void take_signal(struct session *s, int signal, bool *stop)
{
	if (request_in(s, signal)) {
		if (s->node)
			signal = job_node_own_signal(s->node, signal);
		apply_request(s, request_in(s, signal));
	} else if (s->options->target.command) {
		program_signal(&s->program, signal);
	} else {
		*stop |= signal_stops(signal);
	}
}

/* Returns whether the command has ended. With -p and the like, it is not the program. */
static bool reap_command(struct session *s)
{
	struct program *program = &s->program;

	if (!program_has_ended(program))
		return false;
	if (program->pid && !s->options->target.perf_words.n)
		capture_end_program(&s->capture, program->pid, s->options->job.rank,
				    program->status);
	program_reap(program);
	return true;
}

/* A perf that follows the program may end while the kernel still frees the program's memory. */
static void finish_without_perf(struct session *s)
{
	if (!s->capture.over) {
		program_await_exit(&s->program);
		reap_command(s);
	}
	capture_finish(&s->capture);
}

/* Acts on the signals that have come. Returns whether the session goes on. */
static bool take_signals(struct session *s)
{
	bool stop = false;

	for (int signal; (signal = signals_next(s->signals));)
		take_signal(s, signal, &stop);
	if (s->node)
		return !job_node_is_over(s->node);
	if (s->options->target.command)
		return !reap_command(s);
	return !stop && !s->capture.over;
}

static void take_request(struct session *s)
{
	enum marks_request request;
	int connection = requests_take(s->requests, &request, &s->capture.pause_asked_at);

	if (request == MARKS_RECYCLE)
		marks_recycle(&s->capture.marks);
	else
		apply_request(s, request);
	s->capture.pause_asked_at = 0;
	close(connection);
}

static void serve_ranks(struct session *s)
{
	const struct job_reception reception = { capture_add_rank, capture_end_program, &s->capture,
						 &s->environment };

	for (int signal; (signal = job_node_serve(s->node, &reception));)
		apply_request(s, request_in(s, signal));
}

/* Does what is due, and returns the timeout for poll(). */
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
	if (now >= accounts_due(&s->capture.accounts, TICK_NS))
		accounts_poll(&s->capture.accounts);
	if (!s->capture.over)
		job_search_step(&s->search, &s->capture.output, now);

	u64 due = MIN(MIN(s->tick_at, s->search.due), MIN(s->resume_at, s->finish_at));

	due = MIN(due, accounts_due(&s->capture.accounts, TICK_NS));
	if (s->options->plan.max_size)
		due = MIN(due, now + SIZE_CHECK_NS);
	if (s->capture.over && s->node)
		return TICK_NS / NS_PER_MS;
	if (s->capture.over)
		return s->options->target.command ? -1 : 0;
	return (int)((due - MIN(due, clock_ns(CLOCK_MONOTONIC))) / NS_PER_MS) + 1;
}

/* The session's main loop. If the recording ends first, the program runs on undisturbed. */
static void watch(struct session *s)
{
	struct perf *perf = &s->capture.perf;
	u64 now = clock_ns(CLOCK_MONOTONIC);

	s->tick_at = now + TICK_NS;
	s->resume_at = s->options->delay_ns ? now + s->options->delay_ns : NEVER;
	s->finish_at = NEVER;
	if (s->program.pid && !s->options->target.perf_words.n)
		job_search_begin(&s->search, s->program.pid, *s->options->target.command);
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
		capture_follow_perf(&s->capture);
		if (ready[2].revents)
			take_request(s);
		if (ready[3].revents)
			polling_tick(&s->capture.polling);
		if (!perf->pid)
			finish_without_perf(s);
		if (s->node)
			serve_ranks(s);
	}
	job_search_free(&s->search);
}

static void print_signal_help(const struct session *s)
{
	const struct record_options *options = s->options;

	if (s->quiet)
		return;
	if (options->plan.flight && options->paused)
		diag_note("paused; `kill -USR2 %d` resumes, and the next writes the latest events",
			  getpid());
	else if (options->plan.flight)
		diag_note("keeping the latest events; `kill -USR2 %d` writes them", getpid());
	else if (options->paused)
		diag_note("paused; `kill -USR2 %d` resumes, and -USR1 pauses", getpid());
	else if (!options->target.command)
		diag_note("recording; Ctrl-C stops");
}

static int record(struct session *s)
{
	struct capture *c = &s->capture;

	if (s->node || s->options->job.rank <= 0)
		shortfall_report(&c->plan);
	s->began = true;
	vec_each(pid, &s->options->target.pids)
		output_add_program(&c->output, *pid, NO_RANK);
	if (s->program.pid && !s->options->target.perf_words.n)
		output_add_program(&c->output, s->program.pid, s->options->job.rank);
	capture_begin(c, &s->environment);
	s->requests = c->marks.control ? requests_listen(c->output.scratch) : -1;

	if (!c->perf.pid)
		capture_finish(c);
	/* A signal that came while perf was starting may end the program before it runs. */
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
	struct job_output names =
		job_name_output(options->output, &options->job, s->node, s->quiet);

	s->capture.settings = (struct capture_settings){
		.output = { .path = names.path,
			    .all_paths = names.all_paths,
			    .tmpdir = options->tmpdir,
			    .prefers_memory = options->plan.flight,
			    .with_marks = options->target.command && !options->no_marks,
			    .perf_names_files = options->perf_names_files },
		.paused = options->paused,
		.delayed = options->delay_ns,
		.openmp = options->openmp,
		.mpi = options->mpi,
		.quiet = s->quiet,
	};

	int err = capture_open(&s->capture, s->program.pid);

	if (!err)
		err = record(s);
	capture_close(&s->capture);
	return err;
}

/* Runs in a forked process, so that the node's recorder outlives the rank that started it. */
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

/* Runs this rank under the node's recorder, and starts that recorder if there is none. */
static int share_node(struct session *s)
{
	for (;;) {
		int listener, link = link_open(s->options->job.key, s->options->output, &listener);

		if (link < 0)
			return -1;

		pid_t recorder = listener < 0 ? 1 : fork();

		if (recorder == 0)
			return record_node(s, listener);
		if (recorder < 0)
			return fail("cannot start this node's recorder: %s", strerror(errno));
		close(listener);

		const struct job_rank rank = { .number = s->options->job.rank,
					       .link = link,
					       .signals = s->signals,
					       .takes_signals = s->options->takes_signals,
					       .program = &s->program,
					       .environment = &s->environment };
		enum rank_outcome outcome = job_rank_run(&rank);

		close(link);
		s->began = !s->program.pid;
		if (outcome != RANK_TOO_LATE)
			return outcome == RANK_DONE ? 0 : -1;
		if (listener >= 0)
			return fail("this node's recorder died as it started");
	}
}

/* Prepares what the program loads or counts, as the options ask. Returns -1 after an error. */
static int prepare_marks(struct session *s)
{
	const struct record_options *options = s->options;

	if (options->openmp && openmp_prepare(&s->environment))
		return -1;
	if (options->mpi && mpi_prepare(&s->environment, &options->job))
		return -1;
	s->capture.marks.needs_buffers = options->mpi;
	if (!options->region_counters)
		return 0;
	return region_counters_plan(&s->capture.marks.counters, options->region_counters,
				    options->perf);
}

static int prepare_and_record(struct session *s)
{
	const struct record_options *options = s->options;
	struct capture *c = &s->capture;

	if (counter_requests_resolve(&c->counters, &options->counters, options->perf) ||
	    pin_recorder(options->recorder_cpus) ||
	    host_examine(&s->host, options->perf, options->sudo, options->target.cpus))
		return -1;
	c->plan = plan_make(&options->plan, &options->target, &options->job, &s->host);
	if (shortfall_check(&c->plan) || prepare_marks(s))
		return -1;
	s->signals = signals_catch();
	/* When each rank records itself, only rank 0 prints notes. */
	s->quiet |= options->job.rank > 0 && !plan_is_for_node(&c->plan);

	int err = plan_is_for_node(&c->plan) ? share_node(s) : start_and_record(s);

	close(s->signals);
	return err;
}

int session_run(const struct record_options *options)
{
	struct session s = { options, options->quiet, .search.due = NEVER };
	int exit_status = program_hold(&s.program, options->target.command);

	if (exit_status)
		return W_EXITCODE(exit_status, 0);
	/* SIGCHLD may have been inherited as ignored, and then no exit status would be kept. */
	signal(SIGCHLD, SIG_DFL);

	int err = prepare_and_record(&s);

	counter_requests_close(&s.capture.counters);
	program_close(&s.program);
	host_free(&s.host);
	strings_free(&s.environment);
	if (err && !s.began && signals_pending_stop())
		return W_EXITCODE(0, signals_pending_stop());
	if (err && !s.program.status)
		return W_EXITCODE(EXIT_FAILURE, 0);
	return s.program.status;
}
