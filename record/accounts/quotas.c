#include "record/accounts/quotas.h"

#include <unistd.h>

#include "lib/formats/accounts.h"
#include "lib/intern.h"
#include "record/host/clocks.h"

struct watched_cgroup {
	const char *name;
	struct watched_cgroup *parent;
	struct cpu_quota quota; /* the latest that it had */
	u64 throttled_ns;
	bool is_new; /* @throttled_ns has yet to be read */
	bool in_use; /* the program was found in or below it in this round */
	u64 growth, growth_below; /* in this round */
};

typedef VEC(struct watched_cgroup *) watched_list;

bool quotas_open(struct quotas *quotas)
{
	cgroup_names names = { 0 };

	quotas->cgroups = cpu_cgroups_find();
	if (!quotas->cgroups.mount)
		return false;
	quotas->knows_all_at_start = cpu_cgroup_list(&quotas->cgroups, intern(""), &names);
	vec_each(name, &names)
		map_put(&quotas->at_start, (uintptr_t)*name,
			1 + cpu_cgroup_throttled_ns(&quotas->cgroups, *name));
	vec_free(&names);
	return true;
}

static struct watched_cgroup *add_watched(struct quotas *quotas, const char *name, bool from_now)
{
	struct watched_cgroup *cgroup = NEW(struct watched_cgroup);

	*cgroup = (struct watched_cgroup){ name, .is_new = !from_now };
	if (from_now) {
		cgroup->throttled_ns = cpu_cgroup_throttled_ns(&quotas->cgroups, name);
		cgroup->quota = cpu_cgroup_quota(&quotas->cgroups, name);
		quotas->has_any |= !!cgroup->quota.quota_ns;
	}
	map_put_ptr(&quotas->watched, (uintptr_t)name, cgroup);
	return cgroup;
}

void quotas_watch(struct quotas *quotas, s32 pid, bool from_now)
{
	const char *name = quotas->cgroups.mount ? cpu_cgroup_of(&quotas->cgroups, pid) : NULL;

	for (struct watched_cgroup *child = NULL; name; name = cpu_cgroup_parent(name)) {
		struct watched_cgroup *cgroup = map_ptr(&quotas->watched, (uintptr_t)name)
							?: add_watched(quotas, name, from_now);

		cgroup->in_use = true;
		if (child)
			child->parent = cgroup;
		child = cgroup;
	}
}

static bool holds_only(const struct quotas *quotas, const char *name, const struct map *program)
{
	cgroup_names names = { 0 };
	id_list pids = { 0 };
	bool only = cpu_cgroup_list(&quotas->cgroups, name, &names);

	for (size_t i = 0; only && i < names.n; i++, pids.n = 0) {
		cpu_cgroup_add_processes(&quotas->cgroups, names.at[i], &pids);
		vec_each(pid, &pids)
			only &= !!map_get(program, *pid);
	}
	vec_free(&names);
	vec_free(&pids);
	return only;
}

/*
 * The program entered this cgroup at some time in the last @round_ns, and a whole throttle may have
 * passed since. What the cgroup has gained since the start is the program's if nobody else is in
 * it, and the gain fits in the round. If not, the count begins at the present @total.
 */
static u64 total_at_entry(const struct quotas *quotas, const struct watched_cgroup *cgroup,
			  const struct map *program, u64 total, u64 round_ns)
{
	u64 known = map_get(&quotas->at_start, (uintptr_t)cgroup->name);
	u64 before = known ? known - 1 : 0;

	if ((!known && !quotas->knows_all_at_start) || before >= total ||
	    total - before > round_ns * sysconf(_SC_NPROCESSORS_ONLN) ||
	    !holds_only(quotas, cgroup->name, program))
		return total;
	return before;
}

static void read_growth(struct quotas *quotas, struct watched_cgroup *cgroup,
			const struct map *program, bool baseline)
{
	struct cpu_quota quota = cpu_cgroup_quota(&quotas->cgroups, cgroup->name);

	cgroup->growth = cgroup->growth_below = 0;
	quotas->has_any |= quota.quota_ns && cgroup->in_use;
	if (quota.quota_ns)
		cgroup->quota = quota;
	if (!cgroup->quota.quota_ns && !cgroup->is_new && !baseline)
		return;

	u64 total = cpu_cgroup_throttled_ns(&quotas->cgroups, cgroup->name);

	if (baseline || !cgroup->quota.quota_ns)
		cgroup->throttled_ns = total;
	else if (cgroup->is_new)
		cgroup->throttled_ns = total_at_entry(quotas, cgroup, program, total,
						      clocks_now() - quotas->read_at);
	cgroup->growth = total - MIN(total, cgroup->throttled_ns);
	cgroup->throttled_ns = total;
	cgroup->is_new = false;
}

/*
 * Levels that throttle at once stop the same threads. So a cgroup counts in place of all below it
 * if it grew more than they did together, and else they count.
 */
static bool counts(const struct watched_cgroup *cgroup)
{
	for (const struct watched_cgroup *above = cgroup->parent; above; above = above->parent)
		if (above->growth > above->growth_below)
			return false;
	return cgroup->growth > cgroup->growth_below;
}

static void store_growth(struct quotas *quotas, const struct watched_cgroup *cgroup, u64 now)
{
	const struct side_throttle throttle = { .begin = quotas->read_at,
						.end = now,
						.ns = cgroup->growth,
						.quota_ns = cgroup->quota.quota_ns,
						.period_ns = cgroup->quota.period_ns,
						.total_ns = cgroup->throttled_ns };
	const char *path = intern_format("%s%s", quotas->cgroups.top, cgroup->name);

	path = *path ? path : "/";
	store_add(&quotas->store, &throttle, sizeof(throttle));
	store_add(&quotas->store, path, strlen(path) + 1);
	store_end_record(&quotas->store);
}

static int children_first(const void *pa, const void *pb)
{
	const struct watched_cgroup *a = *(void *const *)pa, *b = *(void *const *)pb;

	return strcmp(b->name, a->name);
}

/* If the program comes back to it, what it has gained until now must not count again. */
static void forget(struct quotas *quotas, struct watched_cgroup *cgroup)
{
	map_put(&quotas->at_start, (uintptr_t)cgroup->name, 1 + cgroup->throttled_ns);
	map_remove(&quotas->watched, (uintptr_t)cgroup->name);
	free(cgroup);
}

void quotas_read(struct quotas *quotas, const struct map *program, bool baseline)
{
	watched_list all = { 0 };

	map_each(slot, &quotas->watched)
		vec_push(&all, slot->ptr);
	vec_sort(&all, children_first);
	quotas->has_any = false;
	vec_each(each, &all)
		read_growth(quotas, *each, program, baseline);

	u64 now = clocks_now();

	vec_each(each, &all)
		if ((*each)->parent)
			(*each)->parent->growth_below +=
				MAX((*each)->growth, (*each)->growth_below);
	vec_each(each, &all) {
		if (counts(*each))
			store_growth(quotas, *each, now);
		if ((*each)->in_use)
			(*each)->in_use = false;
		else
			forget(quotas, *each);
	}
	quotas->read_at = now;
	vec_free(&all);
}

void quotas_free(struct quotas *quotas)
{
	store_free(&quotas->store);
	map_free_all(&quotas->watched);
	map_free(&quotas->at_start);
}
