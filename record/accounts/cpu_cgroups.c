#include "record/accounts/cpu_cgroups.h"

#include <dirent.h>
#include <unistd.h>

#include "lib/intern.h"
#include "lib/sys.h"
#include "record/host/host.h"

#define LISTED_LIMIT 1024
#define NS_PER_US 1000

/* A line of mountinfo has these fields, and ends in "- TYPE SOURCE OPTIONS". */
enum {
	MOUNT_ROOT = 3,
	MOUNT_POINT,
	MOUNT_LEAST_FIELDS = 10
};

static bool names_cpu(const char *list)
{
	strings names = { 0 };

	strings_split(&names, list, ",");

	bool found = strings_has(&names, "cpu");

	strings_free(&names);
	return found;
}

static void take_mount(struct cpu_cgroups *cgroups, const strings *fields)
{
	const char *type = fields->at[fields->n - 3], *root = fields->at[MOUNT_ROOT];
	const char *point = fields->at[MOUNT_POINT], *in_sysfs = skip_prefix(point, "/sys/");
	bool is_v1 = streq(type, "cgroup") && names_cpu(*vec_last(fields));

	if (is_v1 || (streq(type, "cgroup2") && !cgroups->mount))
		*cgroups =
			(struct cpu_cgroups){ in_sysfs ? intern_format("%s/%s", sysfs(), in_sysfs)
						       : intern(point),
					      intern(streq(root, "/") ? "" : root), is_v1 };
}

/* If a version 1 hierarchy has the controller, the unified one cannot. */
struct cpu_cgroups cpu_cgroups_find(void)
{
	char *text = read_text("/proc/self/mountinfo");
	struct cpu_cgroups cgroups = { 0 };

	for (char *rest = text, *line; !cgroups.is_v1 && (line = strsep(&rest, "\n"));) {
		strings fields = { 0 };

		strings_split(&fields, line, " ");
		if (fields.n >= MOUNT_LEAST_FIELDS)
			take_mount(&cgroups, &fields);
		strings_free(&fields);
	}
	free(text);
	if (cgroups.mount && access(cgroups.mount, X_OK))
		cgroups.mount = NULL;
	return cgroups;
}

/* A path outside pt-record's cgroup namespace begins with "/..". */
static const char *name_for(const struct cpu_cgroups *cgroups, const char *path)
{
	const char *name = skip_prefix(streq(path, "/") ? "" : path, cgroups->top);

	if (!name || (*name && *name != '/') || streq(name, "/..") || skip_prefix(name, "/../"))
		return NULL;
	return intern(name);
}

/* The lines are like "0::/a/b" or "4:cpu,cpuacct:/a/b". */
const char *cpu_cgroup_of(const struct cpu_cgroups *cgroups, s32 pid)
{
	char *text = read_text("/proc/%d/cgroup", pid);
	const char *name = NULL;

	for (char *rest = text, *line; !name && (line = strsep(&rest, "\n"));) {
		const char *controllers = (strsep(&line, ":"), strsep(&line, ":"));

		if (line && (cgroups->is_v1 ? names_cpu(controllers) : !*controllers))
			name = name_for(cgroups, line);
	}
	free(text);
	return name;
}

const char *cpu_cgroup_parent(const char *name)
{
	return *name ? intern_n(name, base_name(name) - 1 - name) : NULL;
}

static void add_children(const struct cpu_cgroups *cgroups, const char *name, cgroup_names *names)
{
	char *path = xformat("%s%s", cgroups->mount, name);
	DIR *folder = opendir(path);

	for (struct dirent *entry; folder && names->n <= LISTED_LIMIT && (entry = readdir(folder));)
		if (entry->d_type == DT_DIR && !streq(entry->d_name, ".") &&
		    !streq(entry->d_name, ".."))
			vec_push(names, intern_format("%s/%s", name, entry->d_name));
	if (folder)
		closedir(folder);
	free(path);
}

bool cpu_cgroup_list(const struct cpu_cgroups *cgroups, const char *name, cgroup_names *names)
{
	vec_push(names, name);
	for (size_t i = 0; i < names->n && names->n <= LISTED_LIMIT; i++)
		add_children(cgroups, names->at[i], names);
	return names->n <= LISTED_LIMIT;
}

void cpu_cgroup_add_processes(const struct cpu_cgroups *cgroups, const char *name, id_list *pids)
{
	char *text = read_text("%s%s/cgroup.procs", cgroups->mount, name);

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (*line)
			vec_push(pids, (s32)strtol(line, NULL, 10));
	free(text);
}

/* Without a quota, version 2 has "max PERIOD" and version 1 has -1. */
struct cpu_quota cpu_cgroup_quota(const struct cpu_cgroups *cgroups, const char *name)
{
	char *both = read_text("%s%s/cpu.max", cgroups->mount, name), *rest = NULL;
	s64 quota = both ? strtoll(both, &rest, 10)
			 : read_number(10, 0, "%s%s/cpu.cfs_quota_us", cgroups->mount, name);
	s64 period = 0;

	if (quota > 0)
		period = both ? strtoll(rest, NULL, 10)
			      : read_number(10, 0, "%s%s/cpu.cfs_period_us", cgroups->mount, name);
	free(both);
	if (period <= 0)
		return (struct cpu_quota){ 0 };
	return (struct cpu_quota){ (u64)quota * NS_PER_US, (u64)period * NS_PER_US };
}

u64 cpu_cgroup_throttled_ns(const struct cpu_cgroups *cgroups, const char *name)
{
	char *text = read_text("%s%s/cpu.stat", cgroups->mount, name);
	u64 ns = 0;

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		const char *key = strsep(&line, " ");

		if (line && streq(key, "throttled_time"))
			ns = strtoull(line, NULL, 10);
		else if (line && streq(key, "throttled_usec"))
			ns = strtoull(line, NULL, 10) * NS_PER_US;
	}
	free(text);
	return ns;
}
