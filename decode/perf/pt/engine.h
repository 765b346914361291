/* Gets PT's payloads from perf script, through the dlfilter in decode/extension/. */
#pragma once

#include "decode/perf/pt/decoded.h"

struct engine {
	const struct source *source;
	const struct aux *aux; /* may be NULL */
	struct decoded *decoded; /* gets the payloads; NULL if they are not needed */
	bool has_untimed_event; /* some event of the recording has no timestamps */
};

/* Runs @perf on the recording, whose bytes are @file. Returns -1 after reporting an error. */
int engine_run(const struct engine *engine, const char *perf, struct bytes file);

/* The same where perf script has started this process, and sends the payloads to its stdin. */
int engine_listen(const struct engine *engine);
