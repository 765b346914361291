/*
 * Perfetto draws its CPU lanes and thread states only from the kernel's own events. This turns the
 * stream back into such events, and follows what Perfetto will make of them. A state that they
 * cannot express, such as Unknown, becomes a slice on the row's strip of states.
 */
#pragma once

#include "report/output/perfetto/bundle.h"
#include "report/output/perfetto/strips.h"

struct schedule {
	struct strips *strips;
	buffer *out;
	const struct track *tids, *cstates; /* either may be NULL */
	u64 now;
	VEC(struct cpu_lane) cpus; /* row number n is at index n - 1 */
	struct scheduled **by_row; /* NULL for a row that is not one thread's own */
	struct identities identities;
	struct map by_thread;
	struct map by_tid; /* and by node: the thread that has it now */
	VEC(struct scheduled *) changed_threads;
	VEC(struct cpu_lane *) changed_cpus;
	size_t held; /* events in all bundles */
};

/* Packets are appended to @out. */
void schedule_open(struct schedule *s, struct strips *strips, buffer *out);
/* Takes every record, before the strips do. */
void schedule_take(struct schedule *s, const struct record *record);
void schedule_finish(struct schedule *s);
void schedule_free(struct schedule *s);

/* The thread that has a row to itself, or NULL. Perfetto is told of it, if it has not been yet. */
const struct identity *schedule_thread(struct schedule *s, u32 row, u64 time);
/* Whether a row is a CPU that has one of Perfetto's lanes. */
bool schedule_has_lane(const struct schedule *s, u32 row);
