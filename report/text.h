/* --text: one line for each event. */
#pragma once

#include "model/hook.h"

struct text {
	int fd;
	buffer out, detail;
	bool switches; /* switch records are printed, since the kernel gave nothing else */
	const char *call_entry, *call_exit; /* the interned names of system calls' tracepoints */
	struct map call_numbers; /* the field with a call's number, by class */
	struct map call_suffixes; /* what names a call, by its node, its ABI and its number */
	struct call_stack *stack; /* NULL unless stacks are printed */
	u64 lines;
	bool failed;
};

/* Call once the inputs are open. Lines go to @fd. */
void text_start(struct text *text, int fd, const struct model *model, bool with_stacks);
/* Call before the event's hooks, so that names are as they were when it happened. */
void text_print(struct text *text, const struct step *step);
/* Writes what is left and frees the rest. Returns -1 if anything could not be written. */
int text_finish(struct text *text);
