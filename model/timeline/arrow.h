/* Arrows from one row to another. One takes its place in the stream when it starts. */
#pragma once

#include "model/timeline/timeline.h"

struct arrow {
	ticket open; /* 0 if none is under way */
	enum arrow_tag tag;
	u32 row; /* where it starts */
};

/* Starts an arrow here and now, in place of one that is under way. */
void arrow_start(struct timeline *t, struct arrow *arrow, const struct lane *from,
		 enum arrow_tag tag);
/* Ends it here and now, or takes it back if @to is NULL or not drawn. */
void arrow_end(struct timeline *t, struct arrow *arrow, const struct lane *to);

/* The same two for an arrow that carries some bytes, and that may have ended at an earlier time. */
void arrow_start_sized(struct timeline *t, struct arrow *arrow, const struct lane *from,
		       enum arrow_tag tag, u64 bytes);
void arrow_end_at(struct timeline *t, struct arrow *arrow, const struct lane *to, u64 time);
