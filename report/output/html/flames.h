/* The call trees, for the page's flame graph. */
#pragma once

#include "report/analysis/table.h"

/* Appends the key "flames", in about @room bytes. The thinnest call paths give way first. */
void flames_add(buffer *out, const struct tables *tables, size_t room);
