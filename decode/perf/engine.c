/* Gets PT's payloads from perf script, through the extension. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "decode/perf/wire.h"
#include "decode/perf/input.h"
#include "lib/diag.h"
#include "lib/intern.h"
#include "lib/spool.h"
#include "lib/sys.h"

#define FILTER "libexec/ptprv/dlfilters/ptprv.so"
#define WAY_OUT "\n  Without --engine perf, pt-report decodes PT itself."

/* Both descriptors stay open in perf. */
static pid_t start_perf(const char *perf, const char *input, int socket)
{
	char *filter = installed_file(FILTER);
	strings argv = { 0 };
	pid_t child;

	if (!filter)
		return fail("the extension, " FILTER ", is not installed with pt-report" WAY_OUT);
	strings_add(&argv, "%s", perf);
	strings_split(&argv, "--no-pager script --force --itrace=qpw", " ");
	strings_add(&argv, "--input=%s", input);
	strings_add(&argv, "--dlfilter=%s", filter);
	strings_add(&argv, "--dlarg=" WIRE_TO_FD "%d", socket);
	fcntl(socket, F_SETFD, 0);

	int err = posix_spawnp(&child, perf, NULL, NULL, argv.at, environ);

	strings_free(&argv);
	free(filter);
	return err ? fail("cannot run %s: %s" WAY_OUT, perf, strerror(err)) : child;
}

static int run_perf(struct perf_input *in, const char *perf, const char *input)
{
	int ends[2], status = -1;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail("cannot make a socket: %s", strerror(errno));

	pid_t child = start_perf(perf, input, ends[1]);

	close(ends[1]);
	int whole = child < 0 ? -1 : decoded_receive(in, ends[0]);

	close(ends[0]);
	if (child > 0)
		waitpid(child, &status, 0);
	if (whole >= 0 && (status || !whole))
		return fail("perf script failed on %s" WAY_OUT, in->source.name);
	return whole < 0 ? -1 : 0;
}

/* A stream has been read already, so perf gets a copy. */
static int run_perf_on_copy(struct perf_input *in, const char *perf)
{
	int copy = spool_open(in->source.name);

	if (copy < 0)
		return -1;
	fcntl(copy, F_SETFD, 0);

	int err = spool_write(copy, in->file.file.at, in->file.file.size, in->source.name)
			  ?: run_perf(in, perf, intern_format("/proc/self/fd/%d", copy));

	close(copy);
	return err;
}

int engine_run(struct perf_input *in, const char *path)
{
	struct stat st;

	if (in->settings.decoded_by_perf && streq(path, in->settings.decoded_by_perf)) {
		int whole = decoded_receive(in, STDIN_FILENO);

		return !whole ? fail("perf script died before the end of %s", path) : MIN(whole, 0);
	}
	if (!in->settings.perf || !in->aux || !in->payloads[PT_PTWRITE])
		return 0;
	if (streq(path, "-") || stat(path, &st) || !(S_ISREG(st.st_mode) || S_ISDIR(st.st_mode)))
		return run_perf_on_copy(in, in->settings.perf);
	return run_perf(in, in->settings.perf, path);
}
