#include "decode/perf/tracepoint/fallback_formats.h"

#include <glob.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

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

void fallback_formats_note_map(struct fallback_formats *fallback, const u8 *record)
{
	note_kernel(&fallback->own_kernel, record);
}

/* The formats and the kernel's mapping come before the first sample, which ends the walk. */
static int visit(void *context, struct visit *v)
{
	struct fallback_formats *fallback = context;
	const u8 *record = v->record;

	if (record_type(record) == PERF_RECORD_MMAP2)
		note_kernel(&fallback->kernel, record);
	if (record_type(record) == PERF_RECORD_HEADER_TRACING_DATA)
		fallback->file.features[FEATURE_TRACING_DATA] = segment_keep(v->segment, v->extra);
	return record_type(record) == PERF_RECORD_SAMPLE;
}

static bool is_tracefs(const char *path)
{
	return access(intern_format("%s/events", path), X_OK) == 0;
}

int fallback_formats_open(struct fallback_formats *fallback, const char *from)
{
	fallback->from = from;
	if (!from || is_tracefs(from))
		return 0;
	if (perfdata_open(&fallback->file, from) ||
	    perfdata_walk(&fallback->file, visit, fallback) < 0)
		return -1;
	if (!fallback->file.features[FEATURE_TRACING_DATA].size)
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

static void add_tracefs(struct fallback_formats *fallback, struct formats *formats,
			const char *folder)
{
	glob_t found;

	if (glob(intern_format("%s/events/*/*/format", folder), 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char *path = found.gl_pathv[i], *text = read_text("%s", path);

		if (!text)
			continue;
		vec_push(&fallback->texts, text);
		formats_add(formats, base_name(dirname(dirname(path))),
			    bytes_at(text, strlen(text)));
	}
	globfree(&found);
}

static void add_from_host(struct fallback_formats *fallback, struct formats *formats,
			  const char *input)
{
	static const char *const places[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };

	for (size_t i = 0; i < COUNT(places) && !fallback->texts.n; i++)
		add_tracefs(fallback, formats, places[i]);
	if (fallback->texts.n)
		diag_note(
			"%s lacks tracepoint formats; using this host's, which runs the same kernel",
			input);
}

void fallback_formats_add(struct fallback_formats *fallback, struct formats *formats,
			  const char *input)
{
	const char *from = fallback->from;

	if (fallback->added)
		return;
	fallback->added = true;
	if (!from && runs_here(&fallback->own_kernel))
		add_from_host(fallback, formats, input);
	else if (from && !fallback->file.name)
		add_tracefs(fallback, formats, from);
	else if (from && fallback->kernel.size &&
		 !build_id_fits(&fallback->own_kernel, &fallback->kernel))
		diag_warn("--formats: %s is not used, since it is of another kernel than %s", from,
			  input);
	else if (from)
		formats_add_tracing_data(formats, fallback->file.features[FEATURE_TRACING_DATA]);
}

void fallback_formats_free(struct fallback_formats *fallback)
{
	strings_free(&fallback->texts);
	perfdata_close(&fallback->file);
}
