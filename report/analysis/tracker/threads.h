/* Follows the records on every row that is not a CPU's. */
#pragma once

#include "report/analysis/tracker/state.h"

/* Enters the types that thread_take_value() reads in t->readers. */
void threads_note_types(struct tracker *t);

void thread_take_state(struct tracker *t, struct tracked_thread *thread, enum state state, u64 now);
void thread_take_value(struct tracker *t, struct tracked_thread *thread, const struct record *r);
void thread_take_annotation(struct tracker *t, struct tracked_thread *thread,
			    const struct record *r);
