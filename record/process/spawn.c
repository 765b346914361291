#include "record/process/spawn.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/cpulist.h"
#include "lib/diag.h"
#include "lib/sys.h"

#define EXIT_CANNOT_RUN 127

/* Returns 0, or the errno that running @path would give. */
static int why_not_runnable(const char *path)
{
	struct stat st;

	if (stat(path, &st) || access(path, X_OK))
		return errno;
	return S_ISREG(st.st_mode) ? 0 : EACCES;
}

char *find_program(const char *name)
{
	const char *search_path = getenv("PATH") ?: "/bin:/usr/bin";
	const char *folders = strchr(name, '/') ? "" : search_path;
	int cause = ENOENT;

	for (bool more = *name; more;) {
		int len = (int)strcspn(folders, ":");
		char *path = xformat("%.*s%s%s", len, folders, len ? "/" : "", name);
		int err = why_not_runnable(path);

		if (!err)
			return path;
		if (err == EACCES && access(path, F_OK) == 0)
			cause = err;
		free(path);
		more = folders[len];
		folders += len + more;
	}
	errno = cause;
	return NULL;
}

void close_others(int keep)
{
	DIR *dir = opendir("/proc/self/fd");
	u64 fd;

	for (struct dirent *entry; dir && (entry = readdir(dir));)
		if (parse_number(entry->d_name, INT32_MAX, &fd) && fd > STDERR_FILENO &&
		    (int)fd != keep && (int)fd != dirfd(dir))
			close((int)fd);
	if (dir)
		closedir(dir);
}

void allow_many_files(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

/* Like the affinity itself, this is a property of the whole process, and is inherited by fork(). */
static bool pinned;

int pin_recorder(const char *list)
{
	struct perf_cpu_map *cpus = list ? cpulist_parse(list, CPU_SETSIZE) : NULL;
	cpu_set_t set;

	CPU_ZERO(&set);
	for (int i = 0; cpus && i < perf_cpu_map__nr(cpus); i++)
		CPU_SET(perf_cpu_map__cpu(cpus, i).cpu, &set);
	perf_cpu_map__put(cpus);
	pinned = list && sched_setaffinity(0, sizeof(set), &set) == 0;
	if (list && !pinned)
		return fail(
			"--recorder-cpu %s: none of those CPUs is online and allowed\n  `taskset -cp $$` lists those that are.",
			list);
	return 0;
}

void clear_cpu_affinity(void)
{
	cpu_set_t every_cpu;

	memset(&every_cpu, 0xff, sizeof(every_cpu));
	if (!pinned)
		sched_setaffinity(0, sizeof(every_cpu), &every_cpu);
}

/* Gives a child what every tool starts with. */
static void set_up_tool(const int stdio[3])
{
	sigset_t none;

	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		dup2(stdio[fd], fd);
	close_others(-1);
	clear_cpu_affinity();
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	/*
	 * perf's messages are recognised by their English words, and a pager would wait for ever.
	 */
	setenv("LC_ALL", "C", true);
	setenv("PERF_PAGER", "cat", true);
}

static _Noreturn void run_tool(const strings *argv)
{
	execvp(argv->at[0], argv->at);
	diag_error("cannot run %s: %s", argv->at[0], strerror(errno));
	_exit(EXIT_CANNOT_RUN);
}

pid_t spawn_in_background(const strings *argv, const int stdio[3], int (*prepare)(const void *how),
			  const void *how)
{
	pid_t child = fork();

	if (child)
		return child;
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	set_up_tool(stdio);
	if (prepare(how))
		_exit(EXIT_CANNOT_RUN);
	run_tool(argv);
}

/* Runs a tool to its end. Returns what it printed or NULL, and sets its wait @status. */
static char *run_piped(const strings *argv, bool with_stderr, int *status)
{
	int ends[2];

	*status = -1;
	if (pipe2(ends, O_CLOEXEC))
		return NULL;

	int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
	pid_t child = fork();

	if (child == 0) {
		set_up_tool((int[]){ null, ends[1], with_stderr ? ends[1] : STDERR_FILENO });
		run_tool(argv);
	}
	close(null);
	close(ends[1]);

	char *text = read_to_end(ends[0]);

	close(ends[0]);
	if (child > 0)
		waitpid(child, status, 0);
	return text;
}

char *output_of(const strings *argv)
{
	int status;
	char *text = run_piped(argv, false, &status);

	if (status == 0)
		return text;
	free(text);
	return NULL;
}

char *all_output_of(const strings *argv)
{
	int status;

	return run_piped(argv, true, &status) ?: xstrdup("");
}
