/* Follows the records on the rows of CPUs. */
#pragma once

#include "report/analysis/tracker/state.h"

/* Enters the types that cpu_take_value() reads in t->readers. */
void cpus_note_types(struct tracker *t);

void cpu_take_state(struct tracker *t, struct tracked_cpu *cpu, enum state state, u64 now);
void cpu_take_value(struct tracker *t, struct tracked_cpu *cpu, const struct record *r);
void cpu_take_annotation(struct tracker *t, struct tracked_cpu *cpu, const struct record *r);

/* @next is NULL for none, or for a thread that has no row. The CPU is booked up to @now. */
void cpu_set_current(struct tracker *t, struct tracked_cpu *cpu, struct tracked_thread *next,
		     u64 now);
/* Call it after the CPU's owner or its preempted threads have changed. */
void cpu_follow_quota(struct tracker *t, struct tracked_cpu *cpu, u64 now);

/* Ends all that is under way on a CPU at the end of the trace. */
void cpu_finish(struct tracker *t, struct tracked_cpu *cpu, u64 end);
