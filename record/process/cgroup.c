#include "record/process/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <mntent.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/intern.h"
#include "lib/sys.h"

#define TEMPLATE "pt-record-XXXXXX"
#define SLURM_TASK                                                                     \
	"*/step_*/user/task_*" /* Slurm gives each rank one, and the step their parent \
				*/
#define EVICTIONS 100 /* a process that is left may fork meanwhile */

/* As in perf, a version 1 hierarchy with perf_event comes before the unified one. */
static void find_mount(struct cgroup *cgroup)
{
	FILE *mounts = setmntent("/proc/mounts", "re");

	for (struct mntent *m; mounts && !cgroup->is_v1 && (m = getmntent(mounts));) {
		cgroup->is_v1 = streq(m->mnt_type, "cgroup") && hasmntopt(m, "perf_event");
		if (cgroup->is_v1 || streq(m->mnt_type, "cgroup2"))
			cgroup->mount = intern(m->mnt_dir);
	}
	if (mounts)
		endmntent(mounts);
}

/* The lines are like "0::/a/b" or "4:perf_event:/a/b". The root's name is empty. */
static const char *cgroup_of(const struct cgroup *cgroup, const char *process)
{
	char *text = read_text("/proc/%s/cgroup", process);
	const char *name = NULL;

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		const char *controllers = (strsep(&line, ":"), strsep(&line, ":"));

		if (line && (cgroup->is_v1 ? !!strstr(controllers, "perf_event") : !*controllers))
			name = intern(streq(line, "/") ? "" : line);
	}
	free(text);
	return name;
}

static const char *path_of(const struct cgroup *cgroup, const char *name, const char *file)
{
	return intern_format("%s%s%s", cgroup->mount, name, file);
}

const char *cgroup_choose(struct cgroup *cgroup, bool shared)
{
	*cgroup = (struct cgroup){ 0 };
	find_mount(cgroup);
	cgroup->home = cgroup->mount ? cgroup_of(cgroup, "self") : NULL;
	if (!cgroup->home)
		return "no cgroup file system is mounted";
	if (strchr(cgroup->home, ','))
		return "perf cannot name a cgroup that has a comma";
	if (shared && fnmatch(SLURM_TASK, cgroup->home, 0) == 0) {
		cgroup->name = intern_n(cgroup->home, base_name(cgroup->home) - 1 - cgroup->home);
		return NULL;
	}
	if (access(path_of(cgroup, cgroup->home, ""), W_OK))
		return intern_format("no cgroup can be made in %s: %s",
				     path_of(cgroup, cgroup->home, ""), strerror(errno));
	cgroup->name = intern_format("%s/" TEMPLATE, cgroup->home);
	return NULL;
}

bool cgroup_home_has_limit(const struct cgroup *cgroup)
{
	static const char *const limits[] = { "/memory.max", "/memory.high", "/cpu.max" };
	bool limited = false;

	for (size_t i = 0; i < COUNT(limits); i++) {
		char *limit = read_text("%s", path_of(cgroup, cgroup->home, limits[i]));

		limited |= limit && !skip_prefix(limit, "max");
		free(limit);
	}
	return limited;
}

const char *cgroup_make(struct cgroup *cgroup)
{
	if (!streq(base_name(cgroup->name), TEMPLATE))
		return NULL;

	char *path = xstrdup(path_of(cgroup, cgroup->name, ""));
	const char *cause = NULL;

	cgroup->made = mkdtemp(path);
	if (cgroup->made)
		cgroup->name = intern(path + strlen(cgroup->mount));
	else
		cause = intern_format("cannot make a cgroup in %s: %s",
				      path_of(cgroup, cgroup->home, ""), strerror(errno));
	free(path);
	return cause;
}

/* Returns 0, or the errno. */
static int move(const struct cgroup *cgroup, const char *process, const char *to)
{
	int fd = open(path_of(cgroup, to, "/cgroup.procs"), O_WRONLY | O_CLOEXEC);
	int err = fd < 0 || write_all(fd, process, strlen(process)) ? errno : 0;

	close(fd);
	return err;
}

/* A process from any other cgroup would lose that one's limits, so it stays where it is. */
const char *cgroup_add(const struct cgroup *cgroup, pid_t pid)
{
	const char *process = intern_format("%d", pid), *now = cgroup_of(cgroup, process) ?: "?";
	const char *below = skip_prefix(now, cgroup->name);

	if (below && (!*below || *below == '/'))
		return NULL;
	if (now != cgroup->home)
		return intern_format("it is in the cgroup %s, and the recorder in another", now);

	int err = move(cgroup, process, cgroup->name);

	return err ? intern_format("cannot move it to %s: %s", path_of(cgroup, cgroup->name, ""),
				   strerror(err))
		   : NULL;
}

static void send_all_home(const struct cgroup *cgroup)
{
	char *text = read_text("%s", path_of(cgroup, cgroup->name, "/cgroup.procs"));

	for (char *rest = text, *process; (process = strsep(&rest, "\n"));)
		if (*process && !streq(process, "0"))
			move(cgroup, process, cgroup->home);
	free(text);
}

void cgroup_remove(struct cgroup *cgroup)
{
	if (!cgroup->made)
		return;
	cgroup->made = false;

	const char *path = path_of(cgroup, cgroup->name, "");

	for (int i = 0; i < EVICTIONS; i++) {
		if (rmdir(path) == 0 || errno == ENOENT)
			return;
		send_all_home(cgroup);
		usleep(i * 100); /* a process that is ending cannot be moved */
	}
	diag_warn("the cgroup %s is still in use\n  Remove it with rmdir once it is empty.", path);
}
