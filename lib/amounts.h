/* Lengths of time and sizes, as options give them. Each returns false for anything else. */
#pragma once

#include "lib/base.h"

/* Like 1.5s, with ns, us, ms, s, m or h. A bare number counts @unit ns. */
bool parse_time(const char *text, u64 unit, u64 *ns);

/* Like 500M, with B, K, M, G or T. */
bool parse_size(const char *text, u64 *bytes);
