// SPDX-License-Identifier: MIT
#include "record/mark/openmp/places.h"

#include <errno.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define CPUS_MAX 8192

static struct overridden {
	const char *name;
	char *before;
	bool changed;
} policy = { "OMP_PROC_BIND" }, places = { "OMP_PLACES" };

static bool distributes;
static ompt_get_num_places_t count_places;
static ompt_get_place_num_t own_place;
static ompt_get_place_proc_ids_t cpus_of_place;
static ompt_get_partition_place_nums_t own_partition;

static void override(struct overridden *variable, const char *value)
{
	const char *before = getenv(variable->name);

	variable->before = before ? strdup(before) : NULL;
	variable->changed = setenv(variable->name, value, 1) == 0;
}

static void restore(struct overridden *variable)
{
	if (variable->before)
		setenv(variable->name, variable->before, 1);
	else if (variable->changed)
		unsetenv(variable->name);
	free(variable->before);
}

static bool begins_with(const char *text, const char *word)
{
	return strncasecmp(text + strspn(text, " \t"), word, strlen(word)) == 0;
}

/* Left to itself, libomp spreads threads over cores. libgomp packs them on hardware threads. */
void places_set_defaults(void)
{
	const char *default_bind = getenv(places.name) ? "true" : "false";
	const char *bind = getenv(policy.name) ?: default_bind;

	if (begins_with(bind, "false") || (getenv("GOMP_CPU_AFFINITY") && !getenv(places.name)))
		return;
	distributes = !begins_with(bind, "master") && !begins_with(bind, "primary");
	if (begins_with(bind, "true"))
		override(&policy, "close");
	if (!getenv(places.name))
		override(&places, "threads");
}

void places_prepare(ompt_function_lookup_t lookup)
{
	restore(&policy);
	restore(&places);
	count_places = (ompt_get_num_places_t)lookup("ompt_get_num_places");
	own_place = (ompt_get_place_num_t)lookup("ompt_get_place_num");
	cpus_of_place = (ompt_get_place_proc_ids_t)lookup("ompt_get_place_proc_ids");
	own_partition = (ompt_get_partition_place_nums_t)lookup("ompt_get_partition_place_nums");
	distributes &= count_places && own_place && cpus_of_place && own_partition;
}

/*
 * The standard leaves open where the remainder goes when threads and places do not divide evenly.
 */
static int place_in_libgomp(int index, int threads, int count)
{
	if (threads > count) {
		int even = threads - threads % count;

		return index < even ? index / (threads / count) : index - even;
	}

	/* libomp may write one place even when it is told that there is no room. */
	int spare = count % threads, one_more;
	/* Only "spread" narrows the partition, so this also detects a proc_bind(spread) clause. */
	bool spread = own_partition(0, &one_more) < count;

	if (!spread)
		return own_place();
	return index * (count / threads) + (index < spare ? index : spare);
}

static void bind_to(int place)
{
	int saved_errno = errno, *cpus = calloc(CPUS_MAX, sizeof(*cpus));
	int count = cpus ? cpus_of_place(place, CPUS_MAX, cpus) : 0;
	cpu_set_t set[CPUS_MAX / CPU_SETSIZE] = { 0 };

	for (int i = 0; i < count && i < CPUS_MAX; i++)
		CPU_SET_S(cpus[i], sizeof(set), set);
	if (count > 0)
		sched_setaffinity(0, sizeof(set), set);
	free(cpus);
	errno = saved_errno;
}

void places_rebind(unsigned index, unsigned size)
{
	/* libomp binds a thread anew only when its own idea of the place changes. */
	static __thread int libomp_place = -1, actual = -1;

	if (!distributes || !index || count_places() < 2 || own_place() < 0)
		return;
	if (own_place() != libomp_place)
		actual = libomp_place = own_place();

	int wanted = place_in_libgomp((int)index, (int)size, count_places());

	if (wanted != actual)
		bind_to(actual = wanted);
}
