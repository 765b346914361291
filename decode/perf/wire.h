/* What the perf script extension sends to pt-report. Both come from one build. */
#pragma once

#include "decode/perf/payload.h"

/* In place of pt-report's arguments: send to this descriptor, and start nothing. */
#define WIRE_TO_FD "--to-fd="

/* The kind of the last record, without which perf has died on the way. */
#define WIRE_END UINT32_MAX

struct wire_record {
	u64 time, ip;
	s32 cpu, pid, tid;
	u32 kind; /* enum pt_kind */
	struct pt_payload payload;
	u32 padding;
};
