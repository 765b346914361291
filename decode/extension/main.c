/*
 * The dlfilter for perf script. It sends the PT payloads that perf decodes to a pt-report, which
 * reads the rest of the file. That is a process of its own because perf exports its own copies of
 * libperf and libtraceevent, which would take the place of ours.
 */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <perf/perf_dlfilter.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "decode/perf/pt/wire.h"
#include "decode/perf/attr.h"
#include "lib/context.h"
#include "lib/diag.h"
#include "lib/sys.h"

#define EXPORT __attribute__((visibility("default")))
#define DISCARD 1
#define PLAIN_LETTERS "DGILadflv" /* perf script's options without a value */

EXPORT struct perf_dlfilter_fns perf_dlfilter_fns;

static struct {
	struct context context;
	int socket;
	pid_t reporter; /* the pt-report that this has started, or 0 if pt-report has started perf
			 */
	bool broken;
	size_t count;
	struct wire_record records[1024];
} wire;

/* pt-report may have ended already, for instance over a wrong option. */
static void flush(void)
{
	const char *at = (const char *)wire.records, *end = (const char *)&wire.records[wire.count];

	while (!wire.broken && at < end) {
		ssize_t sent = send(wire.socket, at, end - at, MSG_NOSIGNAL);

		wire.broken = sent < 0 && errno != EINTR;
		at += MAX(sent, 0);
	}
	wire.count = 0;
}

static void put(struct wire_record record)
{
	wire.records[wire.count++] = record;
	if (wire.count == COUNT(wire.records))
		flush();
}

/*
 * If @word is perf's -i, gives the name in it, or "" where the next word has it. perf also takes
 * -fi, and --inp for --input.
 */
static const char *input_in(const char *word)
{
	const char *rest = skip_prefix(word, "--inp");

	if (rest) {
		rest += strcspn(rest, "=");
		return rest + (*rest == '=');
	}
	return *word == '-' ? skip_prefix(word + 1 + strspn(word + 1, PLAIN_LETTERS), "i") : NULL;
}

static const char *default_input(void)
{
	struct stat st;

	return fstat(STDIN_FILENO, &st) == 0 && S_ISFIFO(st.st_mode) ? "-" : "perf.data";
}

/* perf does not tell a filter which file it reads. */
static void add_input(strings *argv)
{
	FILE *words = fopen("/proc/self/cmdline", "re");
	char *word = NULL, *input = xstrdup(default_input());
	bool is_input = false, is_dlarg = false;

	for (size_t room = 0; words && getdelim(&word, &room, '\0', words) > 0;) {
		const char *name = NULL;

		if (is_input)
			name = word;
		else if (!is_dlarg)
			name = input_in(word);
		is_dlarg = streq(word, "--dlarg");
		if (name && *name) {
			free(input);
			input = xstrdup(name);
		}
		is_input = name && !*name;
	}
	strings_add(argv, "--decoded-by-perf=%s", input);
	if (words)
		fclose(words);
	free(word);
	free(input);
}

/* Adds the pt-report that was installed with this filter, or else the one in PATH. */
static void add_reporter(strings *argv)
{
	char self[PATH_MAX], *path = NULL;
	Dl_info filter;

	if (dladdr(&wire, &filter) && realpath(filter.dli_fname, self))
		path = xformat("%.*s../../../bin/pt-report", (int)(base_name(self) - self), self);
	strings_add(argv, "%s", path && access(path, X_OK) == 0 ? path : "pt-report");
	free(path);
}

/* An option and its value may share one --dlarg. */
static void add_argument(strings *argv, const char *word)
{
	int len = (int)strcspn(word, " =");
	bool splits = *word == '-' && word[len] == ' ';

	strings_add(argv, "%.*s", splits ? len : INT_MAX, word);
	if (splits)
		strings_add(argv, "%s", word + len + 1);
}

static int start_reporter(char **args, int count)
{
	posix_spawn_file_actions_t actions;
	strings argv = { 0 };
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail("cannot make a socket: %s", strerror(errno));
	add_reporter(&argv);
	add_input(&argv);
	for (int i = 0; i < count; i++)
		add_argument(&argv, args[i]);

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
	int err = posix_spawnp(&wire.reporter, argv.at[0], &actions, NULL, argv.at, environ);

	posix_spawn_file_actions_destroy(&actions);
	strings_free(&argv);
	close(ends[0]);
	wire.socket = ends[1];
	return err ? fail("cannot run pt-report: %s\n  Put its folder in PATH.", strerror(err)) : 0;
}

EXPORT int start(void **data, void *ctx)
{
	int count;
	char **args = perf_dlfilter_fns.args(ctx, &count);
	const char *fd = count == 1 ? skip_prefix(args[0], WIRE_TO_FD) : NULL;

	context_init(&wire.context, "ptprv.so", stderr);
	context_enter(&wire.context);
	if (fd)
		wire.socket = (int)strtol(fd, NULL, 10);
	else if (start_reporter(args, count))
		return -ECHILD;
	*data = &wire;
	return 0;
}

EXPORT int filter_event_early(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
	const struct perf_event_attr *attr = perf_dlfilter_fns.attr(ctx);

	(void)data;
	if (attr && attr->type == ATTR_TYPE_SYNTH && attr->config < PT_PAYLOAD_KINDS) {
		struct wire_record record = { sample->time, sample->ip,	 sample->cpu,
					      sample->pid,  sample->tid, attr->config };

		bytes_copy(&record.payload, sizeof(record.payload),
			   bytes_at(sample->raw_data, sample->raw_size));
		put(record);
	}
	return wire.broken ? -EPIPE : DISCARD;
}

/* perf ignores what this returns, and would end with status 0, so a failure ends it here. */
EXPORT int stop(void *data, void *ctx)
{
	int status = 0;

	(void)ctx;
	if (!data)
		return 0;
	put((struct wire_record){ .kind = WIRE_END });
	flush();
	close(wire.socket);
	while (wire.reporter && waitpid(wire.reporter, &status, 0) < 0 && errno == EINTR)
		continue;
	if (status)
		exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
	return 0;
}

EXPORT const char *filter_description(const char **long_description)
{
	*long_description =
		"Run with --itrace=qpw. Each --dlarg is an argument for pt-report, as in\n"
		"--dlarg '-o out.prv'.";
	return "Write a Paraver trace of the kernel's events and of PT's power events and PTWRITEs";
}
