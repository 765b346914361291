#include "record/taping.h"

#include <sys/stat.h>

#include "lib/diag.h"
#include "lib/escape.h"
#include "lib/intern.h"
#include "lib/sys.h"
#include "record/describe.h"
#include "record/openmp.h"
#include "record/review.h"

static void note_clocks(struct taping *t)
{
	struct side_clocks now = clocks_read(&t->clocks);

	output_add(&t->output, SIDE_CLOCKS, &now, sizeof(now));
}

/* perf switches its events one by one, so an edge lies on the side where all of them are on. */
static void note_edge(struct taping *t, bool on, u64 now)
{
	if (t->was_paused)
		output_add(&t->output, SIDE_EDGE, &(struct side_edge){ now, on },
			   sizeof(struct side_edge));
	if (!on)
		t->on_for += now - t->on_since;
	t->on_since = now;
	t->on = on;
	t->was_on |= on;
}

void taping_begin(struct taping *t, strings *environment)
{
	const struct record_options *options = t->options;

	describe_recording(&t->output, &t->plan);
	polling_begin(&t->polling, &t->output);
	marks_open(&t->marks, &t->plan, t->output.scratch, environment);
	output_add(&t->output, SIDE_CLOCKS, &t->first_clocks, sizeof(t->first_clocks));
	note_clocks(t);
	t->was_paused = options->paused || options->delay_ns;
	if (!t->was_paused)
		taping_resume(t);
}

void taping_add_program(struct taping *t, s32 pid, s32 rank)
{
	vec_push(&t->programs, pid);
	output_add(&t->output, SIDE_PROGRAM, &(struct side_program){ pid, rank },
		   sizeof(struct side_program));
}

void taping_resume(struct taping *t)
{
	if (t->on || t->over || !perf_tell(&t->perf, "enable"))
		return;
	/* Marks are left out only between the edges, where the reader knows that they are. */
	marks_set_state(&t->marks, MARKS_RECORDING);
	note_edge(t, true, clock_ns(CLOCK_MONOTONIC_RAW));
	polling_resume(&t->polling);
}

/* All but perf's part of a pause. Returns whether the recording was on. */
static bool switch_off(struct taping *t)
{
	if (!t->on || t->over)
		return false;
	polling_pause(&t->polling);
	t->was_paused = true;
	note_edge(t, false, clock_ns(CLOCK_MONOTONIC_RAW));
	marks_set_state(&t->marks, MARKS_PAUSED);
	return true;
}

void taping_pause(struct taping *t)
{
	if (switch_off(t))
		perf_pause(&t->perf);
}

static u64 size_so_far(const struct taping *t)
{
	struct stat st;

	return (stat(t->output.path, &st) ? 0 : st.st_size) + marks_size(&t->marks);
}

bool taping_is_full(const struct taping *t)
{
	return t->options->max_size && size_so_far(t) >= t->options->max_size;
}

void taping_tick(struct taping *t)
{
	if (t->over)
		return;
	note_clocks(t);
	perf_nudge(&t->perf);
}

static bool stop_perf(struct taping *t)
{
	/* One that follows processes ends with them. */
	bool early = !t->perf.pid && t->plan.on_cpus, full = taping_is_full(t);

	/* While perf writes out its rings, it would count as lost what it is no longer asked for.
	 */
	if (t->options->flight) {
		switch_off(t);
		perf_tell(&t->perf, "disable");
	}
	if (t->on)
		t->on_for += clock_ns(CLOCK_MONOTONIC_RAW) - t->on_since;
	/* perf writes switch records even so, and they alone would pass for a trace. */
	if (!t->was_on)
		output_add(&t->output, SIDE_EDGE, &(struct side_edge){ 0, false },
			   sizeof(struct side_edge));
	marks_finish(&t->marks);
	polling_finish(&t->polling);

	bool finished = perf_stop(&t->perf);
	char *complaint = perf_complaint(&t->perf);
	struct amount time = amount_ns(t->on_for);

	note_clocks(t);
	if (!finished)
		diag_error(
			"perf failed after %s%s\n  pt-report converts what is in %s, with the help of %s.",
			time.text, complaint, t->output.path, t->output.folder);
	else if (*complaint)
		diag_warn("perf says:%s", complaint);
	if (finished && full)
		diag_warn("--max-size was reached after %s; the rest is not recorded", time.text);
	else if (finished && early)
		diag_warn("perf stopped early, after %s; the rest is not recorded", time.text);
	free(complaint);
	return finished;
}

/* As they are typed to a shell. perf's own names end in the date. */
static const char *files_to_convert(const struct taping *t, const strings *files)
{
	const char *all = t->options->all_outputs;
	bool dated = !streq(*vec_last(files), t->output.path);

	if (!all && files->n == 1)
		return intern_quoted(files->at[0]);
	return intern_format("%s%s", all ?: intern_quoted(t->output.path), dated ? ".2*" : "");
}

static void report(const struct taping *t, const struct review *review, const strings *files)
{
	u64 bytes = review->bytes + t->output.appended;
	buffer text = { 0 };

	buffer_printf(&text, "wrote %s%s (%s in %s", files->at[0], files->n > 1 ? " and more" : "",
		      amount_bytes(bytes).text, amount_ns(t->on_for).text);
	if (t->on_for && !t->options->flight)
		buffer_printf(
			&text, ", %s/s",
			amount_bytes((u64)((double)bytes * NS_PER_S / (double)t->on_for)).text);
	buffer_printf(&text, "; %llu event%s, %s lost)", review->tally.events,
		      plural(review->tally.events),
		      review_has_loss(review) || marks_dropped(&t->marks) ? "some" : "none");
	tally_tell_noisiest(&review->tally, &text);
	diag_note("%s\n  Convert it with: pt-report %s -o out.prv", buffer_text(&text),
		  files_to_convert(t, files));
	vec_free(&text);
}

static void complete(struct taping *t)
{
	strings files = output_files(&t->output);
	struct review review = { 0 };

	vec_each(path, &files)
		review_file(&review, *path);
	tally_add(&review.tally, TALLY_MARKS, marks_size(&t->marks));
	if (plan_has_addresses(&t->plan) || marks_size(&t->marks))
		review_store_symbols(&review, t->programs.at, t->programs.n, &t->output);
	if (t->options->openmp)
		openmp_finish(&t->marks, &t->output, t->options->quiet);
	vec_each(path, &files)
		t->keep_folder |= output_complete(&t->output, *path);
	if (!t->was_on && t->options->delay_ns)
		diag_warn("the end came before the delay was over\n  Give a shorter one with -D.");
	else if (!t->was_on && t->was_paused)
		diag_warn(
			"the recording was never resumed\n  Send SIGUSR2 to pt-record, or call ptmark_resume().");
	else if (!review.tally.bytes)
		diag_warn("no event was recorded\n"
			  "  Nothing ran that was followed, or an option for perf left all out.");
	review_warn_of_loss(&review);
	if (!t->options->quiet && files.n && t->was_on)
		report(t, &review, &files);
	review_free(&review);
	strings_free(&files);
}

void taping_cut_short(struct taping *t)
{
	switch_off(t);
	taping_finish(t);
}

void taping_finish(struct taping *t)
{
	if (t->over)
		return;
	t->failed = t->keep_folder = !stop_perf(t);
	t->over = true;
	if (!t->failed)
		complete(t);
}
