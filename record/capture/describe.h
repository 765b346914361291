/* The side data that is known at the start: the host, and the tracepoints' formats. */
#pragma once

#include <sys/types.h>

#include "record/files/output.h"
#include "record/perf/plan.h"

void describe_recording(struct output *output, const struct plan *plan);
