/* Intel PT in a perf.data: aux.c finds its bytes, and aux_cursor.c makes events of them. */
#pragma once

#include "decode/perf/input.h"

/* AUXTRACE_INFO's words for PT. Older files stop earlier. */
enum pt_info {
	INFO_PMU_TYPE,
	INFO_TIME_SHIFT,
	INFO_TIME_MULT,
	INFO_TIME_ZERO,
	INFO_HAS_TIME_ZERO,
	INFO_TSC_BIT,
	INFO_SWITCHES = 7,
	INFO_SNAPSHOT,
	INFO_PER_CPU,
	INFO_MTC_BIT,
	INFO_MTC_PERIOD_BITS,
	INFO_CRYSTAL_N,
	INFO_CRYSTAL_D,
	INFO_CYC_BIT,
	INFO_BASE_RATIO,
	INFO_WORDS,
};

#define SWITCHES_CPU_WIDE 3

struct chunk {
	struct pt_span span;
	u64 offset; /* in the trace */
};

/* The trace of one CPU, or of one thread. */
struct queue {
	s32 cpu, pid, tid;
	u32 number;
	VEC(struct chunk) chunks;
	VEC(u64) cuts; /* offsets at which the buffer was full */
	VEC(struct pt_span) spans;
	struct ahead *ahead; /* in the second pass */
};

struct cut {
	s32 buffer, cpu, tid;
	u64 offset, time;
};

struct aux {
	u32 type; /* 0 until AUXTRACE_INFO says */
	u64 info[INFO_WORDS];
	struct pt_config config;
	bool timed, sampled, power_events;
	u32 khz_per_ratio;
	VEC(struct queue *) queues;
	struct map by_buffer;
	VEC(struct cut) cuts;
	u64 stray_bytes;
};

static inline u64 aux_ns(const struct aux *aux, u64 tsc)
{
	u64 shift = aux->info[INFO_TIME_SHIFT], mult = aux->info[INFO_TIME_MULT];

	return aux->info[INFO_TIME_ZERO] + (tsc >> shift) * mult +
	       ((tsc & (BIT(shift) - 1)) * mult >> shift);
}
