#include "record/capture/outcome.h"

#include <unistd.h>

#include "lib/diag.h"
#include "lib/escape.h"
#include "lib/intern.h"
#include "lib/sys.h"

/* A helper, such as that of Python's multiprocessing, may end just after the program. */
#define GRACE_LOOKS 30
#define GRACE_LOOK_US 10000
#define LISTED_PIDS 32

/* Its name if it runs, else NULL. The file is like "PID (NAME) STATE ...". */
static const char *name_if_running(s32 pid)
{
	char *stat = read_text("/proc/%d/stat", pid);
	const char *begin = stat ? strchr(stat, '(') : NULL,
		   *end = stat ? strrchr(stat, ')') : NULL;
	const char *name = begin && end && !skip_prefix(end, ") Z")
				   ? intern_n(begin + 1, end - begin - 1)
				   : NULL;

	free(stat);
	return name;
}

typedef VEC(s32) pid_list;

static int by_pid(const void *a, const void *b)
{
	return COMPARE(*(const s32 *)a, *(const s32 *)b);
}

static void keep_running(pid_list *pids)
{
	size_t kept = 0;

	vec_each(pid, pids)
		if (name_if_running(*pid))
			pids->at[kept++] = *pid;
	pids->n = kept;
}

static pid_list find_survivors(const struct postscan *scan, const struct output *output)
{
	pid_list pids = { 0 };

	map_each(slot, &scan->parents)
		if ((s64)map_get(&scan->threads, slot->key) > 0 &&
		    postscan_is_in_program(scan, output, (s32)slot->key))
			vec_push(&pids, (s32)slot->key);
	keep_running(&pids);
	for (int look = 0; pids.n && look < GRACE_LOOKS; look++) {
		usleep(GRACE_LOOK_US);
		keep_running(&pids);
	}
	vec_sort(&pids, by_pid);
	return pids;
}

void outcome_warn_of_survivors(const struct postscan *scan, const struct output *output)
{
	pid_list pids = find_survivors(scan, output);
	buffer list = { 0 };

	for (size_t i = 0; i < MIN(pids.n, LISTED_PIDS); i++)
		buffer_printf(&list, "%s%d", i ? "," : "", pids.at[i]);
	if (pids.n)
		diag_warn(
			"the program has ended, but %s (pid %d)%s that it started still run%s, unrecorded\n"
			"  Keep a daemon in the foreground, or follow it with: pt-record -p %s%s",
			name_if_running(*pids.at) ?: "a process", *pids.at,
			pids.n > 1 ? intern_format(" and %zu more", pids.n - 1) : "",
			pids.n > 1 ? "" : "s", buffer_text(&list),
			pids.n > LISTED_PIDS ? ",..." : "");
	vec_free(&list);
	vec_free(&pids);
}

/* The files as they would be typed to a shell. Names that perf chose end in the date. */
static const char *files_to_convert(const struct output *output, const strings *files)
{
	const char *all = output->all_paths;
	bool dated = !streq(*vec_last(files), output->path);

	if (!all && files->n == 1)
		return intern_quoted(files->at[0]);
	return intern_format("%s%s", all ?: intern_quoted(output->path), dated ? ".2*" : "");
}

/* Returns whether other processes' calls are most of the file, and then says so. */
static bool advise_program_calls(const struct postscan *scan, const struct output *output,
				 const struct plan *plan, buffer *text)
{
	u64 others = 0;

	if (!plan->on_cpus || !plan->target->command || plan->settings->program_calls)
		return false;
	map_each(slot, &scan->sizes.calls_by_pid)
		if (!postscan_is_in_program(scan, output, (s32)slot->key))
			others += slot->value;
	if (others <= scan->sizes.bytes / 2)
		return false;
	buffer_printf(text,
		      "\n  Other processes' system calls and faults are %.0f%% of the bytes; "
		      "--program-calls leaves them out.",
		      100.0 * (double)others / (double)scan->sizes.bytes);
	if (cgroup_choose(&(struct cgroup){ 0 }, plan_is_for_node(plan)))
		buffer_printf(text, "\n  It needs a cgroup. " CGROUP_WAY_OUT);
	return true;
}

void outcome_report(const struct postscan *scan, const struct output *output, const strings *files,
		    const struct plan *plan, u64 on_ns, bool dropped_marks)
{
	u64 bytes = scan->bytes + output->appended;
	buffer text = { 0 };

	buffer_printf(&text, "wrote %s%s (%s in %s", files->at[0], files->n > 1 ? " and more" : "",
		      amount_bytes(bytes).text, amount_ns(on_ns).text);
	if (on_ns && !plan->settings->flight)
		buffer_printf(&text, ", %s/s",
			      amount_bytes((u64)((double)bytes * NS_PER_S / (double)on_ns)).text);
	buffer_printf(&text, "; %llu event%s, %s lost)", scan->sizes.events,
		      plural(scan->sizes.events),
		      postscan_has_loss(scan) || dropped_marks ? "some" : "none");
	if (!advise_program_calls(scan, output, plan, &text))
		event_sizes_print_largest(&scan->sizes, &text);
	diag_note("%s\n  Convert it with: pt-report %s -o out.prv", buffer_text(&text),
		  files_to_convert(output, files));
	vec_free(&text);
}
