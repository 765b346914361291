#include "record/capture/outcome.h"

#include "lib/diag.h"
#include "lib/escape.h"
#include "lib/intern.h"
#include "lib/sys.h"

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

void outcome_warn_of_survivors(const struct postscan *scan, const struct output *output)
{
	const char *first = NULL;
	u64 count = 0, lowest = U64_MAX;

	map_each(slot, &scan->parents) {
		s32 pid = (s32)slot->key;
		bool unfinished = (s64)map_get(&scan->threads, pid) > 0;
		const char *name = unfinished && postscan_is_in_program(scan, output, pid)
					   ? name_if_running(pid)
					   : NULL;

		count += !!name;
		if (name && slot->key < lowest) {
			lowest = slot->key;
			first = name;
		}
	}
	if (count)
		diag_warn(
			"the program has ended, but %s (pid %llu)%s that it started still run%s, unrecorded\n"
			"  Keep a daemon in the foreground, or follow it with: pt-record -p %llu",
			first, lowest, count > 1 ? intern_format(" and %llu more", count - 1) : "",
			count > 1 ? "" : "s", lowest);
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
