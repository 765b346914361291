/* Names for those who use a CPU besides the program: other processes, and interrupts. */
#pragma once

#include "report/analysis/blame.h"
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

/* The time that other processes took, by CPU and thread. */
struct thefts {
	struct map *by_cpu;
	size_t n_cpus;
};

struct thefts thefts_new(const struct trace *trace);
void thefts_free(struct thefts *thefts);

/* @owner is a value of TYPE_OWNER that stands for a command. */
static inline void thefts_add(struct thefts *thefts, u32 cpu_row, u32 owner, u32 tid, u64 ns)
{
	if (ns)
		map_add(&thefts->by_cpu[cpu_row], key_pair(owner, tid), ns);
}

/* Adds @part of each theft in @from. */
void thefts_add_all(struct thefts *thefts, const struct thefts *from, double part);

/* What the processes that run one command took. */
struct thief {
	u64 ns;
	struct map
		ns_by_pid; /* keyed by the node's number too; without those whose pid is unknown */
};

/*
 * Gives a struct thief for the key_pair() of each CPU's row and command, and for each command on
 * all CPUs, whose row is 0. Free it with thieves_free().
 */
struct map thieves_of(const struct thefts *thefts, const struct trace *trace);
void thieves_free(struct map *thieves);

/* The pid of the process that took most, or 0. */
s32 thief_top_pid(const struct thief *thief);

/* Adds each command to @blame, with its pid or its number of processes. */
void thefts_blame(const struct thefts *thefts, const struct trace *trace, struct blame *blame);
