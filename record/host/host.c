#include "record/host/host.h"

#include <errno.h>
#include <glob.h>
#include <linux/capability.h>
#include <linux/magic.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/formats/groups.h"
#include "lib/intern.h"
#include "lib/sys.h"
#include "record/host/probe_event.h"
#include "record/process/spawn.h"

/* The inode of the first PID namespace, fixed by the kernel. */
#define ROOT_PID_NAMESPACE 0xeffffffc
#define ONLINE "%s/devices/system/cpu/online"
#define USUAL_PARANOID 2
#define USUAL_MLOCK_KB 516

const char *sysfs(void)
{
	const char *path = getenv("SYSFS_PATH");

	return path && *path ? path : "/sys";
}

struct perf_cpu_map *online_cpus(void)
{
	char *list = read_text(ONLINE, sysfs());
	struct perf_cpu_map *online = list ? cpulist_parse(list, CPU_NUMBERS) : NULL;

	free(list);
	return online;
}

static u32 count_cpus(void)
{
	struct perf_cpu_map *online = online_cpus();
	u32 count = online ? perf_cpu_map__nr(online) : sysconf(_SC_NPROCESSORS_ONLN);

	perf_cpu_map__put(online);
	return count;
}

/* perf's own error for an offline CPU does not mention CPUs. */
static int check_online(const char *list)
{
	struct perf_cpu_map *asked = cpulist_parse(list, CPU_NUMBERS), *online = online_cpus();
	int err = 0;

	for (int i = 0; online && !err && i < perf_cpu_map__nr(asked); i++) {
		struct perf_cpu cpu = perf_cpu_map__cpu(asked, i);

		if (!perf_cpu_map__has(online, cpu))
			err = fail("cannot record CPU %d: it is not online\n"
				   "  Give -C some of those in " ONLINE ".",
				   cpu.cpu, sysfs());
	}
	perf_cpu_map__put(asked);
	perf_cpu_map__put(online);
	return err;
}

/* What setcap has granted a program. */
static u64 capabilities_of(const char *path)
{
	struct vfs_ns_cap_data caps = { 0 };

	getxattr(path, "security.capability", &caps, sizeof(caps));
	return caps.data[0].permitted | (u64)caps.data[1].permitted << 32;
}

static u64 own_capabilities(void)
{
	char *status = read_text("/proc/self/status");
	const char *line = status ? strstr(status, "CapEff:") : NULL;
	u64 caps = line ? strtoull(line + strlen("CapEff:"), NULL, 16) : 0;

	free(status);
	return caps;
}

static u64 lockable_pages(const struct host *host)
{
	u64 page = sysconf(_SC_PAGESIZE);
	u64 each = read_number(10, USUAL_MLOCK_KB, "/proc/sys/kernel/perf_event_mlock_kb") * KIB;
	struct rlimit limit;

	if (host->paranoid < 0 || getrlimit(RLIMIT_MEMLOCK, &limit) ||
	    limit.rlim_cur == RLIM_INFINITY)
		return U64_MAX;
	return each / page * host->cpus + limit.rlim_cur / page;
}

static void examine_privilege(struct host *host, u64 perf_caps)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.disabled = true,
					.exclude_kernel = true,
					.exclude_hv = true };
	bool perf_has_more = perf_caps & (BIT(CAP_PERFMON) | BIT(CAP_SYS_ADMIN));

	host->paranoid =
		(int)read_number(10, USUAL_PARANOID, "/proc/sys/kernel/perf_event_paranoid");
	host->open_errno = perf_has_more ? 0 : probe_event_try(attr);
	/* Namespace events need real privilege, which root in a user namespace lacks. */
	attr.namespaces = true;
	host->privileged = perf_has_more || probe_event_try(attr) == 0;

	bool locks_freely =
		host->privileged && ((perf_caps | own_capabilities()) & BIT(CAP_IPC_LOCK));

	host->lockable = locks_freely ? U64_MAX : lockable_pages(host);
}

static const char *find_tracefs(void)
{
	static const char *const places[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };
	struct statfs fs;

	for (size_t i = 0; i < COUNT(places); i++)
		if (statfs(places[i], &fs) == 0 && fs.f_type == TRACEFS_MAGIC)
			return places[i];
	/* perf would mount it a moment later anyway. */
	return mount(NULL, places[0], "tracefs", 0, NULL) == 0 ? places[0] : NULL;
}

static void add_readable(struct host *host, const char *pattern)
{
	int system_len = (int)strcspn(pattern, ":");
	char *files = xformat("%s/events/%.*s/%s/id", host->tracefs, system_len, pattern,
			      pattern + system_len + 1);
	glob_t found;

	if (glob(files, 0, NULL, &found) == 0) {
		for (size_t i = 0; i < found.gl_pathc; i++) {
			char *path = found.gl_pathv[i];
			bool readable = access(path, R_OK) == 0;

			*strrchr(path, '/') = '\0';
			if (readable)
				strings_add(&host->tracepoints, "%.*s:%s", system_len, pattern,
					    base_name(path));
		}
		globfree(&found);
	}
	free(files);
}

static void read_tracepoints(struct host *host)
{
	strings patterns = { 0 };

	for (enum group group = 0; host->tracefs && group < GROUPS; group++)
		strings_split(&patterns, groups[group].tracepoints ?: "", " ");
	vec_each(pattern, &patterns)
		add_readable(host, *pattern);
	strings_free(&patterns);
}

/* Gets the tracepoints from perf itself, which may have more privilege than pt-record. */
static bool ask_for_tracepoints(struct host *host)
{
	strings argv = { 0 };

	vec_each(word, &host->perf)
		strings_add(&argv, "%s", *word);
	strings_split(&argv, "list --raw-dump tracepoint", " ");

	char *names = output_of(&argv);
	bool answered = names;

	strings_split(&host->tracepoints, names ?: "", " \n");
	strings_free(&argv);
	free(names);
	return answered;
}

/* Lets sudo ask for a password now. It cannot later, when perf runs in the background. */
static int elevate(struct host *host, const char *perf)
{
	strings_add(&host->perf, "sudo");
	strings_add(&host->perf, "%s", perf);
	if (!ask_for_tracepoints(host))
		return fail("sudo did not run %s\n"
			    "  Ask to be allowed that, or leave out --sudo to record less.",
			    perf);
	strings_free(&host->perf);
	strings_split(&host->perf, "sudo -n", " ");
	strings_add(&host->perf, "%s", perf);
	return 0;
}

int host_examine(struct host *host, const char *perf, bool through_sudo, const char *cpus)
{
	struct stat ns;
	int err = 0;

	*host = (struct host){ .through_sudo = through_sudo, .cpus = count_cpus() };
	if (cpus && check_online(cpus))
		return -1;

	char *path = find_program(perf);

	if (!path)
		return fail(
			"cannot run %s: %s\n"
			"  Install it (apt install linux-perf, dnf install perf), or name it with "
			"--perf.",
			perf, strerror(errno));

	u64 perf_caps = through_sudo ? U64_MAX : capabilities_of(path);

	host->perf_gains_privilege = through_sudo || (perf_caps && geteuid() != 0);
	examine_privilege(host, perf_caps);
	host->in_pid_namespace = stat("/proc/self/ns/pid", &ns) || ns.st_ino != ROOT_PID_NAMESPACE;
	host->tracefs = find_tracefs();
	if (through_sudo) {
		err = elevate(host, path);
		host->tracefs = find_tracefs();
	} else {
		strings_add(&host->perf, "%s", path);
		read_tracepoints(host);
		if (!host->tracepoints.n && perf_caps)
			ask_for_tracepoints(host);
	}
	free(path);
	return err;
}

struct unavailable_reason host_paranoid_reason(const struct host *host, enum privilege wanted)
{
	return (struct unavailable_reason){
		intern_format("kernel.perf_event_paranoid is %d", host->paranoid),
		intern_format(USE_SUDO "sysctl kernel.perf_event_paranoid=%d", (int)wanted - 1)
	};
}

void host_free(struct host *host)
{
	strings_free(&host->perf);
	strings_free(&host->tracepoints);
}
