#include "record/perf/messages.h"

#include <fnmatch.h>

/* perf's PT decoder needs switch records, but pt-report's can use sched_switch. */
#define PT_WARNING \
	"Warning:\nIntel Processor Trace decoding will not be possible except for kernel tracing!\n"

static bool is_routine(const char *line)
{
	static const char *const starts[] = { "[ perf record:",
					      "Events disabled",
					      "Events enabled",
					      "Event ",
					      "libperf: Miscounted nr_mmaps",
					      "Couldn't record kernel reloc",
					      "Symbol resolution may",
					      "Check /proc/kallsyms" };

	for (size_t i = 0; i < COUNT(starts); i++)
		if (skip_prefix(line, starts[i]))
			return true;
	/* These lines are about a tracepoint that perf cannot print, but still records. */
	if (skip_prefix(line, "libtraceevent: ") || fnmatch("  \\[*:*] *", line, 0) == 0)
		return true;
	return !line[strspn(line, " \t")];
}

void perf_messages_sift(char *log, buffer *out)
{
	char *needless = strstr(log, PT_WARNING);
	bool in_kptr_warning = false;

	if (needless)
		memset(needless, '\n', strlen(PT_WARNING));
	for (char *rest = log, *line; (line = strsep(&rest, "\n"));) {
		if (skip_prefix(line, " Usage: perf"))
			break;
		/* Skip three paragraphs about the kernel's symbols, which ptprv does not use. */
		in_kptr_warning |= !!skip_prefix(line, "WARNING: Kernel address maps");
		if (!in_kptr_warning && !is_routine(line))
			buffer_printf(out, "\n  %s", line);
		in_kptr_warning &= !skip_prefix(line, "even with a suitable vmlinux");
	}
}
