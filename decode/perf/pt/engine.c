#include "decode/perf/pt/engine.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/intern.h"
#include "lib/spool.h"
#include "lib/sys.h"

#define FILTER "libexec/ptprv/dlfilters/ptprv.so"
#define WAY_OUT "\n  Without --engine perf, pt-report decodes PT itself."

/* Returns 1 if all payloads came, 0 if perf stopped early, or -1 after reporting an error. */
static int receive(const struct engine *engine, int fd)
{
	/* perf ignores the times in a PT trace if any event of the file has none. */
	if (engine->aux && engine->aux->timed && engine->has_untimed_event)
		return fail(
			"perf gives the PT events of %s no times, as its other records have none\n"
			"  Let pt-report decode PT itself, or record with -T.",
			engine->source->name);

	struct wire_record record = { 0 };
	FILE *wire = fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "r");

	while (wire && fread(&record, sizeof(record), 1, wire) && record.kind != WIRE_END)
		if (engine->decoded)
			decoded_add(engine->decoded, &record);
	if (wire)
		fclose(wire);
	if (engine->decoded && decoded_finish(engine->decoded))
		return -1;
	return record.kind == WIRE_END;
}

/*
 * Keeps @fd open in the child, and returns a copy to close after the spawn. Clearing FD_CLOEXEC
 * would also pass it to the children of other threads.
 */
static int pass_to_child(posix_spawn_file_actions_t *actions, int fd)
{
	int copy = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);

	if (copy >= 0)
		posix_spawn_file_actions_adddup2(actions, copy, fd);
	return copy;
}

/* @spool is the descriptor that @input names, or -1. */
static pid_t start_perf(const char *perf, const char *input, int spool, int socket)
{
	char *filter = installed_file(FILTER);
	posix_spawn_file_actions_t actions;
	strings argv = { 0 };
	pid_t child;

	if (!filter)
		return fail("the extension, " FILTER ", is not installed with pt-report" WAY_OUT);
	strings_add(&argv, "%s", perf);
	strings_split(&argv, "--no-pager script --force --itrace=qpw", " ");
	strings_add(&argv, "--input=%s", input);
	strings_add(&argv, "--dlfilter=%s", filter);
	strings_add(&argv, "--dlarg=" WIRE_TO_FD "%d", socket);
	posix_spawn_file_actions_init(&actions);

	const int copies[] = { pass_to_child(&actions, socket), pass_to_child(&actions, spool) };
	int err = posix_spawnp(&child, perf, &actions, NULL, argv.at, environ);

	for (size_t i = 0; i < COUNT(copies); i++)
		if (copies[i] >= 0)
			close(copies[i]);
	posix_spawn_file_actions_destroy(&actions);
	strings_free(&argv);
	free(filter);
	return err ? fail("cannot run %s: %s" WAY_OUT, perf, strerror(err)) : child;
}

static int run_perf(const struct engine *engine, const char *perf, const char *input, int spool)
{
	int ends[2], status = -1;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail("cannot make a socket: %s", strerror(errno));

	pid_t child = start_perf(perf, input, spool, ends[1]);

	close(ends[1]);
	int whole = child < 0 ? -1 : receive(engine, ends[0]);

	close(ends[0]);
	if (child > 0)
		waitpid(child, &status, 0);
	if (whole >= 0 && (status || !whole))
		return fail("perf script failed on %s" WAY_OUT, engine->source->name);
	return whole < 0 ? -1 : 0;
}

/* A stream has been read already, so perf gets a copy. */
static int run_perf_on_copy(const struct engine *engine, const char *perf, struct bytes file)
{
	int spool = spool_open(engine->source->name);

	if (spool < 0)
		return -1;

	int err = spool_write(spool, file.at, file.size, engine->source->name);

	if (!err)
		err = run_perf(engine, perf, intern_format("/proc/self/fd/%d", spool), spool);
	close(spool);
	return err;
}

int engine_run(const struct engine *engine, const char *perf, struct bytes file)
{
	const char *path = engine->source->path;
	struct stat st;

	if (streq(path, "-") || stat(path, &st) || !(S_ISREG(st.st_mode) || S_ISDIR(st.st_mode)))
		return run_perf_on_copy(engine, perf, file);
	return run_perf(engine, perf, path, -1);
}

int engine_listen(const struct engine *engine)
{
	int whole = receive(engine, STDIN_FILENO);

	if (!whole)
		return fail("perf script died before the end of %s", engine->source->path);
	return whole < 0 ? -1 : 0;
}
