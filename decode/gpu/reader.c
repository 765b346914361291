#include "decode/gpu/reader.h"

#include <stdarg.h>
#include <stdio.h>

#include "lib/diag.h"

int log_fail(const struct log_reader *r, const char *format, ...)
{
	char what[256];
	size_t line = 1;
	va_list args;

	for (const u8 *p = r->file.at; p < r->item; p++)
		line += *p == '\n';
	va_start(args, format);
	vsnprintf(what, sizeof(what), format, args);
	va_end(args);
	return fail("%s:%zu: %s\n  Give the log as cuda_scheduling_examiner wrote it.",
		    r->log->path, line, what);
}
