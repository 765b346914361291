#include "record/capture/capture.h"

#include <sys/stat.h>

#include "lib/diag.h"
#include "lib/intern.h"
#include "lib/sys.h"
#include "record/accounts/ending.h"
#include "record/capture/describe.h"
#include "record/capture/outcome.h"
#include "record/files/code.h"
#include "record/marking/mpi.h"
#include "record/marking/openmp.h"
#include "record/marking/sites.h"
#include "record/perf/launch.h"
#include "record/perf/shortfall.h"

/* How long to wait for perf. After that, the session goes on and takes the answer when it comes. */
#define BEGIN_WAIT_NS (30 * NS_PER_S)
#define RESUME_WAIT_NS (10 * NS_PER_S)
#define ANSWER_WAIT_NS (2 * NS_PER_S)

#define STRAY_DIVISOR 10 /* a warning comes if more than this part of the time was not recorded */

static void note_clocks(struct capture *c)
{
	struct side_clocks now = clocks_read(&c->clocks);

	output_add(&c->output, SIDE_CLOCKS, &now, sizeof(now));
}

/*
 * Notes a pause or a resumption. perf switches its events one by one, so callers take the time
 * while all events are on: before disabling, and after enabling.
 */
static void note_edge(struct capture *c, bool on, u64 now)
{
	if (c->was_paused)
		output_add(&c->output, SIDE_EDGE, &(struct side_edge){ now, on },
			   sizeof(struct side_edge));
	if (!on)
		c->on_for += now - c->on_since;
	c->on_since = now;
	c->on = on;
	c->was_on |= on;
}

int capture_open(struct capture *c, pid_t program)
{
	struct plan *plan = &c->plan;

	clocks_open(&c->clocks);
	c->first_clocks = clocks_read(&c->clocks);
	if (output_open(&c->output, &c->settings.output) ||
	    launch(&c->perf, plan, &c->output, program))
		return -1;
	c->started = true;
	if (plan->is_bound)
		binding_watch_open(&c->binding_watch, &plan->target->binding, program);

	const struct counter_scope scope = { plan->host, plan->target, program,
					     plan->groups & BIT(GROUP_PT) };

	polling_open(&c->polling, &c->counters, &c->output);
	counter_requests_open(&c->counters, &scope);
	/* The plan is checked again, since perf may have refused a required group. */
	if (shortfall_check(plan) || counter_requests_report(&c->counters) ||
	    output_claim(&c->output)) {
		perf_stop(&c->perf);
		return -1;
	}
	return 0;
}

static void add_number(struct capture *c, const char *key, u64 value)
{
	output_add_fact(&c->output, key, value ? intern_format("%llu", value) : NULL);
}

void capture_follow_perf(struct capture *c)
{
	if (c->on || c->over || !perf_is_on(&c->perf))
		return;
	/* Marks resume before the edge is noted, so that none is missing where the trace is on. */
	marks_set_state(&c->marks, MARKS_RECORDING);
	note_edge(c, true, clocks_now());
	polling_resume(&c->polling);
	accounts_resume(&c->accounts);
}

static void resume(struct capture *c, u64 wait_ns)
{
	if (c->on || c->over)
		return;
	perf_resume(&c->perf);
	perf_await(&c->perf, wait_ns);
	capture_follow_perf(c);
}

void capture_resume(struct capture *c)
{
	resume(c, RESUME_WAIT_NS);
}

static void look_at_namespaces(struct capture *c)
{
	if (plan_has_addresses(&c->plan))
		namespaces_look(&c->namespaces, c->output.scratch, c->output.programs.at,
				c->output.programs.n);
}

void capture_begin(struct capture *c, strings *environment)
{
	add_number(c, "event-id", c->perf.events.first_id);
	if (c->settings.output.with_marks)
		marks_open(&c->marks, &c->plan, c->output.scratch, environment);
	add_number(c, "marks", !!c->marks.control);
	/* Switch records begin as soon as perf has opened its events, which can be seconds earlier.
	 */
	add_number(c, "begin", clocks_now());
	describe_recording(&c->output, &c->plan);
	accounts_open(&c->accounts, &c->plan, &c->output);
	look_at_namespaces(c);
	polling_begin(&c->polling);
	output_add(&c->output, SIDE_CLOCKS, &c->first_clocks, sizeof(c->first_clocks));
	note_clocks(c);
	c->was_paused = c->settings.paused || c->settings.delayed;
	if (c->was_paused)
		return;
	resume(c, BEGIN_WAIT_NS);
	c->was_paused = !c->on && c->perf.pid;
}

/* Pauses everything but perf. */
static void switch_off(struct capture *c)
{
	if (!c->on || c->over)
		return;
	polling_pause(&c->polling);
	accounts_pause(&c->accounts);
	c->was_paused = true;
	note_edge(c, false, MAX(MIN(c->pause_asked_at ?: U64_MAX, clocks_now()), c->on_since + 1));
	marks_set_state(&c->marks, MARKS_PAUSED);
}

void capture_pause(struct capture *c)
{
	switch_off(c);
	if (!c->over)
		perf_pause(&c->perf);
}

void capture_add_rank(void *capture, s32 pid, s32 rank)
{
	struct capture *c = capture;
	const char *cause =
		plan_has_cgroup(&c->plan) && !c->over ? cgroup_add(&c->plan.cgroup, pid) : NULL;

	output_add_program(&c->output, pid, rank);
	accounts_add_process(&c->accounts, pid);
	if (!cause)
		return;
	if (c->plan.has_stacks)
		diag_warn("rank %d's samples and stacks are not recorded: %s\n  Leave -a out.",
			  rank, cause);
	if (!c->plan.has_program_calls)
		return;
	diag_warn("rank %d's system calls and faults are not recorded: %s\n"
		  "  Leave --program-calls out.",
		  rank, cause);
	output_add_fact(&c->output, "calls-missing", "1");
}

void capture_end_program(void *capture, s32 pid, s32 rank, int status)
{
	struct capture *c = capture;

	if (c->over)
		return;
	accounts_end_process(&c->accounts, pid);
	ending_store(&c->output, pid, rank, status);
}

static u64 size_so_far(const struct capture *c)
{
	struct stat st;

	return (stat(c->output.path, &st) ? 0 : st.st_size) + marks_size(&c->marks);
}

bool capture_is_full(const struct capture *c)
{
	return c->plan.settings->max_size && size_so_far(c) >= c->plan.settings->max_size;
}

static void look_at_binding(struct capture *c)
{
	if (c->plan.is_bound && binding_watch_look(&c->binding_watch))
		c->strayed_until = clocks_now();
}

void capture_tick(struct capture *c)
{
	if (c->over)
		return;
	note_clocks(c);
	look_at_binding(c);
	look_at_namespaces(c);
	accounts_poll(&c->accounts);
	perf_flush(&c->perf);
	if (c->warned_of_late_pause || !perf_is_late_to_pause(&c->perf) ||
	    clocks_now() - c->on_since < ANSWER_WAIT_NS)
		return;
	c->warned_of_late_pause = true;
	diag_warn(
		"perf is too busy to pause, so the file still grows; the trace will show the pause\n"
		"  Run pt-record itself as root, or give --max-size or --without syscalls.");
}

/*
 * Unless the side data says since when the program kept to its CPUs, pt-report assumes that it
 * never did. A short visit to every CPU is usual: hwloc makes one as MPI starts.
 */
static void finish_binding(struct capture *c)
{
	const struct binding_watch *watch = &c->binding_watch;

	if (!c->plan.is_bound)
		return;
	look_at_binding(c);
	add_number(c, "kept-binding", c->strayed_until ?: 1);
	if (!watch->failed && watch->strayed_ns > watch->whole_ns / STRAY_DIVISOR)
		diag_warn(
			"the program left the CPUs that it was bound to, and ran unrecorded for %s\n"
			"  Start pt-record with a binding that has all of the program's CPUs.",
			amount_ns(watch->strayed_ns).text);
}

/* A perf that follows processes ends when they do, so only a perf on CPUs can end early. */
static bool ended_early(const struct capture *c)
{
	return !c->perf.pid && (c->plan.on_cpus || c->plan.follows_cgroup);
}

static bool stop_perf(struct capture *c)
{
	bool early = ended_early(c), full = capture_is_full(c);

	/* The program may have been asleep, and so without events, for a long time by now. */
	if (!c->plan.on_cpus && c->perf.pid && c->was_on && !full &&
	    (c->cut_short || !c->plan.target->command))
		add_number(c, "stopped", (c->on ? clocks_now() : c->on_since) - 1);
	/*
	 * Events are disabled first, or perf would count as lost all that comes while it writes out
	 * its rings.
	 */
	if (c->plan.settings->flight) {
		capture_pause(c);
		perf_await(&c->perf, ANSWER_WAIT_NS);
	}
	if (c->on)
		c->on_for += clocks_now() - c->on_since;
	/* perf writes switch records even while disabled, and they alone would pass for a trace. */
	if (!c->was_on)
		output_add(&c->output, SIDE_EDGE, &(struct side_edge){ 0, false },
			   sizeof(struct side_edge));
	accounts_finish(&c->accounts);
	marks_finish(&c->marks, &c->output);
	finish_binding(c);
	polling_finish(&c->polling);

	bool finished = perf_stop(&c->perf);
	char *messages = perf_messages(&c->perf);
	struct amount time = amount_ns(c->on_for);

	note_clocks(c);
	if (!finished)
		diag_error(
			"perf failed after %s%s\n  pt-report converts what is in %s, with the help of %s.",
			time.text, messages, c->output.path, output_place_of_side_data(&c->output));
	else if (*messages)
		diag_warn("perf says:%s", messages);
	if (finished && full)
		diag_warn("--max-size was reached after %s; the rest is not recorded", time.text);
	else if (finished && early)
		diag_warn("perf stopped early, after %s; the rest is not recorded", time.text);
	free(messages);
	return finished;
}

static void complete(struct capture *c)
{
	strings files = output_files(&c->output);
	struct postscan scan = { 0 };

	/* The pids of a program that has ended may be another's by now. */
	if (c->cut_short || !c->plan.target->command)
		look_at_namespaces(c);
	vec_each(path, &files)
		postscan_file(&scan, *path);
	event_sizes_add(&scan.sizes, EVENT_SIZES_MARKS, marks_size(&c->marks));
	if (plan_has_addresses(&c->plan) || marks_size(&c->marks) || scan.has_stacks)
		code_store(&scan, &c->output, &c->namespaces, clocks_read(&c->clocks),
			   !c->plan.target->perf_words.n);
	if (c->settings.openmp)
		openmp_finish(&c->marks, &c->output, c->settings.quiet);
	if (c->settings.mpi)
		mpi_finish(&c->marks);
	if (c->settings.openmp || c->settings.mpi)
		sites_name(&c->output);
	vec_each(path, &files)
		c->keep_folder |= output_complete(&c->output, *path);
	if (!c->was_on && c->settings.delayed)
		diag_warn("the end came before the delay was over\n  Give a shorter one with -D.");
	else if (!c->was_on && c->was_paused)
		diag_warn(
			"the recording was never resumed\n  Send SIGUSR2 to pt-record, or call ptmark_resume().");
	else if (!scan.sizes.bytes)
		diag_warn("no event was recorded\n"
			  "  Nothing ran that was followed, or an option for perf left all out.");
	postscan_warn_of_loss(&scan);
	if (c->plan.target->command && !c->cut_short)
		outcome_warn_of_survivors(&scan, &c->output);
	if (!c->settings.quiet && files.n && c->was_on)
		outcome_report(&scan, &c->output, &files, &c->plan, c->on_for,
			       marks_dropped(&c->marks));
	postscan_free(&scan);
	strings_free(&files);
}

void capture_cut_short(struct capture *c)
{
	c->cut_short = true;
	capture_pause(c);
	capture_finish(c);
}

void capture_finish(struct capture *c)
{
	if (c->over)
		return;
	c->cut_short |= ended_early(c) || capture_is_full(c);
	c->failed = c->keep_folder = !stop_perf(c);
	c->over = true;
	cgroup_remove(&c->plan.cgroup);
	if (!c->failed)
		complete(c);
}

void capture_close(struct capture *c)
{
	if (c->started) {
		perf_close(&c->perf);
		polling_close(&c->polling);
	}
	cgroup_remove(&c->plan.cgroup);
	accounts_close(&c->accounts);
	namespaces_free(&c->namespaces);
	binding_watch_close(&c->binding_watch);
	output_close(&c->output, c->keep_folder);
	marks_close(&c->marks);
	clocks_close(&c->clocks);
}
