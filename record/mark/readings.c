// SPDX-License-Identifier: MIT
#include "record/mark/readings.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/mark/chunks.h"
#include "record/mark/define.h"

#define HIGH_DESCRIPTOR 1024 /* select() can only take descriptors below this */

/* What read() gives for a group of events. It also holds the sum over several groups. */
struct counts {
	uint64_t members, enabled, running;
	uint64_t values[MARKS_COUNTERS];
};

struct event {
	int fd; /* 0 unless it is open */
	uint64_t id;
};

struct counters {
	struct event events[MARKS_CORE_KINDS][MARKS_COUNTERS];
	uint64_t names[MARKS_COUNTERS];
	unsigned kinds, count;
	struct counts last;
};

/* A library that is loaded late gets little TLS, so the counters themselves are mapped. */
static __thread struct {
	struct counters *counters;
	bool failed, busy;
} thread_counters __attribute__((tls_model("initial-exec")));

/* The program may have closed the descriptor, and opened a file under the same number. */
static bool is_still_ours(const struct event *event)
{
	uint64_t id;

	return syscall(SYS_ioctl, event->fd, PERF_EVENT_IOC_ID, &id) == 0 && id == event->id;
}

static void close_events(struct counters *c)
{
	for (unsigned kind = 0; kind < c->kinds; kind++)
		for (unsigned i = 0; i < c->count; i++)
			if (c->events[kind][i].fd && is_still_ours(&c->events[kind][i]))
				syscall(SYS_close, c->events[kind][i].fd);
}

void readings_close(void)
{
	struct counters *c = thread_counters.counters;
	int saved_errno = errno;

	thread_counters.counters = NULL;
	thread_counters.failed = false;
	barrier();
	if (!c)
		return;
	close_events(c);
	/* After a fork() in a signal handler, the interrupted call goes on using the memory. */
	if (!thread_counters.busy)
		munmap(c, sizeof(*c));
	errno = saved_errno;
}

/* Moves the event to a high descriptor, since programs rely on getting the lowest numbers. */
static bool open_event(struct event *event, const void *attr, int leader)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return false;

	long low = syscall(SYS_perf_event_open, attr, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);

	if (low < 0)
		return false;

	long high =
		syscall(SYS_fcntl, low, F_DUPFD_CLOEXEC, MIN(limit.rlim_cur / 2, HIGH_DESCRIPTOR));

	syscall(SYS_close, low);
	event->fd = (int)MAX(high, 0);
	return high > 0 && syscall(SYS_ioctl, high, PERF_EVENT_IOC_ID, &event->id) == 0;
}

static bool open_group(struct counters *c, unsigned kind)
{
	struct event *group = c->events[kind];

	for (unsigned i = 0; i < c->count; i++)
		if (!open_event(&group[i], control->counters.attrs[kind][i], i ? group->fd : -1))
			return false;
	return syscall(SYS_ioctl, group->fd, PERF_EVENT_IOC_ENABLE, 0) == 0;
}

static bool open_counters(void)
{
	struct counters *c = mmap(NULL, sizeof(*c), PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (c == MAP_FAILED)
		return false;
	c->kinds = MIN(control->counters.kinds, MARKS_CORE_KINDS);
	c->count = MIN(control->counters.count, MARKS_COUNTERS);
	thread_counters.counters = c;
	chunks_watch_thread();
	for (unsigned i = 0; i < c->count; i++)
		c->names[i] =
			define(&(struct meaning){ DEFINE_READING, control->counters.names[i] });
	for (unsigned kind = 0; kind < c->kinds; kind++)
		if (!open_group(c, kind))
			return false;
	return true;
}

/* A group runs only while the thread is on its kind of core, but is enabled all the time. */
static bool read_counters(const struct counters *c, struct counts *sum)
{
	*sum = (struct counts){ 0 };
	for (unsigned kind = 0; kind < c->kinds; kind++) {
		const struct event *leader = c->events[kind];
		struct counts group;

		if (!is_still_ours(leader) ||
		    syscall(SYS_read, leader->fd, &group, sizeof(group)) <= 0 ||
		    group.members != c->count) {
			errno = EBADF;
			return false;
		}
		sum->enabled = group.enabled;
		sum->running += group.running;
		for (unsigned i = 0; i < c->count; i++)
			sum->values[i] += group.values[i];
	}
	return true;
}

static unsigned give_up(void)
{
	control->counters.error = errno;
	__atomic_fetch_add(&control->counters.failed_threads, 1, __ATOMIC_RELAXED);
	if (thread_counters.counters)
		close_events(thread_counters.counters);
	thread_counters.failed = true;
	return 0;
}

/* Skips a reading. Its counts go into the next reading. */
static unsigned skip(void)
{
	__atomic_fetch_add(&control->counters.skipped, 1, __ATOMIC_RELAXED);
	return 0;
}

static unsigned take(struct reading *readings)
{
	bool first = !thread_counters.counters;

	if (first && !open_counters())
		return give_up();

	struct counters *c = thread_counters.counters;
	struct counts now;

	if (!c || !read_counters(c, &now))
		return give_up();
	if (first)
		c->last = now;

	uint64_t enabled = now.enabled - c->last.enabled, running = now.running - c->last.running;

	if (enabled && !running)
		return skip();
	for (unsigned i = 0; i < c->count; i++) {
		uint64_t increase = now.values[i] - c->last.values[i];

		/* Scale the count if the group was multiplexed. */
		if (running < enabled)
			increase = (uint64_t)((double)increase * (double)enabled / (double)running);
		readings[i] = (struct reading){ c->names[i], increase };
	}
	c->last = now;
	return c->count;
}

unsigned readings_take(struct reading readings[MARKS_COUNTERS])
{
	if (thread_counters.failed ||
	    __atomic_load_n(&control->state, __ATOMIC_RELAXED) != MARKS_RECORDING)
		return 0;
	if (thread_counters.busy)
		return skip();

	int saved_errno = errno;

	thread_counters.busy = true;
	barrier();

	unsigned count = take(readings);

	barrier();
	thread_counters.busy = false;
	errno = saved_errno;
	return count;
}
