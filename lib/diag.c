#include "lib/diag.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/escape.h"
#include "lib/intern.h"
#include "lib/sys.h"

#define BAR_WIDTH 30
#define BAR_FIRST_NS (NS_PER_S / 2)
#define BAR_EVERY_NS (NS_PER_S / 10)

const char *diag_program = "ptprv";
bool diag_muted;

static atomic_bool bar_shown;

void diag_progress(const char *what, u64 done, u64 total)
{
	static const char marks[2 * BAR_WIDTH + 1] =
		"##############################..............................";
	static u64 due;
	u64 now = clock_ns(CLOCK_MONOTONIC);

	if (!due)
		due = isatty(STDERR_FILENO) ? now + BAR_FIRST_NS : U64_MAX;
	if (now < due || !total)
		return;
	due = now + BAR_EVERY_NS;

	int percent = (int)(100.0 * (double)MIN(done, total) / (double)total);

	fprintf(stderr, "\r%s [%.*s] %3d%%\033[K", what, BAR_WIDTH,
		marks + BAR_WIDTH - percent * BAR_WIDTH / 100, percent);
	bar_shown = true;
}

void diag_progress_end(void)
{
	if (atomic_exchange(&bar_shown, false))
		fputs("\r\033[K", stderr);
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
	fprintf(stderr, "%s: %s%.*s", diag_program, level, (int)(out - line), line);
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
DEFINE_LEVEL(diag_warn, "warning: ", !diag_muted)
DEFINE_LEVEL(diag_note, "", !diag_muted)
