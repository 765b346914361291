#include "report/analysis/tracker/ledger.h"

static const struct item_info items[ITEMS] = {
	[PART_OWN] = { "own", "own code", "Own code", 0, NEED_SWITCHES },
	[PART_SYSCALL] = { "syscall", "system calls", "Syscalls", TYPE_SYSCALL, NEED_SYSCALLS },
	[PART_IRQ] = { "irq", "IRQs", "IRQs", TYPE_INTERRUPT, NEED_IRQS },
	[PART_SOFT_IRQ] = { "softirq", "soft IRQs", "Soft IRQs", TYPE_INTERRUPT, NEED_SOFT_IRQS },
	[PART_PREEMPTED] = { "preempted", "preempted", "Preempted", TYPE_OWNER, NEED_SWITCHES },
	[PART_QUEUED] = { "queued", "waiting for a CPU", "Queued", 0, NEED_WAKEUPS },
	[PART_BLOCKED] = { "blocked", "blocked", "Blocked", TYPE_INTERRUPT, NEED_SWITCHES },
	[PART_UNKNOWN] = { "unknown", "unknown", "Unknown" },
	[ITEM_BLOCKED_IN] = { "blocked_in", .who_type = TYPE_SYSCALL },
	[ITEM_WAITING] = { "waiting", "waiting for others" },
	[ITEM_SAMPLES] = { "samples", .who_type = TYPE_SAMPLE },
};

struct item_info item_info(enum item item)
{
	if (!item_is_stall(item))
		return items[item];

	const struct stall_kind *stall = &stall_kinds[item - ITEM_STALL];

	return (struct item_info){ stall->key, stall->subject, stall->title, stall->type,
				   stall->need };
}

void ledger_totals(const struct map *ledger, u64 totals[ITEMS])
{
	memset(totals, 0, ITEMS * sizeof(*totals));
	map_each(slot, ledger)
		totals[item_of(slot->key)] += slot->value;
}

u64 ledger_top_key(const struct map *ledger, enum item item)
{
	struct map_slot top = { item_key(item, 0) };

	map_each(slot, ledger)
		if (item_of(slot->key) == item &&
		    (slot->value > top.value || (slot->value == top.value && slot->key < top.key)))
			top = *slot;
	return top.key;
}

enum item longest_part(const u64 totals[PARTS])
{
	enum item longest = PART_OWN;

	for (enum item part = 0; part < PARTS; part++)
		if (totals[part] > totals[longest])
			longest = part;
	return longest;
}
