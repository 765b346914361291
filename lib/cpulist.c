#include "lib/cpulist.h"

#include <ctype.h>

#include "lib/base.h"

/* libperf takes the numbers on trust, and quadratic time over them, so they are checked first. */
struct perf_cpu_map *cpulist_parse(const char *list, unsigned limit)
{
	unsigned long previous = 0, total = 0;
	char separator = ',';

	for (const char *p = list; separator; p++) {
		char *end;
		unsigned long cpu = strtoul(p, &end, 10);

		if (!isdigit((u8)*p) || cpu >= limit || (separator == '-' && cpu < previous))
			return NULL;
		total += separator == '-' ? cpu - previous : 1;
		if (total > limit || !strchr(separator == '-' ? "," : ",-", *end))
			return NULL;
		previous = cpu;
		separator = *end;
		p = end;
	}
	return perf_cpu_map__new(list);
}
