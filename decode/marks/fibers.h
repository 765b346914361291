/*
 * Finds each process's ranks and fibers, and asks for their rows. A fiber's id is made from a pid,
 * so processes that have the same pid use the same ids for different fibers.
 */
#pragma once

#include "decode/marks/buffers.h"
#include "model/resolve/mark_ids.h"

/* All zeros is no fibers. */
struct fibers {
	VEC(struct fiber_definition) definitions;
};

/* In the first pass, takes a DEFINE_FIBER. @is_sure says that the time of @origin is no guess. */
void fibers_add(struct fibers *f, struct mark_name *name, const struct origin *origin,
		bool is_sure);

/* Call once @buffers is settled. */
void fibers_settle(struct fibers *f, const struct buffers *buffers, const struct mark_ids *ids);

void fibers_free(struct fibers *f);
