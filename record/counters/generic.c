/* The events that the kernel's ABI numbers, under perf's names for them. */
#include <ctype.h>
#include <errno.h>
#include <strings.h>

#include "lib/intern.h"
#include "record/counters/names.h"

#define CLOCK_SCALE 1e-9
#define PMU_TYPE_SHIFT 32
#define TAKE_WORD(table) take_word((table), COUNT(table), &rest)

/* Each is in the order of the ABI's numbers, with spaces between spellings. */
static const char *const hardware[] = {
	"cycles cpu-cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches branch-instructions",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend idle-cycles-frontend",
	"stalled-cycles-backend idle-cycles-backend",
	"ref-cycles",
};
static const char *const software[] = {
	"cpu-clock",
	"task-clock",
	"page-faults faults",
	"context-switches cs",
	"cpu-migrations migrations",
	"minor-faults",
	"major-faults",
	"alignment-faults",
	"emulation-faults",
	"", /* these two count nothing */
	"",
	"cgroup-switches",
};
static const char *const caches[] = {
	"L1-dcache l1-d l1d L1-data",
	"L1-icache l1-i l1i L1-instruction",
	"LLC L2",
	"dTLB d-tlb Data-TLB",
	"iTLB i-tlb Instruction-TLB",
	"branch bpu btb bpc",
	"node",
};
static const char *const operations[] = {
	"load loads read",
	"store stores write",
	"prefetch prefetches speculative-read speculative-load",
};
static const char *const results[] = { "refs Reference ops access", "misses miss" };

/* Which entry @text begins with, up to a dash or its end, or -1. Moves @text past it. */
static int take_word(const char *const *table, size_t count, const char **text)
{
	for (size_t i = 0; i < count; i++) {
		for (const char *word = table[i]; *word; word += *word == ' ') {
			size_t len = strcspn(word, " ");

			if (strncasecmp(*text, word, len) == 0 && strchr("-", (*text)[len])) {
				*text += len + ((*text)[len] && (*text)[len + 1]);
				return (int)i;
			}
			word += len;
		}
	}
	return -1;
}

static bool is_among(const char *const *table, size_t count, const char *name, __u64 *config)
{
	int index = take_word(table, count, &name);

	*config = index;
	return index >= 0 && !*name;
}

/* The operation and the result may come in either order, or not at all. */
static bool is_cache(const char *rest, __u64 *config)
{
	int cache = TAKE_WORD(caches), result = TAKE_WORD(results);
	int operation = TAKE_WORD(operations);

	if (result < 0)
		result = TAKE_WORD(results);
	*config = MAX(cache, 0) | MAX(operation, 0) << 8 | MAX(result, 0) << 16;
	return cache >= 0 && !*rest;
}

bool generic_is_raw(const char *name, __u64 *config)
{
	char *end;

	if (name[0] != 'r' || !isxdigit((u8)name[1]))
		return false;
	errno = 0;
	*config = strtoull(name + 1, &end, 16);
	return !*end && !errno;
}

/* With several kinds of core, an event that names no PMU counts on only one of them. */
static void add_on_cores(struct counter *counter, u32 type, u64 config)
{
	strings pmus = { 0 };

	pmu_list_hybrid(&pmus);
	vec_each(pmu, &pmus) {
		struct counter_part part = pmu_part(*pmu);

		part.attr.config = config;
		if (type != PERF_TYPE_RAW) {
			part.attr.config |= (u64)part.attr.type << PMU_TYPE_SHIFT;
			part.attr.type = type;
		}
		vec_push(&counter->parts, part);
	}
	if (!pmus.n)
		vec_push(&counter->parts,
			 (struct counter_part){ { .type = type, .config = config } });
	strings_free(&pmus);
}

static void add_software(struct counter *counter, u64 config)
{
	vec_push(&counter->parts,
		 (struct counter_part){ { .type = PERF_TYPE_SOFTWARE, .config = config } });
	if (config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK) {
		counter->unit = intern("s");
		counter->scale = CLOCK_SCALE;
	}
}

bool generic_resolve(struct counter *counter, const char *name)
{
	__u64 config;

	if (is_among(hardware, COUNT(hardware), name, &config))
		add_on_cores(counter, PERF_TYPE_HARDWARE, config);
	else if (is_among(software, COUNT(software), name, &config))
		add_software(counter, config);
	else if (is_cache(name, &config))
		add_on_cores(counter, PERF_TYPE_HW_CACHE, config);
	else if (generic_is_raw(name, &config))
		add_on_cores(counter, PERF_TYPE_RAW, config);
	return counter->parts.n;
}

void generic_list(strings *names)
{
	static const char *const usual[] = { "loads", "load-misses", "stores", "store-misses" };

	for (size_t i = 0; i < COUNT(hardware); i++)
		strings_split(names, hardware[i], " ");
	for (size_t i = 0; i < COUNT(software); i++)
		strings_split(names, software[i], " ");
	for (size_t i = 0; i < COUNT(caches); i++)
		for (size_t j = 0; j < COUNT(usual); j++)
			strings_add(names, "%.*s-%s", (int)strcspn(caches[i], " "), caches[i],
				    usual[j]);
}
