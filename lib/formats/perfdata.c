#include "lib/formats/perfdata.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "lib/diag.h"
#include "lib/spool.h"

#define MAGIC "PERFILE2"
#define PIPE_HEADER_SIZE 16
#define FEATURE_BITS 256
#define ABSENT_PARTS_LIMIT 1024 /* this many missing numbers in a row end a directory */

/* Real recordings shrink 5 to 50 times, and some hundred times when they hold empty stacks. */
#define EXPANSION_LIMIT 2000
#define EXPANSION_FREE (64 * MIB)

#define WAY_OUT "\n  Name a file written by pt-record or perf record, a Nanos6 trace or a GPU log."

static struct segment *add_segment(struct perfdata *pd, int fd)
{
	struct segment *s = NEW(struct segment);

	vec_push(&pd->segments, s);
	if (mapping_open_expecting(&s->mapping, fd, pd->name, pd->segments.n == 1 ? MAGIC : ""))
		return NULL;
	s->records = s->mapping.bytes;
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

	struct segment *s = add_segment(pd, fd);

	close(fd);
	return s;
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
	vec_each(s, &pd->segments) {
		mapping_close(&(*s)->mapping);
		free(*s);
	}
	vec_free(&pd->segments);
}

/* One zstd stream runs through all the compressed records of a segment. */
struct expander {
	ZSTD_DStream *stream;
	int spool;
	u64 in, out;
	bool broken;
};

static struct bytes compressed_bytes(const u8 *record)
{
	struct bytes body = record_body(record);

	return record_type(record) == RECORD_COMPRESSED2 ? take(&body, take64(&body)) : body;
}

static int expand(struct perfdata *pd, struct expander *x, const u8 *record)
{
	struct bytes packed = compressed_bytes(record);
	u8 block[128 * KIB];
	ZSTD_inBuffer in = { .src = packed.at, .size = packed.size };
	ZSTD_outBuffer out = { .dst = block, .size = sizeof(block) };

	if (!x->stream) {
		if ((x->spool = spool_open(pd->name)) < 0)
			return -1;
		if (!(x->stream = ZSTD_createDStream()))
			return fail("out of memory");
	}
	x->in += in.size;
	x->broken |= packed.overrun;
	while (!x->broken && (in.pos < in.size || out.pos == out.size)) {
		out.pos = 0;
		x->broken = ZSTD_isError(ZSTD_decompressStream(x->stream, &out, &in));
		x->out += out.pos;
		if (x->out > EXPANSION_FREE + x->in * EXPANSION_LIMIT)
			return fail("%s expands past the limit of %d times its compressed size\n"
				    "  It is damaged; record again.",
				    pd->name, EXPANSION_LIMIT);
		if (spool_write(x->spool, block, out.pos, pd->name))
			return -1;
	}
	if (x->broken)
		pd->unread += record_size(record);
	return 0;
}

u64 record_extra_size(const u8 *record)
{
	struct bytes body = record_body(record);

	if (record_type(record) == PERF_RECORD_AUXTRACE)
		return take64(&body);
	return record_type(record) == PERF_RECORD_HEADER_TRACING_DATA ? take32(&body) : 0;
}

/* @x is NULL inside compressed data, where nothing is compressed again. */
static int walk_segment(struct perfdata *pd, struct segment *s, struct expander *x,
			record_visitor *visit, void *context)
{
	static const struct bytes no_extra;
	struct bytes rest = s->records;
	const u8 *noted = rest.at;
	int err = 0;

	while (!err && rest.size >= RECORD_HEADER) {
		const u8 *record = rest.at;
		u32 type = record_type(record), size = record_size(record);

		if (unlikely(size < RECORD_HEADER || size > rest.size || !type ||
			     type > UINT16_MAX))
			break;
		take(&rest, size);
		record_prefetch(record);
		if (likely(type < PERF_RECORD_USER_TYPE_START)) {
			err = visit(context, s, record, &no_extra);
		} else {
			u64 wanted = record_extra_size(record);
			struct bytes extra = take(&rest, MIN(wanted, rest.size));

			extra.overrun = extra.size < wanted;
			if (x && (type == PERF_RECORD_COMPRESSED || type == RECORD_COMPRESSED2))
				err = expand(pd, x, record);
			if (!err)
				err = visit(context, s, record, &extra);
		}
		if (unlikely((size_t)(rest.at - noted) >= mapping_step())) {
			mapping_consumed(&s->mapping, noted, rest.at - noted);
			if (type < PERF_RECORD_USER_TYPE_START)
				mapping_expect(&s->mapping, rest.at);
			noted = rest.at;
			diag_progress("reading", s->records.size - rest.size, s->records.size);
		}
	}
	/* A pipe that was captured with 2>&1 ends in perf's messages. */
	if (!pd->is_pipe || !bytes_begin_with(rest, "[ perf record"))
		pd->unread += rest.size;
	return err;
}

int perfdata_walk(struct perfdata *pd, record_visitor *visit, void *context)
{
	size_t files = pd->segments.n;
	int err = 0;

	for (size_t i = 0; !err && i < pd->segments.n; i++) {
		struct expander x = { .spool = -1 };

		err = walk_segment(pd, pd->segments.at[i], i < files ? &x : NULL, visit, context);
		if (x.spool < 0)
			continue;
		if (!err && !add_segment(pd, x.spool))
			err = -1;
		ZSTD_freeDStream(x.stream);
		close(x.spool);
	}
	return err;
}
