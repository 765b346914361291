#include "report/conversion.h"

#include <fcntl.h>
#include <unistd.h>

#include "lib/context.h"
#include "lib/spool.h"
#include "report/compare/saved.h"
#include "report/output/formats.h"
#include "report/pipeline.h"
#include "report/selection.h"

struct conversion {
	struct context context;
	/* A shallow copy, but for its inputs. Spools replace inputs, and --region sets the
	 * selection. */
	struct report_options options;
	int out;
	VEC(int) spools;
	struct pipeline_results results;
};

static void end_at_once(void)
{
	const struct conversion *c = container_of(context_current(), struct conversion, context);

	atomic_files_abandon();
	if (c->options.team->size > 1)
		c->options.team->abort();
}

struct conversion *conversion_new(const struct report_options *options, int out, FILE *messages)
{
	struct conversion *c = NEW(struct conversion);

	context_init(&c->context, "pt-report", messages);
	c->context.diag.quiet = options->quiet;
	c->context.diag.end_job = end_at_once;
	c->context.atomic_files.guard = options->team->guard;
	c->options = *options;
	c->options.inputs = (strings){ 0 };
	vec_each(input, &options->inputs)
		strings_add(&c->options.inputs, "%s", *input);
	c->out = out;
	return c;
}

/* A stream can be read only once, so @path becomes that of a copy. */
static int spool_input(struct conversion *c, char **path)
{
	bool is_stdin = streq(*path, "-");
	int fd = is_stdin ? dup(STDIN_FILENO) : open(*path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return 0; /* its source will say why */

	int spool = spool_stream(fd, is_stdin ? "standard input" : *path, "PERFILE2");

	close(fd);
	if (spool < 0)
		return -1;
	/* With --engine perf, a child opens the same path. */
	fcntl(spool, F_SETFD, 0);
	vec_push(&c->spools, spool);
	free(*path);
	*path = xformat("/proc/self/fd/%d", spool);
	return 0;
}

/* A prepass is silent but for errors, since the last run gives the same warnings. */
static int run_prepass(struct conversion *c, enum purpose purpose)
{
	c->context.diag.muted = true;

	int err = pipeline_run(&c->options, purpose, c->out, &c->results);

	c->context.diag.muted = false;
	return err;
}

/* Narrows the selection to what --region names. */
static int select_region(struct conversion *c)
{
	struct selection *selection = &c->options.selection;
	const struct tables *found = &c->results.tables;
	bool in_part = selection_is_set(selection);

	if (run_prepass(c, TO_FIND_REGION))
		return -1;
	if (!found->n_matches)
		return fail("--region: no region or task named '%s' begins and ends in %s\n"
			    "  --summary lists those that do.",
			    c->options.region,
			    in_part ? "the part that was chosen" : "the recording");
	if (!found->match.end)
		return fail("--region: '%s' has only %llu instance%s%s", c->options.region,
			    found->n_matches, plural(found->n_matches),
			    in_part ? " in the part that was chosen" : "");
	selection->to = selection->from + found->match.end + 1;
	selection->from += found->match.begin;
	c->options.path_row = found->match.row;
	return 0;
}

static int run_prepasses(struct conversion *c)
{
	struct report_options *options = &c->options;
	bool looks_ahead = options->draws_path;

	vec_each(path, &options->outputs)
		looks_ahead |= output_format_of(*path)->looks_ahead;
	if (!looks_ahead && !options->region)
		return 0;
	if (options->decoded_by_perf)
		return fail(
			"--region, --critical-path and HTML read the recording twice, which perf script cannot\n"
			"  Use pt-report --engine perf.");
	vec_each(input, &options->inputs)
		if (source_is_stream(*input) && spool_input(c, input))
			return -1;
	if (options->region && select_region(c))
		return -1;
	return looks_ahead ? run_prepass(c, TO_LOOK_AHEAD) : 0;
}

/* The baseline is cut as the new run is, but no offset of a host's clock carries over. */
static int convert_baseline(struct conversion *c)
{
	struct report_options own = c->options;
	int err = 0;

	c->options.inputs = own.baselines;
	c->options.outputs = (strings){ 0 };
	c->options.offsets = (host_offsets){ 0 };
	if (own.region)
		err = select_region(c);
	err = err ?: run_prepass(c, TO_BE_BASELINE);
	c->options = own;
	c->results.baseline = c->results.tables;
	c->results.tables = (struct tables){ 0 };
	return err ? fail("--baseline: %s cannot be compared with", own.baselines.at[0]) : 0;
}

static int read_baseline(struct conversion *c)
{
	struct report_options *o = &c->options;

	o->comparison.hides_names = o->anonymize;
	vec_each(path, &o->baselines) {
		if (!saved_summary_at(*path))
			continue;
		o->comparison.is_part = o->region || selection_is_set(&o->selection);
		if (saved_summary_read(*path, &c->results.baseline))
			return -1;
		if (o->baselines.n > 1)
			return fail(
				"--baseline: %s is a saved summary, which stands for a whole run\n"
				"  Give it alone. Several files are the recordings of one run.",
				*path);
		return 0;
	}
	return o->baselines.n ? convert_baseline(c) : 0;
}

int conversion_run(struct conversion *c)
{
	struct context *outer = context_enter(&c->context);
	int err = read_baseline(c) ?: run_prepasses(c) ?: pipeline_run(&c->options, TO_WRITE, c->out, &c->results);

	if (!err && c->results.judgement == NOT_JUDGED)
		err = fail("--fail-above cannot judge a recording that is cut short\n"
			   "  Copy it again, or record again.");
	context_enter(outer);
	return err;
}

const struct tables *conversion_tables(const struct conversion *c)
{
	return &c->results.tables;
}

bool conversion_is_slower(const struct conversion *c)
{
	return c->results.judgement == JUDGED_SLOWER;
}

void conversion_free(struct conversion *c)
{
	vec_each(spool, &c->spools)
		close(*spool);
	vec_free(&c->spools);
	vec_free(&c->results.prepass.focus);
	trail_free(c->results.prepass.trail);
	tables_free(&c->results.tables);
	tables_free(&c->results.baseline);
	strings_free(&c->options.inputs);
	context_free(&c->context);
	free(c);
}
