/*
 * Turns readings of the kernel's accounts into annotations. They are no events: they move no time,
 * and touch no thread. Each @moment counts from the origin. It is no earlier than the stream's last
 * record, and no later than the timeline's present.
 */
#pragma once

#include "lib/formats/accounts.h"
#include "model/model.h"

/* What has been annotated for one node. All zeros but the node is the start. */
struct annotated_accounts {
	struct node *node;
	struct map throttled, stolen, busy; /* the kernel's totals, by cgroup or by CPU */
	u64 throttled_until; /* when the open window ends, by the node's clock; or 0 */
};

/* @read_at is by the node's clock. It tells apart the threads that have had one tid. */
void accounts_annotate_run_delay(struct annotated_accounts *a, u64 moment,
				 const struct side_run_delay *reading, u64 read_at);
void accounts_annotate_steal(struct annotated_accounts *a, u64 moment,
			     const struct side_steal *reading);

/* Opens a window, or prolongs the open one, @until a time by the node's clock. */
void accounts_begin_throttle(struct annotated_accounts *a, u64 moment,
			     const struct side_throttle *throttle, const char *cgroup, u64 until);
/* Ends the open window, unless it lasts beyond @now, which is by the node's clock. */
void accounts_end_throttle(struct annotated_accounts *a, u64 moment, u64 now);

void annotated_accounts_free(struct annotated_accounts *a);
