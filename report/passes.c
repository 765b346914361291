#include "report/passes.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/context.h"
#include "lib/spool.h"
#include "report/selection.h"
#include "report/conversion.h"
#include "lib/diag.h"

/* A stream can be read only once. The copy stays open until the end. */
static int keep_copy(char **path)
{
	struct stat st;

	if (!streq(*path, "-") && (stat(*path, &st) || S_ISREG(st.st_mode) || S_ISDIR(st.st_mode)))
		return 0;

	const char *name = streq(*path, "-") ? "standard input" : *path;
	int fd = streq(*path, "-") ? dup(STDIN_FILENO) : open(*path, O_RDONLY | O_CLOEXEC);
	int spool = fd < 0 ? -1 : spool_stream(fd, name, "PERFILE2");

	close(fd);
	if (spool < 0)
		return fd < 0 ? 0 : -1;
	fcntl(spool, F_SETFD, 0);
	free(*path);
	*path = xformat("/proc/self/fd/%d", spool);
	return 0;
}

/* Its warnings would only be given again. */
static int survey(const struct report_options *options, struct pass *pass)
{
	context_current()->diag.muted = true;
	pass->is_prepass = true;

	int err = report_run(options, pass);

	pass->is_prepass = context_current()->diag.muted = false;
	return err;
}

static int find_region(struct report_options *options, struct pass *pass)
{
	bool in_part = selection_is_set(&options->selection);

	pass->seeks_region = true;
	if (survey(options, pass))
		return -1;
	pass->seeks_region = false;
	if (!pass->instances)
		return fail("--region: no region or task named '%s' begins and ends in %s\n"
			    "  --summary lists those that do.",
			    options->region,
			    in_part ? "the part that was chosen" : "the recording");
	if (!pass->found.end)
		return fail("--region: '%s' has only %llu instance%s%s", options->region,
			    pass->instances, plural(pass->instances),
			    in_part ? " in the part that was chosen" : "");
	options->selection.to = options->selection.from + pass->found.end + 1;
	options->selection.from += pass->found.begin;
	return 0;
}

int passes_run(struct report_options *options)
{
	bool looks_ahead = false;
	struct pass pass = { 0 };
	int err = 0;

	vec_each(path, &options->outputs)
		looks_ahead |= output_format_of(*path)->looks_ahead;
	if (options->decoded_by_perf && (looks_ahead || options->region))
		return fail("--region and HTML read the recording twice, which perf script cannot\n"
			    "  Use pt-report --engine perf.");
	for (size_t i = 0; (looks_ahead || options->region) && !err && i < options->inputs.n; i++)
		err = keep_copy(&options->inputs.at[i]);
	if (!err && options->region)
		err = find_region(options, &pass);
	if (!err && looks_ahead)
		err = survey(options, &pass);
	err = err ?: report_run(options, &pass);
	vec_free(&pass.prepass.slowest);
	return err;
}
