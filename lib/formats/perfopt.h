/* The options of `perf record`: enough of their grammar to tell where each one ends. */
#pragma once

#include "lib/base.h"

struct perf_words {
	const char *const *at; /* the words that are left, up to a NULL */
	const char *letters; /* what is left of a word like -agT */
};

struct perf_option {
	char letter; /* set even if the long name was used; 0 if there is none or it is unknown */
	char name[48]; /* "" if the letter was used */
	const char *value; /* or NULL */
	bool lacks_value; /* it needs a value, but was the last word */
};

/* Takes the next option. Returns false at the command, or at the end. */
bool perf_option_next(struct perf_words *words, struct perf_option *option);
