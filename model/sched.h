/* Who runs where, the states of threads and CPUs, and wake-up arrows. */
#pragma once

#include "model/hook.h"

/* Works out how much of the scheduling a node's recording shows. */
void sched_settle_coverage(struct node *node);
/* Draws the first states. */
void sched_start(struct node *node);
/*
 * Call it once the selected time is over. Says whether a thread that seemed to block in that time
 * may yet turn out to have been runnable, so that more events must be read.
 */
bool sched_in_doubt(struct model *model);
/* The step's event shows who runs on a CPU where that was not known. */
void sched_learn_current(const struct step *step);
/* Records are being lost on @cpu: anyone who is not seen to run elsewhere may be running there. */
void sched_begin_gap(struct node *node, struct cpu *cpu);

/* Whether the switches that the kernel did not record are too few to count as loss of data. */
bool sched_misses_few(const struct model *model);
