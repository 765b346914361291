/*
 * Builds a node's processes and threads from the thread scan: which ids mean one thread, and who
 * forked whom.
 */
#pragma once

#include "model/model.h"

/* Facts of one instant apply in this order. */
enum fact_kind {
	FACT_BIRTH,
	FACT_TRACED_BIRTH,
	FACT_SEEN,
	FACT_NAME,
	FACT_TRACED_NAME
};

struct ids {
	s32 pid, tid, kernel_tid;
};

struct fact {
	u64 time;
	enum fact_kind kind;
	u32 order;
	struct ids ids, parent;
	const char *name;
};

typedef VEC(struct fact) fact_list;

/* The facts may be in any order, and are sorted. */
void lineage_build(struct node *node, fact_list *facts);
void lineage_free(struct node *node);

/* The key in node->by_tid of the thread that the kernel knows as @kernel_tid at some time. */
u64 lineage_key(const struct node *node, s32 kernel_tid, u64 time);
