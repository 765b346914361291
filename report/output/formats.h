/* The registry of what -o can write. */
#pragma once

#include "report/output/output.h"

/* The format that the end of a file's name asks for, or NULL. */
const struct output_format *output_format_of(const char *path);
/* The same, but with @as_extrae a Paraver trace is laid out as Extrae's. */
const struct output_format *output_format_for(const char *path, bool as_extrae);

/* Appends the suffixes, for a message. */
void output_formats_print(buffer *out);
