#include "record/perf/events.h"

#include <dirent.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/formats/perfattr.h"
#include "lib/intern.h"
#include "lib/sys.h"

#define EVENT_LINK "anon_inode:[perf_event]"

struct event_descriptor {
	int number; /* in perf */
	enum event_role role;
};

/* The members of a group were opened enabled, and follow their leader. */
static enum event_role role_of(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY)
		return attr->context_switch ? EVENT_TRACKS_SWITCHES : 0;
	return attr->disabled ? EVENT_RECORDS : 0;
}

static void add_event(struct perf_events *events, struct header_event event)
{
	struct perf_event_attr attr;

	bytes_copy(&attr, sizeof(attr), event.attr);
	while (event.ids.size >= sizeof(u64)) {
		u64 id = take64(&event.ids);

		events->first_id = events->first_id ?: id;
		if (role_of(&attr))
			map_put(&events->roles, id, role_of(&attr));
	}
}

void perf_events_read(struct perf_events *events, const char *path)
{
	struct perfdata file;
	struct header_event event;

	if (access(path, R_OK))
		return;
	if (perfdata_open(&file, path) == 0)
		for (struct bytes list = file.attrs; header_event_next(&file, &list, &event);)
			add_event(events, event);
	perfdata_close(&file);
}

static int borrow(int process, int number)
{
	return (int)syscall(SYS_pidfd_getfd, process, number, 0);
}

/* Only events are borrowed, since closing a copy of perf's output could flush it over a network. */
static bool is_event(DIR *folder, const char *name)
{
	char link[sizeof(EVENT_LINK) + 1] = { 0 };

	return readlinkat(dirfd(folder), name, link, sizeof(link) - 1) > 0 &&
	       streq(link, EVENT_LINK);
}

static void find_descriptors(struct perf_events *events, pid_t perf, int process)
{
	DIR *folder = opendir(intern_format("/proc/%d/fd", perf));
	u64 number, id;

	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		if (!parse_number(entry->d_name, INT32_MAX, &number) ||
		    !is_event(folder, entry->d_name))
			continue;

		int fd = borrow(process, (int)number);

		if (ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0 && map_get(&events->roles, id))
			vec_push(&events->descriptors,
				 (struct event_descriptor){ (int)number,
							    map_get(&events->roles, id) });
		close(fd);
	}
	if (folder)
		closedir(folder);
}

enum switched perf_events_switch(struct perf_events *events, pid_t perf, enum event_role role,
				 bool on)
{
	int process = (int)syscall(SYS_pidfd_open, perf, 0);
	size_t tried = 0, failed = 0;

	if (process < 0)
		return SWITCHED_NONE;
	if (!events->descriptors.n)
		find_descriptors(events, perf, process);
	vec_each(descriptor, &events->descriptors) {
		if (descriptor->role != role)
			continue;

		int fd = borrow(process, descriptor->number);

		tried++;
		failed += !!ioctl(fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
		close(fd);
	}
	close(process);
	if (failed == tried)
		return SWITCHED_NONE;
	return failed ? SWITCHED_SOME : SWITCHED_ALL;
}

void perf_events_free(struct perf_events *events)
{
	map_free(&events->roles);
	vec_free(&events->descriptors);
}
