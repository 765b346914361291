/* Samples with their call stacks, as Perfetto's profiler writes them. */
#pragma once

#include "model/stacks.h"
#include "report/output/perfetto/identity.h"

/* Each function, object and stack is described once. All zeros but for the stacks at first. */
struct samples {
	const struct stacks *stacks;
	struct map functions, objects, stacks_written;
	struct map periods; /* by CPU: the sum so far */
};

/* Appends the packet for an ANNOTATION_SAMPLE. */
void samples_write(struct samples *samples, const struct record *record,
		   const struct identity *thread, buffer *out);
void samples_free(struct samples *samples);
