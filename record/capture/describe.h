/* The side data that is known at the start: the host, and the tracepoints' formats. */
#pragma once

#include "record/files/output.h"
#include "record/perf/plan.h"

/* Adds the host's facts, its CPUs and idle states, and the format of each planned tracepoint. */
void describe_recording(struct output *output, const struct plan *plan);
