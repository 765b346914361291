/* What a recording's samples stand for: page faults, a profile, or a counter's progress. */
#pragma once

#include "decode/perf/attr.h"

/* After the first pass, gives the attrs' classes their roles and their counter fields. */
void roles_assign(const struct attrs *attrs);
