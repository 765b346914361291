/* The model keeps itself up to date through hook tables, which run before those of any view. */
#pragma once

#include "model/view.h"

extern const struct view model_tasks, model_sched, model_gaps, model_sleep, model_runtime,
	model_marks;

/* Works out how much of the scheduling a node's recording shows, and draws the first states. */
void sched_start(struct node *node);
/* After the part: whether a thread that seemed to block in it may yet turn out to be runnable. */
bool sched_in_doubt(struct model *model);
/* Takes back the arrows that never arrived. */
void sched_finish(struct node *node);
/* An event shows who runs on a CPU where that was not known. */
void sched_glimpse(const struct step *step);
/* Records are being lost on @cpu: anyone who is not seen to run elsewhere may be running there. */
void sched_go_blind(struct node *node, struct cpu *cpu);

/* Adds the gaps that are still open to the totals. */
void gaps_finish(struct node *node);
