/* Gathers the pieces of each PT trace in a perf.data, in order, and marks where they do not join.
 */
#pragma once

#include "decode/perf/pt/payload.h"
#include "decode/source.h"
#include "lib/formats/perfdata.h"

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

#define SWITCHES_CPU_WIDE 3 /* in INFO_SWITCHES: switch records name the next thread too */

/* A piece of a trace, as perf has written it. */
struct chunk {
	struct pt_span span;
	u64 offset; /* in the trace */
	u8 zeros; /* at its end, which may be padding */
	u64 copied_to; /* its place among the copies, if it was compressed */
};

/* The trace of one CPU, or of one thread. */
struct queue {
	s32 cpu, pid, tid;
	u32 number;
	VEC(struct chunk) chunks; /* in the first pass */
	VEC(u64) cuts; /* offsets at which the buffer was full */
	VEC(struct pt_span) spans; /* what the chunks have been joined into */
	bool wrapped; /* its first snapshot does not reach back to the start */
	u64 first_time; /* of its first event, or 0 */
	struct ahead *ahead; /* in the second pass */
};

/* An AUX record that says that a buffer was full. */
struct cut {
	s32 buffer, cpu, tid;
	u64 offset, time;
	bool in_trace; /* its trace is in the file, and will show the gap */
};

struct aux {
	struct source *source;
	struct event_class **payloads; /* by enum pt_kind */
	u32 type; /* 0 until AUXTRACE_INFO says */
	u64 info[INFO_WORDS];
	struct pt_config config;
	bool timed, sampled, power_events;
	u32 khz_per_ratio;
	VEC(struct queue *) queues;
	struct map by_buffer;
	VEC(struct cut) cuts;
	u64 stray_bytes; /* in traces past the limits */
	u64 end_time; /* when the last piece was written, or 0 */

	/* Chunks that were compressed, as those in samples may be, are copied to a spool. */
	struct {
		int spool;
		u64 size;
		bool failed; /* and an error has been reported */
		struct mapping mapping;
	} copies;
};

/* The classes that @payloads lacks are added to it if there is a trace. */
struct aux *aux_new(struct source *source, struct event_class **payloads);
/* Takes NULL too. */
void aux_free(struct aux *aux);

/* Takes the body of an AUXTRACE_INFO record. */
void aux_take_info(struct aux *aux, struct bytes body);
/* Takes an AUXTRACE record and the @trace that follows it in @segment. */
void aux_add_trace(struct aux *aux, struct segment *segment, const u8 *record, struct bytes trace);
/* Takes the @trace in a sample. @index is that of its buffer, or NO_ID. */
void aux_add_sample(struct aux *aux, struct segment *segment, struct bytes trace, s32 index,
		    const struct event *sample);
/* Takes an AUX record, whose time and ids are in @event. @index is that of its buffer, or NO_ID. */
void aux_note_flags(struct aux *aux, const u8 *record, s32 index, const struct event *event);

/* Call after the last record. Returns -1 after reporting that some chunk could not be copied. */
int aux_map_copies(struct aux *aux);

/*
 * Call after aux_map_copies(). It joins the pieces, and finds out which payloads occur. @attr is
 * the event that recorded PT, or NULL. Threads that have a trace are shown to the thread scan under
 * the class @start. Returns false, after a warning, if the AUX data is not PT.
 */
bool aux_finish(struct aux *aux, const struct perf_event_attr *attr, struct event_class *start,
		bool cut_short);

/* Converts a TSC to perf's time. */
static inline u64 aux_ns(const struct aux *aux, u64 tsc)
{
	u64 shift = aux->info[INFO_TIME_SHIFT], mult = aux->info[INFO_TIME_MULT];

	return aux->info[INFO_TIME_ZERO] + (tsc >> shift) * mult +
	       ((tsc & (BIT(shift) - 1)) * mult >> shift);
}
