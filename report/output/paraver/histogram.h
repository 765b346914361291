/* Paraver's tables, which it calls histograms, as the texts of .cfg files. */
#pragma once

#include "report/output/paraver/window.h"

/* The time, or for points the count, by row and value. */
buffer histogram_of_values(struct window w);

/*
 * How many instances of a region took how long, by row. @ended and @durations show the tracks of
 * TYPE_ENDED_REGION and TYPE_REGION_DURATION. It opens on the region whose value is @first.
 */
buffer histogram_of_durations(struct window ended, struct window durations, u64 first);

/* The useful share of the time and of the threads that the summary's efficiency is about. */
buffer histogram_of_efficiency(struct window useful, const struct tables *tables);
