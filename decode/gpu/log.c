#include "decode/gpu/log.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decode/gpu/parse.h"
#include "lib/diag.h"
#include "lib/mapping.h"
#include "lib/intern.h"
#include "model/event.h"

#define UTF8_MARK "\xef\xbb\xbf"
#define FIRST_KEY "\"scenario_name\""

static bool is_utf16(struct bytes text)
{
	return bytes_begin_with(text, "\xff\xfe") || bytes_begin_with(text, "\xfe\xff");
}

bool gpu_log_recognises(const char *path)
{
	char start[4 * KIB] = "";
	struct stat st;

	/* What is read from a pipe would be lost to the other formats. */
	if (streq(path, "-") || stat(path, &st) || !S_ISREG(st.st_mode))
		return false;

	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return false;

	ssize_t size = read(fd, start, sizeof(start) - 1);
	char first = start[strspn(start, UTF8_MARK " \t\r\n")];

	close(fd);
	if (size > 0 && is_utf16(bytes_at(start, size)))
		return memchr(start, '{', size);
	return first == '{' || first == '[' || strstr(start, FIRST_KEY);
}

static int by_begin(const void *pa, const void *pb)
{
	const struct gpu_kernel *a = pa, *b = pb;

	return COMPARE(a->time.begin, b->time.begin) ?: COMPARE(a->launch.end, b->launch.end);
}

static int order_kernels(struct gpu_log *log)
{
	u64 returned = 0;

	vec_sort(&log->kernels, by_begin);
	vec_each(kernel, &log->kernels) {
		if (!kernel->has_launch)
			continue;
		if (kernel->launch.begin < returned)
			return fail(
				"%s: two launch calls overlap at %.9f s, which one thread's cannot\n"
				"  Give each benchmark's log as a file of its own.",
				log->path, (double)kernel->launch.begin / NS_PER_S);
		returned = kernel->launch.end;
	}
	return 0;
}

static void warn_of_gaps(const struct log_reader *r)
{
	struct gpu_log *log = r->log;

	if (r->cut)
		diag_warn("%s is cut short, as when a benchmark fails: it is drawn up to its last "
			  "whole entry",
			  log->path);
	else if (!log->iterations.n && !log->kernels.n)
		diag_warn("%s holds no iteration and no kernel", log->path);
	if (r->bad_blocks)
		diag_warn("%s: left out %llu block%s whose times are out of range or run backwards",
			  log->path, r->bad_blocks, plural(r->bad_blocks));
	log->damaged = r->cut || r->bad_blocks;
}

static int read_text_of(struct gpu_log *log, struct bytes text)
{
	struct log_reader r = { .log = log, .file = text, .rest = text, .item = text.at };

	if (is_utf16(text))
		return fail("%s is in UTF-16, and a GPU log must be in UTF-8\n"
			    "  Convert it with: iconv -f UTF-16 -t UTF-8",
			    log->path);
	if (bytes_begin_with(text, UTF8_MARK))
		take(&r.rest, strlen(UTF8_MARK));
	if (log_parse(&r))
		return -1;
	if (!r.has_times && r.cut)
		return fail("%s is cut short before its \"times\"\n"
			    "  Run the benchmark again.",
			    log->path);
	if (!r.has_times)
		return fail(
			"%s is JSON, but no log of cuda_scheduling_examiner: it has no \"times\"\n"
			"  Give the files from the examiner's results folder, not its configuration.",
			log->path);
	log->label = log->label ?: intern(base_name(log->path));
	warn_of_gaps(&r);
	return order_kernels(log);
}

int gpu_log_read(struct gpu_log *log, const char *path)
{
	struct mapping mapping = { 0 };
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	*log = (struct gpu_log){ path, intern(""), .pid = NO_ID, .tid = NO_ID };
	if (fd < 0)
		return fail("cannot open %s: %s", path, strerror(errno));

	int err = mapping_open(&mapping, fd, path);

	if (!err)
		err = read_text_of(log, mapping.bytes);
	mapping_close(&mapping);
	close(fd);
	return err;
}

void gpu_log_free(struct gpu_log *log)
{
	vec_each(kernel, &log->kernels)
		vec_free(&kernel->blocks);
	vec_free(&log->kernels);
	vec_free(&log->iterations);
}
