/* Strings in JSON. */
#pragma once

#include "lib/mem.h"

/* Appends a name as a string, shown as in every other output, and safe inside an HTML script. */
void buffer_add_json(buffer *out, const char *name);
