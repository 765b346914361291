/* The recorder's side of libptmark: the two files that marked programs find in its folder. */
#pragma once

#include "lib/formats/marks.h"
#include "record/files/output.h"
#include "record/marking/recycler.h"
#include "record/perf/plan.h"

struct marks {
	struct marks_control *control; /* NULL if marks are not recorded */
	struct marks_counters counters; /* for --region-counters; fill in before marks_open() */
	bool needs_buffers; /* PTWRITE will not do; set it before marks_open() too */
	int control_file, file; /* open while there is a control page */
	struct recycler recycler;
};

/* Makes the files, and names their @folder in the program's @environment. A failure only warns. */
void marks_open(struct marks *marks, const struct plan *plan, const char *folder,
		strings *environment);

/* Tells the program's threads whether to write marks. */
void marks_set_state(struct marks *marks, enum marks_state state);

/* Answers MARKS_RECYCLE. */
void marks_recycle(struct marks *marks);

/* The bytes that the program's threads have reserved so far. */
static inline u64 marks_size(const struct marks *marks)
{
	return marks->control ? marks->control->end : 0;
}

static inline u64 marks_dropped(const struct marks *marks)
{
	return marks->control ? marks->control->dropped : 0;
}

/* Ends the recording of marks, and warns of dropped marks and failed counters. */
void marks_finish(struct marks *marks, struct output *output);
void marks_close(struct marks *marks);
