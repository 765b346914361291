/* The summary: an output that adds up the stream, where the others write it down. */
#pragma once

#include "model/model.h"
#include "report/analysis/table.h"

/* Call once rows are assigned. Releasing the output frees it, with its tables. */
struct output *summary_open(const struct model *model);

/* Before it is finished: @input was damaged or cut short. */
void summary_distrust(struct output *summary, const char *input);

/* Once it is finished. */
const struct tables *summary_tables(const struct output *summary);

/* When an instance of a region or task was, in the timeline's time, and on which row. */
struct interval {
	u64 begin, end;
	u32 row;
};

/* The instances in the table "slowest", in its order. */
size_t summary_slowest(const struct output *summary, const struct interval **spans);

/* Call before it begins. Then notes the @nth instance of @name, from 1, or with 0 them all. */
#define SLOWEST_INSTANCE U64_MAX
void summary_seek(struct output *summary, const char *name, u64 nth);

/* Once it is finished: how many there were of that name. @found has no length if there is none. */
u64 summary_found(const struct output *summary, struct interval *found);
