#include "record/session.h"

#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/sys.h"
#include "record/clocks.h"
#include "record/describe.h"
#include "record/launch.h"
#include "record/program.h"
#include "record/review.h"
#include "record/signals.h"
#include "record/marks.h"

/* How much a crash may cost, and how far apart clock readings are. */
#define TICK_NS (NS_PER_S / 2)
#define NS_PER_MS 1000000

struct session {
	const struct record_options *options;
	struct host host;
	struct plan plan;
	struct output output;
	struct program program;
	struct perf perf;
	struct clocks clocks;
	struct side_clocks
		first_clocks; /* from before perf starts, so that rates are known at once */
	struct marks marks;
	strings environment; /* to add to the program's */
	int signals;
	pid_t program_pid; /* also once it has ended */
	u64 began, ended;
	bool enabled, keep_folder;
};

/* Returns whether the recording goes on. */
static bool take_signals(struct session *s)
{
	bool stop = false;

	for (struct signalfd_siginfo info; read(s->signals, &info, sizeof(info)) > 0;) {
		int signal = (int)info.ssi_signo;

		/* Those that pt-record has brought on itself, SIGPIPE for one. */
		if (signal == SIGCHLD || (pid_t)info.ssi_pid == getpid())
			continue;
		if (s->options->command)
			program_signal(&s->program, signal);
		else
			stop |= signal_stops(signal);
	}
	return s->options->command ? !program_reap(&s->program) : !stop;
}

static void note_clocks(struct session *s)
{
	struct side_clocks now = clocks_read(&s->clocks);

	output_add(&s->output, SIDE_CLOCKS, &now, sizeof(now));
}

static bool enable(struct session *s)
{
	s->enabled = perf_tell(&s->perf, "enable");
	marks_set_state(&s->marks, s->enabled ? MARKS_RECORDING : MARKS_PAUSED);
	s->began = clock_ns(CLOCK_MONOTONIC);
	return s->enabled;
}

/* If perf ends early, the program runs on undisturbed. */
static void watch(struct session *s)
{
	u64 due = clock_ns(CLOCK_MONOTONIC) +
		  (s->enabled ? TICK_NS : s->options->delay_ms * NS_PER_MS);

	while (take_signals(s) && (s->perf.pid || s->options->command)) {
		struct pollfd ready[] = { { s->signals, POLLIN },
					  { s->perf.pid ? s->perf.acks : -1, POLLIN } };
		u64 now = clock_ns(CLOCK_MONOTONIC);

		if (now >= due) {
			due = now + TICK_NS;
			note_clocks(s);
			if (!s->enabled && s->perf.pid)
				enable(s);
			perf_nudge(&s->perf);
		}
		poll(ready, COUNT(ready), s->perf.pid ? (int)((due - now) / NS_PER_MS) + 1 : -1);
		if (ready[1].revents && !perf_listen(&s->perf))
			s->ended = clock_ns(CLOCK_MONOTONIC);
	}
	s->ended = s->ended ?: clock_ns(CLOCK_MONOTONIC);
}

static int stop_perf(struct session *s)
{
	/* One that follows processes ends with them. */
	bool early = !s->perf.pid && s->plan.on_cpus;

	marks_finish(&s->marks);

	bool finished = perf_stop(&s->perf);
	char *complaint = perf_complaint(&s->perf);

	note_clocks(s);
	if (!finished)
		diag_error("perf failed after %s%s\n"
			   "  pt-report converts what is in %s, with the help of %s.",
			   amount_ns(s->ended - s->began).text, complaint, s->output.path,
			   s->output.folder);
	else if (*complaint)
		diag_warn("perf says:%s", complaint);
	if (finished && early)
		diag_warn("perf stopped early, after %s; the rest is not recorded",
			  amount_ns(s->ended - s->began).text);
	free(complaint);
	s->keep_folder = !finished;
	return finished ? 0 : -1;
}

static void complete(struct session *s)
{
	const struct record_options *options = s->options;
	strings files = output_files(&s->output);
	struct review review = { 0 };

	vec_each(path, &files)
		review_file(&review, *path);
	if (plan_has_addresses(&s->plan) || marks_were_made(&s->marks))
		review_store_symbols(&review, options->pids.n ? options->pids.at : &s->program_pid,
				     options->pids.n ?: 1, &s->output);
	vec_each(path, &files)
		s->keep_folder |= output_complete(&s->output, *path);
	if (!s->enabled)
		diag_warn("the end came before the delay was over\n  Give a shorter one with -D.");
	else if (!review.has_events)
		diag_warn("no event was recorded\n"
			  "  Nothing ran that was followed, or an option for perf left all out.");
	review_warn_of_loss(&review);
	if (!options->quiet && files.n)
		diag_note("wrote %s%s (%s in %s)\n  Convert it with: pt-report %s -o out.prv",
			  files.at[0], files.n > 1 ? " and more" : "",
			  amount_bytes(review.bytes + s->output.appended).text,
			  amount_ns(s->ended - s->began).text, files.at[0]);
	review_free(&review);
	strings_free(&files);
}

static int record(struct session *s)
{
	if (plan_check(&s->plan) || output_claim(&s->output)) {
		perf_stop(&s->perf);
		return -1;
	}
	plan_tell(&s->plan);
	describe_recording(&s->output, &s->plan, s->program_pid);
	marks_open(&s->marks, &s->plan, s->output.folder, &s->environment);
	output_add(&s->output, SIDE_CLOCKS, &s->first_clocks, sizeof(s->first_clocks));
	note_clocks(s);
	s->began = clock_ns(CLOCK_MONOTONIC);
	if (s->options->delay_ms || enable(s)) {
		if (!s->options->command && !s->options->quiet)
			diag_note("recording; Ctrl-C stops");
		/* One that came while perf was starting is for a program that has yet to run. */
		if (take_signals(s)) {
			program_release(&s->program, &s->environment);
			watch(s);
		}
	}
	s->ended = MAX(s->ended, s->began);
	if (stop_perf(s))
		return -1;
	complete(s);
	return 0;
}

static int prepare_and_record(struct session *s)
{
	const struct record_options *options = s->options;

	if (host_examine(&s->host, options))
		return -1;
	s->plan = plan_make(options, &s->host);
	if (plan_check(&s->plan) || marks_prepare(&s->marks, options))
		return -1;
	s->signals = signals_catch();
	clocks_open(&s->clocks);
	s->first_clocks = clocks_read(&s->clocks);

	int err = output_open(&s->output, options->output, options->perf_names_files)
			  ?: launch(&s->perf, &s->plan, &s->output, s->program_pid);

	if (!err) {
		err = record(s);
		perf_close(&s->perf);
	}
	output_close(&s->output, s->keep_folder);
	marks_close(&s->marks);
	strings_free(&s->environment);
	clocks_close(&s->clocks);
	close(s->signals);
	return err;
}

int session_run(const struct record_options *options)
{
	struct session s = { .options = options };
	int refusal = program_hold(&s.program, options->command);

	if (refusal)
		return W_EXITCODE(refusal, 0);
	/* If it were ignored, as the program may have inherited, no status would be kept. */
	signal(SIGCHLD, SIG_DFL);
	s.program_pid = s.program.pid;

	int err = prepare_and_record(&s);

	program_close(&s.program);
	host_free(&s.host);
	if (err && !s.began && signals_pending_stop())
		return W_EXITCODE(0, signals_pending_stop());
	return err && !s.program.status ? W_EXITCODE(EXIT_FAILURE, 0) : s.program.status;
}
