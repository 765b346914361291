#include "lib/diag.h"

#include <stdarg.h>
#include <unistd.h>

#include "lib/context.h"
#include "lib/escape.h"
#include "lib/sys.h"

#define BAR_WIDTH 30
#define BAR_FIRST_NS (NS_PER_S / 2)
#define BAR_EVERY_NS (NS_PER_S / 10)

static struct diag *current_diag(void)
{
	return &context_current()->diag;
}

const char *diag_program(void)
{
	return current_diag()->program;
}

void diag_progress(const char *what, u64 done, u64 total)
{
	static const char marks[2 * BAR_WIDTH + 1] =
		"##############################..............................";
	struct diag *diag = current_diag();
	u64 now = clock_ns(CLOCK_MONOTONIC);

	if (!diag->bar_due)
		diag->bar_due = isatty(fileno(diag->stream)) ? now + BAR_FIRST_NS : U64_MAX;
	if (now < diag->bar_due || !total)
		return;
	diag->bar_due = now + BAR_EVERY_NS;

	int percent = (int)(100.0 * (double)MIN(done, total) / (double)total);

	fprintf(diag->stream, "\r%s [%.*s] %3d%%\033[K", what, BAR_WIDTH,
		marks + BAR_WIDTH - percent * BAR_WIDTH / 100, percent);
	diag->bar_shown = true;
}

void diag_progress_end(void)
{
	if (atomic_exchange(&current_diag()->bar_shown, false))
		fputs("\r\033[K", current_diag()->stream);
}

static PRINTF(2, 0) void say(const char *level, const char *format, va_list args)
{
	char text[4096], line[sizeof(text) * ESCAPE_GROWTH];
	char *out = line;

	vsnprintf(text, sizeof(text), format, args);
	for (const char *p = text, *end; *p; p = end + (*end != 0)) {
		end = strstr(p, "\n  ") ?: p + strlen(p);
		out = escape(out, p, end - p);
		*out++ = '\n';
	}
	diag_progress_end();
	fprintf(current_diag()->stream, "%s: %s%.*s", diag_program(), level, (int)(out - line),
		line);
}

#define DEFINE_LEVEL(function, level, heard)      \
	void function(const char *format, ...)    \
	{                                         \
		va_list args;                     \
                                                  \
		va_start(args, format);           \
		if (heard)                        \
			say(level, format, args); \
		va_end(args);                     \
	}

DEFINE_LEVEL(diag_error, "", true)
DEFINE_LEVEL(diag_warn, "warning: ", !current_diag()->muted)
DEFINE_LEVEL(diag_note, "", !current_diag()->muted && !current_diag()->quiet)

void diag_fatal(const char *format, ...)
{
	va_list args;

	while (context_current()->outer)
		context_enter(context_current()->outer);

	pid_t first = 0;

	/* One thread speaks and ends the job. Another must not exit before it has. */
	if (!atomic_compare_exchange_strong(&current_diag()->ending_thread, &first, gettid()))
		while (first != gettid())
			pause();
	va_start(args, format);
	say("", format, args);
	va_end(args);
	if (current_diag()->end_job)
		current_diag()->end_job();
	_exit(EXIT_FAILURE);
}
