/* The options of `perf record`: enough of their grammar to tell where each one ends. */
#pragma once

#include "lib/base.h"

struct perf_words {
	const char *const *at; /* up to a NULL */
	const char *letters; /* what is left of a word like -agT */
};

struct perf_option {
	char letter; /* also where its long name was used; 0 if it has none, or is not known */
	char name[48]; /* "" where its letter was used */
	const char *value; /* or NULL */
	bool lacks_value;
};

/* Takes the next option. Returns false at the command, or at the end. */
bool perf_option_next(struct perf_words *words, struct perf_option *option);
