/* Names for those who use a CPU besides the program: other processes, and interrupts. */
#pragma once

#include "report/analysis/table.h"
#include "report/analysis/trace.h"

/* Finds the process behind a tid. */
struct pid_finder {
	struct map threads; /* by the node's number and the tid */
};

struct pid_finder pid_finder_new(const struct trace *trace);
/* The pid of the thread outside the program that had @tid, or 0. @command tells namesakes apart. */
s32 pid_finder_find(const struct pid_finder *finder, u32 node, u32 tid, const char *command);
void pid_finder_free(struct pid_finder *finder);

/* "irq", "softirq" or "tick", for a value of TYPE_INTERRUPT. */
const char *interrupt_kind_name(const struct trace *trace, u64 value);

enum thieves {
	THIEVES_PROCESSES,
	THIEVES_INTERRUPTS
};

/*
 * Those of the finished table "noise", as a finding names them, or NULL if there are none. Others,
 * who have no name, took @unnamed times as much as they did.
 */
const char *thieves_describe(const struct tables *tables, enum thieves which, double unnamed);
