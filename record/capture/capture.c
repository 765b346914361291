#include "record/capture/capture.h"

#include <sys/stat.h>

#include "lib/diag.h"
#include "lib/escape.h"
#include "lib/intern.h"
#include "lib/sys.h"
#include "record/capture/describe.h"
#include "record/files/postscan.h"
#include "record/marking/openmp.h"
#include "record/perf/launch.h"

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

	const struct counter_scope scope = { plan->host, plan->target, program,
					     plan->groups & BIT(GROUP_PT) };

	polling_open(&c->polling, &c->counters, &c->output);
	counter_requests_open(&c->counters, &scope);
	/* The plan is checked again, since perf may have refused a required group. */
	if (plan_check(plan) || counter_requests_report(&c->counters) || output_claim(&c->output)) {
		perf_stop(&c->perf);
		return -1;
	}
	return 0;
}

void capture_begin(struct capture *c, strings *environment)
{
	describe_recording(&c->output, &c->plan);
	polling_begin(&c->polling);
	if (c->settings.with_marks)
		marks_open(&c->marks, &c->plan, c->output.scratch, environment);
	output_add(&c->output, SIDE_CLOCKS, &c->first_clocks, sizeof(c->first_clocks));
	note_clocks(c);
	c->was_paused = c->settings.paused || c->settings.delayed;
	if (!c->was_paused)
		capture_resume(c);
}

void capture_resume(struct capture *c)
{
	if (c->on || c->over || !perf_command(&c->perf, "enable"))
		return;
	/* Marks resume before the edge is noted, so that none is missing where the trace is on. */
	marks_set_state(&c->marks, MARKS_RECORDING);
	note_edge(c, true, clock_ns(CLOCK_MONOTONIC_RAW));
	polling_resume(&c->polling);
}

/* Pauses everything but perf. Returns whether the recording was on. */
static bool switch_off(struct capture *c)
{
	if (!c->on || c->over)
		return false;
	polling_pause(&c->polling);
	c->was_paused = true;
	note_edge(c, false, clock_ns(CLOCK_MONOTONIC_RAW));
	marks_set_state(&c->marks, MARKS_PAUSED);
	return true;
}

void capture_pause(struct capture *c)
{
	if (switch_off(c))
		perf_pause(&c->perf);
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

void capture_tick(struct capture *c)
{
	if (c->over)
		return;
	note_clocks(c);
	perf_flush(&c->perf);
}

static bool stop_perf(struct capture *c)
{
	/* A perf that follows processes ends when they do, so only a perf on CPUs can end early. */
	bool early = !c->perf.pid && c->plan.on_cpus, full = capture_is_full(c);

	/*
	 * Events are disabled first, or perf would count as lost all that comes while it writes out
	 * its rings.
	 */
	if (c->plan.settings->flight) {
		switch_off(c);
		perf_command(&c->perf, "disable");
	}
	if (c->on)
		c->on_for += clock_ns(CLOCK_MONOTONIC_RAW) - c->on_since;
	/* perf writes switch records even while disabled, and they alone would pass for a trace. */
	if (!c->was_on)
		output_add(&c->output, SIDE_EDGE, &(struct side_edge){ 0, false },
			   sizeof(struct side_edge));
	marks_finish(&c->marks);
	polling_finish(&c->polling);

	bool finished = perf_stop(&c->perf);
	char *messages = perf_messages(&c->perf);
	struct amount time = amount_ns(c->on_for);

	note_clocks(c);
	if (!finished)
		diag_error(
			"perf failed after %s%s\n  pt-report converts what is in %s, with the help of %s.",
			time.text, messages, c->output.path, c->output.folder);
	else if (*messages)
		diag_warn("perf says:%s", messages);
	if (finished && full)
		diag_warn("--max-size was reached after %s; the rest is not recorded", time.text);
	else if (finished && early)
		diag_warn("perf stopped early, after %s; the rest is not recorded", time.text);
	free(messages);
	return finished;
}

/* The files as they would be typed to a shell. Names that perf chose end in the date. */
static const char *files_to_convert(const struct capture *c, const strings *files)
{
	const char *all = c->output.all_paths;
	bool dated = !streq(*vec_last(files), c->output.path);

	if (!all && files->n == 1)
		return intern_quoted(files->at[0]);
	return intern_format("%s%s", all ?: intern_quoted(c->output.path), dated ? ".2*" : "");
}

static void report(const struct capture *c, const struct postscan *scan, const strings *files)
{
	u64 bytes = scan->bytes + c->output.appended;
	buffer text = { 0 };

	buffer_printf(&text, "wrote %s%s (%s in %s", files->at[0], files->n > 1 ? " and more" : "",
		      amount_bytes(bytes).text, amount_ns(c->on_for).text);
	if (c->on_for && !c->plan.settings->flight)
		buffer_printf(
			&text, ", %s/s",
			amount_bytes((u64)((double)bytes * NS_PER_S / (double)c->on_for)).text);
	buffer_printf(&text, "; %llu event%s, %s lost)", scan->sizes.events,
		      plural(scan->sizes.events),
		      postscan_has_loss(scan) || marks_dropped(&c->marks) ? "some" : "none");
	event_sizes_print_largest(&scan->sizes, &text);
	diag_note("%s\n  Convert it with: pt-report %s -o out.prv", buffer_text(&text),
		  files_to_convert(c, files));
	vec_free(&text);
}

static void complete(struct capture *c)
{
	strings files = output_files(&c->output);
	struct postscan scan = { 0 };

	vec_each(path, &files)
		postscan_file(&scan, *path);
	event_sizes_add(&scan.sizes, EVENT_SIZES_MARKS, marks_size(&c->marks));
	if (plan_has_addresses(&c->plan) || marks_size(&c->marks))
		postscan_store_symbols(&scan, &c->output);
	if (c->settings.openmp)
		openmp_finish(&c->marks, &c->output, c->settings.quiet);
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
	if (!c->settings.quiet && files.n && c->was_on)
		report(c, &scan, &files);
	postscan_free(&scan);
	strings_free(&files);
}

void capture_cut_short(struct capture *c)
{
	switch_off(c);
	capture_finish(c);
}

void capture_finish(struct capture *c)
{
	if (c->over)
		return;
	c->failed = c->keep_folder = !stop_perf(c);
	c->over = true;
	if (!c->failed)
		complete(c);
}

void capture_close(struct capture *c)
{
	if (c->started) {
		perf_close(&c->perf);
		polling_close(&c->polling);
	}
	output_close(&c->output, c->keep_folder);
	marks_close(&c->marks);
	clocks_close(&c->clocks);
}
