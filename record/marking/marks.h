/* The recorder's side of libptmark: the two files that marked programs find in its folder. */
#pragma once

#include "lib/formats/marks.h"
#include "record/perf/plan.h"

struct marks {
	struct marks_control *control; /* NULL if marks are not recorded */
	struct marks_counters counters;
};

/* Settles what threads will count. Returns -1 after saying why they cannot. */
int marks_prepare(struct marks *marks, const struct record_options *options);

/* Makes the files, and adds what leads there to the program's @environment. Only warns if it
 * cannot. */
void marks_open(struct marks *marks, const struct plan *plan, const char *folder,
		strings *environment);

void marks_set_state(struct marks *marks, enum marks_state state);

static inline u64 marks_size(const struct marks *marks)
{
	return marks->control ? marks->control->end : 0;
}

static inline u64 marks_dropped(const struct marks *marks)
{
	return marks->control ? marks->control->dropped : 0;
}

/* Ends their recording, and says how many were dropped. */
void marks_finish(struct marks *marks);
void marks_close(struct marks *marks);
