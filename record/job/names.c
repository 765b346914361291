#include "record/job/names.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/escape.h"
#include "lib/formats/side.h"
#include "lib/intern.h"
#include "lib/mapping.h"

/* Whether some % is followed by one of the @letters if @among, or else by any other character. */
static bool has_field(const char *pattern, const char *letters, bool among)
{
	for (const char *at = pattern; (at = strchr(at, '%')); at += 1 + !!at[1])
		if ((at[1] && strchr(letters, at[1])) == among)
			return true;
	return false;
}

bool job_pattern_is_valid(const char *pattern)
{
	return !has_field(pattern, "hr%", false);
}

static const char *expand(const char *pattern, const char *host, const char *rank)
{
	buffer text = { 0 };

	for (const char *at = pattern; *at; at++) {
		if (*at != '%' || *++at == '%')
			buffer_printf(&text, "%c", *at);
		else
			buffer_printf(&text, "%s", *at == 'h' ? host : rank);
	}

	const char *name = intern(buffer_text(&text));

	vec_free(&text);
	return name;
}

static const char *own_name(const char *pattern, const struct job *job)
{
	struct utsname host;

	uname(&host);
	return expand(pattern, host.nodename, intern_format("%d", MAX(job->rank, 0)));
}

/* Adds @field to the pattern, before the extension if there is one. */
static const char *with_field(const char *pattern, const char *field)
{
	const char *base = base_name(pattern), *dot = strrchr(base, '.');
	const char *at = dot && dot != base ? dot : base + strlen(base);

	return intern_format("%.*s.%s%s", (int)(at - pattern), pattern, field, at);
}

/* Whether @path is a finished recording of this same job. */
static bool is_of_job(const char *path, const struct job *job)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct mapping file = { 0 };
	struct bytes records, payload;
	struct stat st;
	bool same = false;

	if (fstat(fd, &st) == 0 && S_ISREG(st.st_mode) && mapping_open(&file, fd, path) == 0 &&
	    side_in_recording(file.bytes, &records) == SIDE_FOUND)
		for (u32 type; side_next(&records, &type, &payload) && type == SIDE_FACT;)
			same |= streq(take_string(&payload), "job") &&
				streq(take_string(&payload), job->key);
	mapping_close(&file);
	close(fd);
	return same;
}

static const char *shell_pattern(const char *pattern)
{
	const char *quoted = intern_quoted(pattern), *any = *quoted == '\'' ? "'*'" : "*";

	return expand(quoted, any, any);
}

struct job_output job_name_output(const char *given, const struct job *job, bool for_node,
				  bool quiet)
{
	struct job_output output;
	const char *pattern = given;
	/* A pattern that cannot name a file is left unchanged, for output_open() to refuse. */
	bool shared = job->rank >= 0 && *base_name(given) && !streq(given, "-") &&
		      !has_field(given, "r", true);

	if (shared && for_node && !has_field(pattern, "h", true))
		pattern = with_field(pattern, "%h");
	if (shared && !for_node)
		pattern = with_field(pattern, "%r");
	output.all_paths = job->rank >= 0 ? shell_pattern(pattern) : NULL;
	if (shared && for_node && is_of_job(own_name(pattern, job), job)) {
		diag_warn("rank %d began after this node's recording had ended, and starts another",
			  job->rank);
		pattern = with_field(pattern, "%r");
	}
	output.path = own_name(pattern, job);
	if (pattern != given && !quiet)
		diag_note("each %s writes a file of its own: -o %s", for_node ? "node" : "rank",
			  pattern);
	return output;
}
