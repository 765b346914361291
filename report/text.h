/* --text: one line for each event. */
#pragma once

#include "model/hook.h"

struct text {
	buffer out, detail;
	bool switches; /* are printed, for want of anything else */
	u64 lines;
	bool failed;
};

/* Call once the inputs are open. */
void text_start(struct text *text, const struct model *model);
/* Call before the event's hooks, so that names are as they were when it happened. */
void text_print(struct text *text, const struct step *step);
/* Writes what is left and frees the rest. Returns -1 if anything could not be written. */
int text_finish(struct text *text);
