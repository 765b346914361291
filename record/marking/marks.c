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
 * Whether PT will see every PTWRITE. Snapshots, filters and the like leave holes, so a flight
 * recorder, and any perf option but -e and -z, sends marks through the buffer.
 */
static bool pt_is_whole(const struct plan_settings *settings)
{
	if (settings->flight)
		return false;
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
	if (getenv("PTPRV_TRAP_MARKS") && !plan->settings->flight)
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
		.route = marks->needs_buffers ? MARKS_BY_BUFFER : route_of(plan),
		.state = MARKS_PAUSED,
		.uses_ticks = clocks_have_ticks(),
		.counters = marks->counters,
		.keeps_latest = plan->settings->flight,
		.recycles = plan->settings->flight,
		.recorder = getpid(),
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
		close(fd);
		close(chunks);
	} else {
		/* By this lock, a program without /proc finds out whether it has the same pids. */
		fcntl(fd, F_SETLK, &(struct flock){ .l_type = F_RDLCK });
		marks->control = page;
		marks->control_file = fd;
		marks->file = chunks;
		strings_add(environment, MARKS_VARIABLE "=%s", whole_path);
	}
	free(whole_path);
}

void marks_recycle(struct marks *marks)
{
	if (marks->control && marks->control->recycles)
		recycler_run(&marks->recycler, marks->control, marks->file);
}

void marks_set_state(struct marks *marks, enum marks_state state)
{
	if (marks->control)
		__atomic_store_n(&marks->control->state, state, __ATOMIC_SEQ_CST);
}

static struct unavailable_reason drop_reason(int error)
{
	switch (error) {
	case 0: /* an older libptmark does not say */
	case ENOSPC:
	case EDQUOT:
		return (struct unavailable_reason){
			"for lack of space", "Free some, or name another place with --tmpdir."
		};
	case EFBIG:
		return (struct unavailable_reason){ "at the program's limit on the size of files",
						    "Raise its `ulimit -f`." };
	case EACCES:
	case EPERM:
		return (struct unavailable_reason){
			"because the program could no longer open their file, as after setuid()",
			"Run pt-record as the user that the program becomes, with --sudo for perf."
		};
	case ENOENT:
		return (struct unavailable_reason){
			"because the program no longer found their file, as after chroot()",
			"Give --tmpdir a folder that has the same path for the program."
		};
	case EMFILE:
		return (struct unavailable_reason){
			"because the program had no file descriptor to spare",
			"Raise its `ulimit -n`."
		};
	default:
		return (struct unavailable_reason){
			intern_format("because the program could not map their file (%s)",
				      strerror(error)),
			"Name another place with --tmpdir."
		};
	}
}

void marks_finish(struct marks *marks, struct output *output)
{
	u64 dropped = marks_dropped(marks);

	marks_set_state(marks, MARKS_CLOSED);
	if (marks->control)
		region_counters_warn(&marks->control->counters);
	if (!dropped)
		return;

	struct unavailable_reason why = drop_reason(marks->control->drop_errno);

	diag_warn("%llu mark%s dropped %s\n  %s", dropped, dropped == 1 ? " was" : "s were",
		  why.cause, why.way_out);
	output_add_fact(output, "marks-dropped", why.cause);
}

void marks_close(struct marks *marks)
{
	if (!marks->control)
		return;
	munmap(marks->control, sizeof(*marks->control));
	close(marks->control_file);
	close(marks->file);
	recycler_free(&marks->recycler);
}
