#include "lib/formats/perfnames.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

#define CONFIGS 12

/* Indexed by the attribute's type, and then by its config. */
static const struct generic_event {
	const char *name, *alias;
	bool counts_nothing;
} events[][CONFIGS] = {
	[PERF_TYPE_HARDWARE] = { { "cycles", "cpu-cycles" },
				 { "instructions" },
				 { "cache-references" },
				 { "cache-misses" },
				 { "branches", "branch-instructions" },
				 { "branch-misses" },
				 { "bus-cycles" },
				 { "stalled-cycles-frontend", "idle-cycles-frontend" },
				 { "stalled-cycles-backend", "idle-cycles-backend" },
				 { "ref-cycles" } },
	[PERF_TYPE_SOFTWARE] = { { "cpu-clock" },
				 { "task-clock" },
				 { "page-faults", "faults" },
				 { "context-switches", "cs" },
				 { "cpu-migrations", "migrations" },
				 { "minor-faults" },
				 { "major-faults" },
				 { "alignment-faults" },
				 { "emulation-faults" },
				 { "dummy", .counts_nothing = true },
				 { "bpf-output", .counts_nothing = true },
				 { "cgroup-switches" } },
};

/* The three parts of a cache event's name, in the ABI's order, with spaces between spellings. */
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

const char *generic_event_name(u32 type, u32 config)
{
	return type < COUNT(events) && config < CONFIGS ? events[type][config].name : NULL;
}

static bool is_countable(const struct generic_event *event)
{
	return event->name && !event->counts_nothing;
}

static bool is_named(const struct generic_event *event, const char *name)
{
	return strcasecmp(name, event->name) == 0 ||
	       (event->alias && strcasecmp(name, event->alias) == 0);
}

/*
 * Returns the index of the entry that @text begins with, up to a dash or the end, and moves @text
 * past it. Returns -1 if no entry matches.
 */
static int take_part(const char *const *table, size_t count, const char **text)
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

/* After the cache, the operation and the result may come in either order, or not at all. */
static bool cache_event_parse(const char *name, u64 *config)
{
	int cache = take_part(caches, COUNT(caches), &name);
	int result = take_part(results, COUNT(results), &name);
	int operation = take_part(operations, COUNT(operations), &name);

	if (result < 0)
		result = take_part(results, COUNT(results), &name);
	*config = MAX(cache, 0) | MAX(operation, 0) << 8 | MAX(result, 0) << 16;
	return cache >= 0 && !*name;
}

bool raw_event_parse(const char *name, u64 *config)
{
	char *end;

	if (name[0] != 'r' || !isxdigit((u8)name[1]))
		return false;
	errno = 0;
	*config = strtoull(name + 1, &end, 16);
	return !*end && !errno;
}

bool generic_event_parse(const char *name, u32 *type, u64 *config)
{
	for (*type = 0; *type < COUNT(events); ++*type) {
		for (*config = 0; *config < CONFIGS; ++*config) {
			const struct generic_event *event = &events[*type][*config];

			if (is_countable(event) && is_named(event, name))
				return true;
		}
	}
	*type = PERF_TYPE_HW_CACHE;
	if (cache_event_parse(name, config))
		return true;
	*type = PERF_TYPE_RAW;
	return raw_event_parse(name, config);
}

void generic_event_list(strings *names)
{
	static const char *const usual[] = { "loads", "load-misses", "stores", "store-misses" };

	for (size_t type = 0; type < COUNT(events); type++) {
		for (size_t config = 0; config < CONFIGS; config++) {
			const struct generic_event *event = &events[type][config];

			if (is_countable(event))
				strings_add(names, "%s", event->name);
			if (event->alias)
				strings_add(names, "%s", event->alias);
		}
	}
	for (size_t i = 0; i < COUNT(caches); i++)
		for (size_t j = 0; j < COUNT(usual); j++)
			strings_add(names, "%.*s-%s", (int)strcspn(caches[i], " "), caches[i],
				    usual[j]);
}
