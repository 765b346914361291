#pragma once

#include <perf/cpumap.h>

/* The CPUs in a list like "0-3,8", or NULL if it is empty, malformed or reaches @limit. */
struct perf_cpu_map *cpulist_parse(const char *list, unsigned limit);
