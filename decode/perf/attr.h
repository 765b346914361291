/* The events that perf opened, and where each puts things in its records. */
#pragma once

#include "lib/formats/perfattr.h"
#include "lib/map.h"
#include "model/event.h"

#define ATTRS_LIMIT 65536
#define ATTR_TYPE_SYNTH 0x80000000 /* made by perf's PT decoder */

struct attr {
	struct perf_event_attr perf;
	struct places sample, trailer;
	const char *name; /* as perf wrote it, or NULL */
	struct event_class *class; /* made on first use */
	u32 kernel_tid_at; /* in a tracepoint's payload; 0 if absent */
	bool prepared; /* the work that precedes its first sample is done */
	bool is_plain; /* a tracepoint laid out as struct plain_sample */
	bool in_group_read;
	bool formatless; /* a tracepoint whose samples cannot be read */
};

/* One open descriptor of an event. */
struct attr_id {
	struct attr *attr;
	s32 cpu, buffer; /* NO_ID unless ID_INDEX says */
	/*
	 * The last count read plus 1, by tid if each thread has its own count, else under the key
	 * 0.
	 */
	struct map counts;
};

/* How perf lays out a tracepoint's samples by default. Nearly every record is like this. */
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

	/*
	 * A cache of the plain samples' ids, indexed by their low bits. The kernel numbers ids
	 * consecutively, so they seldom collide.
	 */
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

/* Reads the events in the file's header. Returns -1 after reporting damage. */
int attrs_read(struct attrs *attrs, const struct perfdata *file);
/* Applies an ATTR, EVENT_UPDATE or ID_INDEX record. Returns -1 after reporting damage. */
int attrs_update(struct attrs *attrs, const u8 *record, const char *input);
/* Takes names from the EVENT_DESC feature. */
void attrs_name(struct attrs *attrs, struct bytes descriptions);
void attrs_free(struct attrs *attrs);

/* Takes one member's count from a group that @leader read. Returns the member, or NULL. */
struct attr_id *attrs_take_member(const struct attrs *attrs, const struct attr *leader,
				  struct bytes *counters, u64 *count);

/* perf's usual name for a generic hardware or software event, or NULL. */
const char *attr_generic_name(const struct attr *attr);
/* A name for an event that the file does not name. */
const char *attr_default_name(const struct attr *attr);
