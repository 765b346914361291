/* What the perf script extension sends to pt-report. Both come from one build. */
#pragma once

#include "decode/perf/pt/payload.h"

/* A dlarg in place of pt-report's arguments: send to this descriptor, and start no pt-report. */
#define WIRE_TO_FD "--to-fd="

/* The kind of the last record. If it never comes, perf has died on the way. */
#define WIRE_END UINT32_MAX

struct wire_record {
	u64 time, ip;
	s32 cpu, pid, tid;
	u32 kind; /* enum pt_kind */
	struct pt_payload payload;
	u32 padding;
};
