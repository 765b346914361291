#include "record/marking/region_counters.h"

#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/diag.h"
#include "record/counters/resolve.h"

_Static_assert(MARKS_ATTR_WORDS * sizeof(u64) == PERF_ATTR_SIZE_VER1, "up to config2");

typedef VEC(struct counter) counter_list;

/* The commas between a PMU's slashes are part of a name. */
static size_t name_length(const char *list)
{
	bool in_terms = false;
	size_t len = 0;

	for (; list[len] && (in_terms || list[len] != ','); len++)
		in_terms ^= list[len] == '/';
	return len;
}

static int check(const counter_list *all, const struct counter *counter)
{
	if (counter->parts.at->shared || counter->parts.n > MARKS_CORE_KINDS)
		return fail("cannot count '%s' by region: it is not a thread's own\n"
			    "  Give it to --counter.",
			    counter->name);
	for (const struct counter *other = all->at; other < counter; other++)
		if (memcmp(&other->parts.at->attr, &counter->parts.at->attr,
			   sizeof(struct perf_event_attr)) == 0)
			return fail("--region-counters: '%s' is the same as '%s'\n  Leave one out.",
				    counter->name, other->name);
	if (all->n > MARKS_COUNTERS)
		return fail("--region-counters takes at most %d events", MARKS_COUNTERS);
	return 0;
}

static int resolve_all(counter_list *all, const char *list, const char *perf)
{
	do {
		size_t len = name_length(list);
		char *name = xformat("%.*s", (int)len, list);

		vec_push(all, (struct counter){ 0 });

		const char *error = counter_resolve(vec_last(all), name, perf);

		free(name);
		if (error)
			return fail("%s", error);
		if (check(all, vec_last(all)))
			return -1;
		list += len;
	} while (*list++);
	return 0;
}

/* Returns the descriptor, or -1. Counts the kernel's part too where that is allowed. */
static int try_member(struct perf_event_attr *attr, const struct counter *counter, int leader)
{
	int fd = (int)syscall(SYS_perf_event_open, attr, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);

	if (fd >= 0 || counter->has_modes || (errno != EACCES && errno != EPERM))
		return fd;
	attr->exclude_kernel = attr->exclude_hv = 1;
	return (int)syscall(SYS_perf_event_open, attr, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

static const char *open_advice(int error, bool is_leader)
{
	if (error == EACCES || error == EPERM)
		return "The program itself opens it: lower kernel.perf_event_paranoid.";
	if (is_leader)
		return "See what `perf stat -e` says of it.";
	return "All must fit on the PMU at once; give fewer.";
}

static int refused(const char *name, int error, bool is_leader)
{
	if (error == ENOENT || error == ENODEV || error == EOPNOTSUPP)
		return fail("cannot count '%s' by region: this host has no such counter\n"
			    "  Any host has --region-counters=task-clock,page-faults.",
			    name);
	return fail("cannot count '%s' by region: %s\n  %s", name, strerror(error),
		    open_advice(error, is_leader));
}

/* Opens the group for one @kind of core. An event that has only one part is in every group. */
static int plan_group(struct marks_counters *counters, const counter_list *all, u32 kind)
{
	int fds[MARKS_COUNTERS], err = 0;
	size_t n = 0;

	for (; !err && n < all->n; n++) {
		const struct counter *counter = &all->at[n];
		struct perf_event_attr attr = counter->parts.at[kind % counter->parts.n].attr;

		attr.size = sizeof(counters->attrs[kind][n]);
		attr.disabled = !n;
		attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
				   PERF_FORMAT_TOTAL_TIME_RUNNING;
		fds[n] = try_member(&attr, counter, n ? fds[0] : -1);
		if (fds[n] < 0)
			err = refused(counter->name, errno, !n);
		memcpy(counters->attrs[kind][n], &attr, sizeof(counters->attrs[kind][n]));
	}
	while (n--)
		if (fds[n] >= 0)
			close(fds[n]);
	return err;
}

int region_counters_plan(struct marks_counters *counters, const char *list, const char *perf)
{
	counter_list all = { 0 };
	int err = resolve_all(&all, list, perf);

	for (size_t i = 0; !err && i < all.n; i++) {
		counters->kinds = MAX(counters->kinds, all.at[i].parts.n);
		snprintf(counters->names[counters->count++], sizeof(*counters->names), "%s",
			 all.at[i].name);
	}
	for (u32 kind = 0; !err && kind < counters->kinds; kind++)
		err = plan_group(counters, &all, kind);
	vec_each(counter, &all)
		counter_free(counter);
	vec_free(&all);
	return err;
}

static const char *thread_advice(int error)
{
	if (error == EMFILE)
		return "\n  Raise `ulimit -n`.";
	if (error == EBADF)
		return "\n  The program closes descriptors that are not its own.";
	return "";
}

void region_counters_warn(const struct marks_counters *counters)
{
	u64 failed = counters->failed_threads, skipped = counters->skipped;
	int error = counters->error;

	if (failed)
		diag_warn("the regions of %llu thread%s lack some or all counts: %s%s", failed,
			  plural(failed), strerror(error), thread_advice(error));
	if (skipped)
		diag_warn(
			"counters could not be read at %llu boundar%s, so some counts span several regions\n"
			"  Something else held the PMU, or a signal handler's mark came within another.",
			skipped, skipped == 1 ? "y" : "ies");
}
