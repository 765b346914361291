#include "record/perf/buffers.h"

#include <sys/resource.h>
#include <unistd.h>

/* Enough for 50 ms of the worst syscall storm, during which perf may be kept off its CPU. */
#define DATA_PREFERRED (32 * MIB)
#define AUX_PREFERRED (4 * MIB)
#define ALL_CPUS_BUDGET (512 * MIB)
#define ALL_RANKS_BUDGET GIB
#define DATA_SHARE_MIN (4 * MIB) /* for each CPU, even if that exceeds the budget */
#define DATA_SMALL (512 * KIB)
#define AUX_SMALL (128 * KIB)
#define AUX_MIN_PAGES 2
#define OVERRUN_DIVISOR 4 /* each kind of buffer may add a quarter to --max-size */
#define OWN_PAGES 2 /* pt-record's, for reading perf's clock */

static u64 power_of_two_below(u64 n)
{
	return n ? BIT(63 - __builtin_clzll(n)) : 1;
}

/*
 * The pages that this recording may lock. Ranks that record themselves share their user's
 * allowance, but each has its own ulimit.
 */
static u64 lockable_share(const struct plan *plan, u64 page)
{
	const struct job *job = plan->job;
	u64 all = plan->host->lockable, ranks = job->local_size ?: plan->host->cpus;
	struct rlimit own = { 0 };

	if (job->rank < 0 || plan_is_for_node(plan))
		return all;
	getrlimit(RLIMIT_MEMLOCK, &own);
	return MIN(MAX(all / ranks, own.rlim_cur / page), ALL_RANKS_BUDGET / page / ranks);
}

/*
 * perf still writes what its buffers hold when it reaches --max-size, and it learns of PT's data
 * only once a quarter of that buffer is full. So the buffers are kept small, but not below @least.
 */
static u64 within_max_size(const struct plan *plan, u64 bytes, u64 least)
{
	u64 share = plan->settings->max_size / OVERRUN_DIVISOR / plan->cpus;

	return plan->settings->max_size ? MIN(bytes, MAX(least, share)) : bytes;
}

void buffers_choose(struct plan *plan)
{
	u64 page = sysconf(_SC_PAGESIZE), lockable = lockable_share(plan, page);
	u64 data = MIN(DATA_PREFERRED, MAX(DATA_SHARE_MIN, ALL_CPUS_BUDGET / plan->cpus));
	u64 aux = within_max_size(plan, AUX_PREFERRED, AUX_SMALL);
	/* Each buffer has a page of header. */
	u64 room = MAX((lockable - MIN(lockable, OWN_PAGES)) / plan->cpus, 2) - 1;

	plan->aux_pages = 0;
	if ((plan->groups & BIT(GROUP_PT)) || plan_has_users_pt(plan))
		plan->aux_pages = MAX(power_of_two_below(MIN(aux / page, room / 2)), AUX_MIN_PAGES);
	room -= MIN(room, plan->aux_pages);
	plan->data_pages =
		power_of_two_below(MIN(within_max_size(plan, data, DATA_SMALL) / page, room));
}

bool buffers_are_small(const struct plan *plan)
{
	return plan->data_pages * sysconf(_SC_PAGESIZE) < DATA_SMALL;
}

bool buffers_shrink(struct plan *plan)
{
	u64 before = plan->data_pages + plan->aux_pages;

	plan->data_pages = MAX(plan->data_pages / 2, 1);
	if (plan->aux_pages > AUX_MIN_PAGES)
		plan->aux_pages /= 2;
	return plan->data_pages + plan->aux_pages < before;
}
