#include "lib/formats/perfdata.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/formats/unpacker.h"

#define MAGIC "PERFILE2"
#define PIPE_HEADER_SIZE 16
#define FEATURE_BITS 256
#define ABSENT_PARTS_LIMIT 1024 /* this many missing numbers in a row end a directory */
#define PACKED_EXTRA_LIMIT (32 * MIB) /* for AUX data that is compressed, as perf's never is */

#define WAY_OUT "\n  Name a file written by pt-record or perf record, a Nanos6 trace or a GPU log."

static struct segment *add_segment(struct perfdata *pd)
{
	struct segment *s = NEW(struct segment);

	s->name = pd->name;
	vec_push(&pd->segments, s);
	return s;
}

static struct bytes take_section(struct bytes *table, struct bytes file)
{
	u64 offset = take64(table), size = take64(table);

	return bytes_slice(file, table->overrun ? U64_MAX : offset, size);
}

static void read_features(struct perfdata *pd, struct bytes bitmap, struct bytes table)
{
	const u8 *end = table.at;

	for (unsigned bit = 0; bit < bitmap.size * 8; bit++) {
		if (!(bitmap.at[bit / 8] & BIT(bit % 8)))
			continue;

		struct bytes section = take_section(&table, pd->file);

		if (section.overrun)
			pd->damaged_features++;
		else if (bit < FEATURES_KNOWN)
			pd->features[bit] = section;
		else
			pd->unknown_features++;
		if (!section.overrun)
			end = MAX(end, MAX(table.at, section.at + section.size));
	}
	if (!pd->damaged_features)
		pd->tail = bytes_at(end, pd->file.at + pd->file.size - end);
}

static int check_magic(const struct perfdata *pd)
{
	if (bytes_begin_with(pd->file, MAGIC))
		return 0;
	if (!pd->file.size)
		return fail("%s is empty" WAY_OUT, pd->name);
	if (bytes_begin_with(pd->file, "#Paraver"))
		return fail("%s is a Paraver trace, not a recording" WAY_OUT, pd->name);
	if (bytes_begin_with(pd->file, "2ELIFREP"))
		return fail("%s was recorded on a big-endian machine, which is not supported\n"
			    "  Read it with perf script.",
			    pd->name);
	if (bytes_begin_with(pd->file, "PERFFILE") || bytes_begin_with(pd->file, "ELIFFREP"))
		return fail(
			"%s has the PERFFILE format of perf 3.2 and older, which is not supported\n"
			"  Record again with a newer perf.",
			pd->name);
	if (bytes_begin_with(pd->file, "\x1f\x8b") ||
	    bytes_begin_with(pd->file, "\x28\xb5\x2f\xfd") ||
	    bytes_begin_with(pd->file, "\3757zXZ") || bytes_begin_with(pd->file, "BZh"))
		return fail("%s is packed by gzip, zstd, xz or bzip2\n  Unpack it first.",
			    pd->name);
	if (bytes_begin_with(pd->file, "{"))
		return fail("%s looks like JSON, which is not read from a pipe\n"
			    "  Name the GPU log's file.",
			    pd->name);
	return fail("%s is not a perf.data file" WAY_OUT, pd->name);
}

static int read_header(struct perfdata *pd, struct segment *first)
{
	struct bytes header = pd->file;

	take64(&header);
	if (take64(&header) == PIPE_HEADER_SIZE) {
		pd->is_pipe = true;
		first->records = header;
		return 0;
	}
	pd->attr_size = take64(&header);
	pd->attrs = take_section(&header, pd->file);

	u64 offset = take64(&header), size = take64(&header);
	struct bytes rest = pd->file;

	take(&rest, offset);
	take(&header, 2 * sizeof(u64));

	struct bytes bitmap = take(&header, FEATURE_BITS / 8);

	if (header.overrun || pd->attrs.overrun || rest.overrun)
		return fail("%s is cut short or damaged within its header, before any event\n"
			    "  Copy it again, or record again.",
			    pd->name);
	pd->unfinished = size == 0;
	pd->missing = size - MIN(size, rest.size);
	first->records = take(&rest, pd->unfinished ? rest.size : size - pd->missing);
	if (!pd->unfinished && !pd->missing)
		read_features(pd, bitmap, rest);
	return 0;
}

static struct segment *open_segment(struct perfdata *pd, const char *path)
{
	int fd = streq(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0) {
		diag_error("cannot open %s: %s%s", path, strerror(errno),
			   errno == EACCES ? "\n  Have its owner let you read it." : WAY_OUT);
		return NULL;
	}

	struct segment *s = add_segment(pd);
	int err =
		mapping_open_expecting(&s->mapping, fd, pd->name, pd->segments.n == 1 ? MAGIC : "");

	close(fd);
	s->records = s->mapping.bytes;
	return err ? NULL : s;
}

static int open_main(struct perfdata *pd, const char *path)
{
	struct segment *first = open_segment(pd, path);

	if (!first)
		return -1;
	pd->file = first->mapping.bytes;
	if (check_magic(pd))
		return -1;
	return read_header(pd, first);
}

/* `perf record --threads` leaves the header in DIR/data and the records in DIR/data.N. */
static int open_parts(struct perfdata *pd, const char *header)
{
	int err = 0;

	for (unsigned i = 0, absent = 0; !err && absent < ABSENT_PARTS_LIMIT; i++) {
		char *path = xformat("%s.%u", header, i);

		if (access(path, F_OK)) {
			absent++;
		} else {
			err = open_segment(pd, path) ? 0 : -1;
			pd->missing_parts += absent;
			absent = 0;
		}
		free(path);
	}
	return err;
}

static int open_directory(struct perfdata *pd, const char *folder)
{
	char *path = xformat("%s/data", folder);
	int err = -1;

	if (access(path, F_OK) && errno == ENOENT)
		diag_error("%s is a directory without a recording" WAY_OUT, folder);
	else if (open_main(pd, path) == 0)
		err = open_parts(pd, path);

	free(path);
	return err;
}

int perfdata_open(struct perfdata *pd, const char *path)
{
	struct stat st;

	*pd = (struct perfdata){ .name = streq(path, "-") ? "standard input" : path };
	if (streq(path, "-") && isatty(STDIN_FILENO))
		return fail("standard input is a terminal" WAY_OUT);
	if (!streq(path, "-") && stat(path, &st) == 0 && S_ISDIR(st.st_mode))
		return open_directory(pd, path);
	if (open_main(pd, path))
		return -1;
	return pd->features[FEATURE_DIR_FORMAT].size ? open_parts(pd, path) : 0;
}

void perfdata_close(struct perfdata *pd)
{
	/* A segment of unpacked records goes before the one that it reads. */
	while (pd->segments.n)
		segment_free(pd->segments.at[--pd->segments.n]);
	vec_free(&pd->segments);
}

struct walk {
	struct perfdata *pd;
	record_visitor *visit;
	void *context;
	struct segment *segment;
	struct bytes rest;
	bool more_follows; /* @rest is only what has been unpacked so far */
	bool has_compressed;
};

/* Whether @rest may be the start of a record that more bytes would complete. */
static bool is_cut(struct bytes rest)
{
	if (rest.size < RECORD_HEADER || rest.size < record_size(rest.at))
		return true;
	return record_begins(rest) && rest.size < PACKED_EXTRA_LIMIT &&
	       record_extra_size(rest.at) > rest.size - record_size(rest.at);
}

static int visit_user_record(struct walk *w)
{
	struct segment *s = w->segment;
	const u8 *record = take(&w->rest, record_size(w->rest.at)).at;
	u64 wanted = record_extra_size(record);
	struct bytes extra = take(&w->rest, MIN(wanted, w->rest.size));

	extra.overrun = extra.size < wanted;
	w->more_follows &= !extra.overrun;
	w->has_compressed |= record_is_compressed(record);
	/* The extra bytes may be many, and no stretch will claim a block that holds only them. */
	if (s->packed_in && extra.size) {
		segment_end_block(s, (uintptr_t)record - s->origin);
		segment_end_block(s, (uintptr_t)w->rest.at - s->origin);
	}
	return w->visit(w->context, &(struct visit){ s, record, extra });
}

/* Visits the kernel's records at the start of the rest, until @size bytes of them are behind. */
static int visit_kernel_records(struct walk *w, size_t size)
{
	struct visit visit = { w->segment };
	const u8 *at = w->rest.at, *end = at + w->rest.size, *pause = at + MIN(size, w->rest.size);
	int err = 0;

	while (!err && at < pause && record_begins(bytes_at(at, end - at)) &&
	       record_type(at) < PERF_RECORD_USER_TYPE_START) {
		record_prefetch(at);
		visit.record = at;
		at += record_size(at);
		visit.ahead = bytes_at(at, MAX(pause - at, 0));
		err = w->visit(w->context, &visit);
		at = visit.ahead.at;
	}
	w->rest = bytes_at(at, end - at);
	return err;
}

static bool begins_with_kernel_record(const struct walk *w)
{
	return record_type(w->rest.at) < PERF_RECORD_USER_TYPE_START;
}

static void note_unread(struct walk *w, u64 beyond_rest)
{
	/* A pipe that was captured with 2>&1 ends in perf's messages. */
	if (!w->pd->is_pipe || !bytes_begin_with(w->rest, "[ perf record"))
		w->pd->unread += w->rest.size + beyond_rest;
}

static int walk_file(struct walk *w)
{
	struct segment *s = w->segment;
	const u8 *noted = s->records.at;
	int err = 0;

	w->rest = s->records;
	s->origin = (uintptr_t)s->records.at;
	while (!err && record_begins(w->rest)) {
		bool is_kernels = begins_with_kernel_record(w);

		err = is_kernels ? visit_kernel_records(w, mapping_step()) : visit_user_record(w);
		if ((size_t)(w->rest.at - noted) < mapping_step())
			continue;
		mapping_consumed(&s->mapping, noted, w->rest.at - noted);
		if (is_kernels)
			mapping_expect(&s->mapping, w->rest.at);
		noted = w->rest.at;
		diag_progress("reading", s->records.size - w->rest.size, s->records.size);
	}
	note_unread(w, 0);
	return err;
}

/* Moves the rest to the start of @window, and unpacks more after it. */
static void slide(struct walk *w, buffer *window, struct unpacker *unpacker)
{
	u64 place = (uintptr_t)w->rest.at - w->segment->origin;

	if (w->rest.at != window->at)
		memmove(window->at, w->rest.at, w->rest.size);
	window->n = w->rest.size;
	vec_reserve(window, SEGMENT_BLOCK);

	size_t size = unpacker_read(unpacker, window->at + window->n, SEGMENT_BLOCK);

	w->more_follows = size == SEGMENT_BLOCK;
	w->rest = bytes_at(window->at, window->n + size);
	w->segment->origin = (uintptr_t)window->at - place;
}

static int walk_unpacked(struct walk *w)
{
	struct segment *s = w->segment, *file = s->packed_in;
	struct unpacker *unpacker = unpacker_new(&file->mapping, file->records);
	buffer window = { 0 };
	int err = 0;

	for (w->more_follows = true; !err && w->more_follows && is_cut(w->rest);) {
		slide(w, &window, unpacker);
		while (!err && record_begins(w->rest) && !(w->more_follows && is_cut(w->rest)))
			err = begins_with_kernel_record(w) ? visit_kernel_records(w, SIZE_MAX)
							   : visit_user_record(w);
		segment_end_block(s, (uintptr_t)w->rest.at - s->origin);
		diag_progress("reading", unpacker_progress(unpacker), file->records.size);
	}
	if (!err)
		note_unread(w, unpacker_read(unpacker, NULL, SIZE_MAX));
	vec_free(&window);

	struct unpack_faults faults = unpacker_free(unpacker);

	w->pd->unread += faults.unread;
	w->pd->stream_lacks = w->pd->stream_lacks ?: faults.lacks;
	if (!err && faults.past_limit)
		return fail("%s expands past the limit of %d times its compressed size\n"
			    "  It is damaged; record again.",
			    s->name, EXPANSION_LIMIT);
	return err;
}

bool perfdata_is_part(const struct perfdata *pd)
{
	static const char option[] = "--switch-output";
	struct bytes words = pd->features[FEATURE_CMDLINE];

	return words.size && memmem(words.at, words.size, option, strlen(option));
}

int perfdata_walk(struct perfdata *pd, record_visitor *visit, void *context)
{
	int err = 0;

	for (size_t i = 0; !err && i < pd->segments.n; i++) {
		struct segment *s = pd->segments.at[i];
		struct walk w = { pd, visit, context, s };

		err = s->packed_in ? walk_unpacked(&w) : walk_file(&w);
		/* Nothing is compressed twice. */
		if (w.has_compressed && !s->packed_in)
			add_segment(pd)->packed_in = s;
	}
	return err;
}
