#include "record/marking/marks.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/intern.h"
#include "lib/sys.h"
#include "record/host/clocks.h"
#include "record/marking/region_counters.h"

/*
 * Whether PT will see every PTWRITE. Snapshots, filters and the like leave holes, so any perf
 * option but -e and -z sends marks through the buffer.
 */
static bool pt_is_whole(const struct plan_settings *settings)
{
	for (size_t i = 0; i < settings->perf_words.n; i++) {
		const char *word = settings->perf_words.at[i];

		if (streq(word, "-e"))
			i++;
		else if (!skip_prefix(word, "-z") && !skip_prefix(word, "--event="))
			return false;
	}
	return true;
}

static enum marks_route route_of(const struct plan *plan)
{
	if (getenv("PTPRV_TRAP_MARKS"))
		return MARKS_BY_TRAP;
	if ((plan->groups & BIT(GROUP_PTWRITE)) && plan->on_cpus && !plan->target->cpus &&
	    pt_is_whole(plan->settings))
		return MARKS_BY_PTWRITE;
	return MARKS_BY_BUFFER;
}

static int create(const char *folder, const char *name)
{
	return open(intern_format("%s/%s", folder, name), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC,
		    0600);
}

void marks_open(struct marks *marks, const struct plan *plan, const char *folder,
		strings *environment)
{
	struct stat ns;
	const struct marks_control control = {
		.magic = MARKS_MAGIC,
		.pid_namespace = stat("/proc/self/ns/pid", &ns) ? 0 : ns.st_ino,
		.route = route_of(plan),
		.state = MARKS_PAUSED,
		.uses_ticks = clocks_have_ticks(),
		.counters = marks->counters,
		.keeps_latest = plan->settings->flight,
	};
	int fd = create(folder, MARKS_CONTROL), chunks = create(folder, MARKS_FILE);
	char *whole_path = realpath(folder, NULL);
	void *page = MAP_FAILED;

	if (whole_path && fd >= 0 && chunks >= 0 && write_all(fd, &control, sizeof(control)) == 0)
		page = mmap(NULL, sizeof(control), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED) {
		diag_warn(
			"not recording marks: cannot map a file in %s: %s\n  Name another place with --tmpdir.",
			folder, strerror(errno));
	} else {
		marks->control = page;
		strings_add(environment, MARKS_VARIABLE "=%s", whole_path);
	}
	free(whole_path);
	close(fd);
	close(chunks);
}

void marks_set_state(struct marks *marks, enum marks_state state)
{
	if (marks->control)
		__atomic_store_n(&marks->control->state, state, __ATOMIC_SEQ_CST);
}

void marks_finish(struct marks *marks)
{
	u64 dropped = marks_dropped(marks);

	marks_set_state(marks, MARKS_CLOSED);
	if (marks->control)
		region_counters_warn(&marks->control->counters);
	if (dropped)
		diag_warn(
			"%llu mark%s dropped for lack of space\n  Free some, or name another place with --tmpdir.",
			dropped, dropped == 1 ? " was" : "s were");
}

void marks_close(struct marks *marks)
{
	if (marks->control)
		munmap(marks->control, sizeof(*marks->control));
}
