#include "record/job/names.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/escape.h"
#include "lib/mapping.h"
#include "lib/intern.h"
#include "lib/formats/side.h"

/* Whether some % is followed by one of the @letters, or by none of them. */
static bool has_field(const char *pattern, const char *letters, bool among)
{
	for (const char *at = pattern; (at = strchr(at, '%')); at += 1 + !!at[1])
		if ((at[1] && strchr(letters, at[1])) == among)
			return true;
	return false;
}

bool job_pattern_is_sound(const char *pattern)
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

/* Before the extension, if there is one. */
static const char *with_field(const char *pattern, const char *field)
{
	const char *base = base_name(pattern), *dot = strrchr(base, '.');
	const char *at = dot && dot != base ? dot : base + strlen(base);

	return intern_format("%.*s.%s%s", (int)(at - pattern), pattern, field, at);
}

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

void job_name_output(struct record_options *options, bool for_node)
{
	const struct job *job = &options->job;
	const char *given = options->output, *pattern = given;
	/* Those that are no file's name are refused as they stand. */
	bool shared = job->rank >= 0 && *base_name(given) && !streq(given, "-") &&
		      !has_field(given, "r", true);

	if (shared && for_node && !has_field(pattern, "h", true))
		pattern = with_field(pattern, "%h");
	if (shared && !for_node)
		pattern = with_field(pattern, "%r");
	options->all_outputs = job->rank >= 0 ? shell_pattern(pattern) : NULL;
	if (shared && for_node && is_of_job(own_name(pattern, job), job)) {
		diag_warn("rank %d began after this node's recording had ended, and starts another",
			  job->rank);
		pattern = with_field(pattern, "%r");
	}
	options->output = own_name(pattern, job);
	if (pattern != given && !options->quiet)
		diag_note("each %s writes a file of its own: -o %s", for_node ? "node" : "rank",
			  pattern);
}
