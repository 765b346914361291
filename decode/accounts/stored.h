/* The readings of the kernel's accounts in one recording's side data. */
#pragma once

#include "decode/source.h"
#include "lib/formats/accounts.h"
#include "lib/mapping.h"

enum account_kind {
	ACCOUNT_RUN_DELAY,
	ACCOUNT_THROTTLE,
	ACCOUNT_STEAL,
	ACCOUNT_KINDS
};

struct stored_accounts {
	/* The caller fills in these four. */
	struct source *source; /* of the recording */
	struct mapping *mapping; /* that the side data lies in */
	bool lacks_start, lacks_end; /* the side data covers more time than the events do */

	struct bytes records[ACCOUNT_KINDS]; /* from the first record of each kind to its last */
};

/* A position among the readings of one kind, which are in time order. */
struct account_walk {
	const struct stored_accounts *stored;
	enum account_kind kind;
	struct bytes records, payload;
	u64 skipped; /* damaged readings so far */

	union {
		struct side_run_delay run_delay;
		struct side_throttle throttle;
		struct side_steal steal;
	};
	const char *cgroup; /* of a throttle */
	u64 read_at; /* by the node's clock */
	u64 begin, end; /* the same within the recording; only a throttle begins before it ends */
};

/*
 * The first pass, once the recording's own is done. It warns of damage, fills in the node's
 * accounts and its program's endings, and gives the source its accounts. @records are the side
 * data.
 */
void stored_accounts_scan(struct stored_accounts *stored, struct bytes records);

static inline struct account_walk account_walk(const struct stored_accounts *stored,
					       enum account_kind kind)
{
	return (struct account_walk){ stored, kind, stored->records[kind] };
}

/* Moves to the next reading that is sound and belongs to the recording. False at the end. */
bool account_walk_next(struct account_walk *walk);
