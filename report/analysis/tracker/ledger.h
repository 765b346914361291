/*
 * A ledger says where the time of a thread, or of an instance of a region or task, went. It is a
 * map to an amount from an item and its "who": the system call, interrupt or process behind the
 * item. A who of 0 is not known.
 */
#pragma once

#include "lib/map.h"
#include "report/analysis/tracker/stalls.h"

enum item {
	/* Every ns of a thread falls into exactly one of these parts. */
	PART_OWN,
	PART_SYSCALL, /* who: a value of TYPE_SYSCALL */
	PART_IRQ, /* who: a value of TYPE_INTERRUPT */
	PART_SOFT_IRQ, /* who: a value of TYPE_INTERRUPT */
	PART_PREEMPTED, /* who: a value of TYPE_OWNER, or WHO_QUOTA */
	PART_QUEUED,
	PART_BLOCKED, /* who: the waker, which is a value of TYPE_INTERRUPT or has WHO_IS_THREAD */
	PART_UNKNOWN,
	PARTS,

	/* These items overlap the parts, or are not times. */
	ITEM_BLOCKED_IN = PARTS, /* who: a value of TYPE_SYSCALL */
	ITEM_UNSPLIT, /* blocked time that may end in a wait for a CPU, since no wake-up was seen */
	ITEM_WAITING, /* for other threads; who: the row of the last to arrive, until it arrived */
	ITEM_STALL, /* the first of STALL_KINDS items; who: a value of the stall's type */
	ITEM_FAULTS = ITEM_STALL + STALL_KINDS,
	ITEM_SAMPLES, /* who: a value of TYPE_SAMPLE */
	ITEM_MHZ_NS, /* the frequency times the time for which it held */
	ITEM_CLOCKED_NS, /* the time for which the frequency is known */
	/* who: a stack. These three are in the order of enum wall_part. */
	ITEM_SAMPLED_AT, /* the periods of samples */
	ITEM_QUEUED_AT, /* time for which it waited for a CPU, preempted or not */
	ITEM_BLOCKED_AT,
	ITEMS,
};

#define WHO_BITS 56
#define WHO_IS_THREAD BIT(WHO_BITS - 1) /* the other bits are a thread_id() */
#define WHO_QUOTA BIT(WHO_BITS - 2) /* the CPU quota of the program's own cgroup */

static inline u64 item_key(enum item item, u64 who)
{
	return (u64)item << WHO_BITS | who;
}

static inline enum item item_of(u64 key)
{
	return key >> WHO_BITS;
}

static inline u64 who_of(u64 key)
{
	return key & (BIT(WHO_BITS) - 1);
}

static inline bool item_is_stall(enum item item)
{
	return item >= ITEM_STALL && item < ITEM_STALL + STALL_KINDS;
}

struct item_info {
	const char *key; /* in JSON; NULL for an item that has no who */
	const char *title; /* within a sentence */
	const char *column; /* the title of its column in a table; NULL if it has no column */
	u32 who_type; /* the Paraver type that labels its who, or 0 */
	enum need need; /* without which its amount passes for another item's */
};

struct item_info item_info(enum item item);

/* Adds up each item over everyone who had a share in it. */
void ledger_totals(const struct map *ledger, u64 totals[ITEMS]);
enum item longest_part(const u64 totals[PARTS]);
/* The key with the largest amount in an item. Its who is 0 if most is nobody's, or there is none.
 */
u64 ledger_top_key(const struct map *ledger, enum item item);
