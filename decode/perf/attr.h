/* The events that perf opened, and where each puts things in its records. */
#pragma once

#include "lib/map.h"
#include "lib/formats/perfdata.h"
#include "model/event.h"

#define ATTRS_LIMIT 65536
#define ATTR_TYPE_SYNTH 0x80000000 /* made by perf's PT decoder */

/* Offsets within a sample, or back from the end of any other record. 0 where absent. */
struct places {
	u8 id, ip, tid, time, cpu, period;
	u8 size;
};

struct attr {
	struct perf_event_attr perf;
	struct places sample, trailer;
	const char *name; /* as perf wrote it, or NULL */
	struct event_class *class; /* made on first use */
	u32 kernel_tid_at; /* in a tracepoint's payload; 0 if absent */
	bool prepared; /* for its first sample */
	bool is_plain; /* a tracepoint laid out as struct plain_sample */
	bool in_group_read;
	bool formatless; /* a tracepoint whose samples cannot be read */
};

/* One open descriptor of an event. */
struct attr_id {
	struct attr *attr;
	s32 cpu, buffer; /* NO_ID unless ID_INDEX says */
	struct map counts; /* 1 + the last read, by tid where each thread has its own, else at 0 */
};

/* How perf lays out a tracepoint unless it is asked for more, and so nearly every record. */
#define PLAIN_SAMPLE                                                                    \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW)

struct __attribute__((packed)) plain_sample {
	struct perf_event_header header;
	u64 id, ip;
	s32 pid, tid;
	u64 time;
	s32 cpu, reserved;
	u64 period;
	u32 raw_size;
	u8 raw[];
};

struct attrs {
	VEC(struct attr *) all;
	struct map by_id;

	/* Those of plain samples, by their low bits. The kernel gives out ids in a row. */
	struct plain_id {
		u64 id;
		struct attr *attr;
	} * plain;
	size_t plain_mask;
};

/* What a counter's sample offers as fields. */
struct sample_payload {
	u64 period, ip;
};

int attrs_read(struct attrs *attrs, const struct perfdata *file);
/* Takes in an ATTR, EVENT_UPDATE or ID_INDEX record. */
int attrs_update(struct attrs *attrs, const u8 *record, const char *input);
/* Takes names from the EVENT_DESC feature. */
void attrs_name(struct attrs *attrs, struct bytes descriptions);
void attrs_free(struct attrs *attrs);

/* Takes a count off a group read by @leader. Returns whose it is, or NULL. */
struct attr_id *attrs_take_member(const struct attrs *attrs, const struct attr *leader,
				  struct bytes *counters, u64 *count);

/* perf's usual name for a generic hardware or software event, or NULL. */
const char *attr_generic_name(const struct attr *attr);
/* A name for an event that the file does not name. */
const char *attr_default_name(const struct attr *attr);

/* A string as feature sections store it, as a name. */
const char *take_feature_string(struct bytes *b);
