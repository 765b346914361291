/* Tracepoint formats from elsewhere, for a recording that has lost its own. */
#include <glob.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "decode/perf/formats.h"
#include "decode/perf/input.h"
#include "lib/diag.h"
#include "lib/intern.h"
#include "lib/sys.h"

#define WAY_OUT "\n  Name a whole recording of the same kernel, or its /sys/kernel/tracing."

static void note_kernel(struct build_id *id, const u8 *record)
{
	struct bytes body = record_body(record), name = body;
	const size_t id_at = offsetof(struct perf_record_mmap2, build_id_size) - RECORD_HEADER;

	take(&name, offsetof(struct perf_record_mmap2, filename) - RECORD_HEADER);
	if (!(record_misc(record) & PERF_RECORD_MISC_MMAP_BUILD_ID) ||
	    !bytes_begin_with(name, "[kernel.kallsyms]"))
		return;
	take(&body, id_at);

	u8 size = take32(&body);

	id->size = MIN(size, sizeof(id->bytes));
	bytes_copy(id->bytes, id->size, body);
}

void borrow_note_map(struct perf_input *in, const u8 *record)
{
	note_kernel(&in->loan.own_kernel, record);
}

/* All that is wanted stands before the first sample, which ends the walk. */
static int visit(void *context, struct segment *segment, const u8 *record,
		 const struct bytes *extra)
{
	struct loan *loan = context;

	(void)segment;
	if (record_type(record) == PERF_RECORD_MMAP2)
		note_kernel(&loan->kernel, record);
	if (record_type(record) == PERF_RECORD_HEADER_TRACING_DATA)
		loan->file.features[FEATURE_TRACING_DATA] = *extra;
	return record_type(record) == PERF_RECORD_SAMPLE;
}

static bool is_tracefs(const char *path)
{
	return access(intern_format("%s/events", path), X_OK) == 0;
}

int borrow_open(struct perf_input *in)
{
	const char *from = in->settings.formats;
	struct loan *loan = &in->loan;

	if (!from || is_tracefs(from))
		return 0;
	if (perfdata_open(&loan->file, from) || perfdata_walk(&loan->file, visit, loan) < 0)
		return -1;
	if (!loan->file.features[FEATURE_TRACING_DATA].size)
		return fail("--formats: %s has no tracepoint formats" WAY_OUT, from);
	return 0;
}

static bool runs_here(const struct build_id *kernel)
{
	FILE *file = kernel->size ? fopen("/sys/kernel/notes", "re") : NULL;
	u8 notes[4 * KIB];

	if (!file)
		return false;

	size_t size = fread(notes, 1, sizeof(notes), file);

	fclose(file);
	return memmem(notes, size, kernel->bytes, kernel->size) &&
	       kernel->size == sizeof(kernel->bytes);
}

static void add_tracefs(struct perf_input *in, const char *folder)
{
	glob_t found;

	if (glob(intern_format("%s/events/*/*/format", folder), 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char *path = found.gl_pathv[i], *text = read_text("%s", path);

		if (!text)
			continue;
		vec_push(&in->loan.texts, text);
		formats_add(in->formats, base_name(dirname(dirname(path))),
			    bytes_at(text, strlen(text)));
	}
	globfree(&found);
}

static void borrow_from_host(struct perf_input *in)
{
	static const char *const places[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };

	for (size_t i = 0; i < COUNT(places) && !in->loan.texts.n; i++)
		add_tracefs(in, places[i]);
	if (in->loan.texts.n)
		diag_note(
			"%s lacks tracepoint formats; using this host's, which runs the same kernel",
			in->source.name);
}

void borrow_formats(struct perf_input *in)
{
	const char *from = in->settings.formats;
	struct loan *loan = &in->loan;

	if (loan->asked)
		return;
	loan->asked = true;
	if (!from && runs_here(&loan->own_kernel))
		borrow_from_host(in);
	else if (from && !loan->file.name)
		add_tracefs(in, from);
	else if (from && loan->kernel.size && !build_id_fits(&loan->own_kernel, &loan->kernel))
		diag_warn("--formats: %s is not used, since it is of another kernel than %s", from,
			  in->source.name);
	else if (from)
		formats_add_tracing_data(in->formats, loan->file.features[FEATURE_TRACING_DATA]);
}

void borrow_free(struct perf_input *in)
{
	strings_free(&in->loan.texts);
	perfdata_close(&in->loan.file);
}
