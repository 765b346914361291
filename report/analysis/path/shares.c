#include "report/analysis/path/shares.h"

#include "lib/intern.h"
#include "model/rows.h"
#include "report/analysis/tracker/links.h"

static const struct {
	const char *key, *title;
} parts[PATH_PARTS] = {
	[PATH_WAKEUP] = { "wakeup", "waking up" },
	[PATH_TRANSFER] = { "transfer", "MPI's transfer" },
	[PATH_WAITING] = { "waiting", "running in a wait" },
};

const char *path_part_key(enum path_part part)
{
	return parts[part].key ?: item_info((enum item)(part - PATH_OWN)).key;
}

const char *path_part_title(enum path_part part)
{
	return parts[part].title ?: item_info((enum item)(part - PATH_OWN)).title;
}

static inline u64 mix(u64 hash, u64 word)
{
	hash = (hash ^ word) * MAP_GOLDEN;
	return hash ^ hash >> 32;
}

static NOINLINE struct path_share *find_share(struct path_shares *shares, u64 strand,
					      const struct span_cause *cause)
{
	u64 hash = mix(mix(strand << 8 | cause->part, cause->who), cause->region);

	hash = mix(hash, key_pair(cause->call, cause->stack)) + cause->cpu;
	for (u64 number; (number = map_get(&shares->by_hash, hash)); hash++) {
		struct path_share *share = &shares->all.at[number - 1];

		if (likely(share->strand == strand && causes_equal(&share->cause, cause)))
			return share;
	}
	vec_push(&shares->all, (struct path_share){ strand, *cause });
	map_put(&shares->by_hash, hash, shares->all.n);
	return vec_last(&shares->all);
}

struct path_share *path_share_of(struct path_shares *shares, u64 strand,
				 const struct span_cause *cause)
{
	u32 *recent =
		&shares->recent[(strand * 67 + cause->who * 13 + cause->region * 29 + cause->part) %
				RECENT_SHARES];
	struct path_share *share = *recent ? &shares->all.at[*recent - 1] : NULL;

	if (unlikely(!share || share->strand != strand || !causes_equal(&share->cause, cause))) {
		share = find_share(shares, strand, cause);
		*recent = 1 + (u32)(share - shares->all.at);
	}
	return share;
}

void path_shares_free(struct path_shares *shares)
{
	vec_each(share, &shares->all)
		map_free(&share->samples);
	vec_free(&shares->all);
	map_free(&shares->by_hash);
	*shares = (struct path_shares){ 0 };
}

const struct thread *strand_thread(const struct trace *trace, u64 strand)
{
	return strand < STRAND_OUTSIDE ? trace_thread(trace, strand)->thread
				       : model_thread(trace->model, strand);
}

const char *strand_name(const struct trace *trace, u64 strand)
{
	return rows_thread_name(strand_thread(trace, strand));
}

static const char *waker_of(const struct trace *trace, const struct span_cause *cause)
{
	if (cause->who)
		return trace_waker_in_words(trace, item_key(PART_BLOCKED, cause->who));
	return trace_value_kind(trace, TYPE_SYSCALL, cause->call) == SYSCALL_SLEEP ? "a timer"
										   : NULL;
}

const char *cause_who(const struct trace *trace, const struct span_cause *cause)
{
	switch (cause->part) {
	case PATH_SYSCALL:
	case PATH_IRQ:
	case PATH_SOFT_IRQ:
		return trace_who_name(trace,
				      item_key((enum item)(cause->part - PATH_OWN), cause->who));
	case PATH_PREEMPTED:
	case PATH_QUEUED:
		return cause->who == OWNER_UNKNOWN
			       ? NULL
			       : trace_who_name(trace, item_key(PART_PREEMPTED, cause->who));
	case PATH_BLOCKED:
		return waker_of(trace, cause);
	case PATH_WAKEUP:
		return cause->who ? trace_label(trace, cause->who >> 32, (u32)cause->who) : NULL;
	case PATH_UNKNOWN:
		return cause->who == WHO_UNBORN && trace_meets(trace, NEED_SWITCHES)
			       ? "before its first event"
			       : NULL;
	default:
		return NULL;
	}
}

const char *cause_region(const struct trace *trace, const struct span_cause *cause)
{
	return timeline_name(&trace->model->timeline, (u32)cause->region);
}

const char *cause_call(const struct trace *trace, const struct span_cause *cause)
{
	return cause->call ? trace_label(trace, TYPE_SYSCALL, cause->call) : NULL;
}
