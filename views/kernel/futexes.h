/* Tells the analyses which futex a thread waits on: its variable's name, or else its address. */
#pragma once

#include "model/hook.h"

/* All zeros is an empty one. */
struct futexes {
	struct map by_process; /* a map from addresses to the ids of their names */
	size_t count;
};

/* Takes the first two arguments of a call of futex(). */
void futexes_annotate(struct futexes *futexes, const struct step *step, u64 address, u64 operation);
void futexes_free(struct futexes *futexes);
