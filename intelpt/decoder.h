/* Turns one CPU's or one thread's PT bytes into timed payloads. Control flow is skipped. */
#pragma once

#include "intelpt/clock.h"

/* The kinds of payload are numbered as perf numbers its synthesized events. */
enum pt_kind {
	PT_PTWRITE,
	PT_MWAIT,
	PT_PWRE,
	PT_EXSTOP,
	PT_PWRX,
	PT_CBR,
	PT_PAYLOAD_KINDS,
	PT_LOST = PT_PAYLOAD_KINDS, /* data is lost from this time on; the payload is an enum pt_gap
				     */
	PT_RESUMED,
};

struct pt_event {
	u64 tsc; /* never falls; 0 if the trace has given no time yet */
	u64 payload; /* as in the packet */
	u64 ip;
	enum pt_kind kind;
	bool exact_ip;
	bool repeat; /* a CBR with the same ratio as the one before */
};

struct pt_decoder {
	struct pt_stream stream;
	struct pt_clock clock;
	bool synced, ended, in_psb, after_cyc;
	u64 last_ip; /* for decompression */
	u64 ip; /* where the CPU was last seen */
	u64 last_time; /* of the latest event */

	/* Payloads that wait for their FUP, and a CBR that waits for its PSBEND. */
	unsigned held;
	u64 held_payload[PT_PAYLOAD_KINDS];
	int reported_ratio;

	enum pt_gap gap; /* open, and not yet reported */
	u64 gap_start;

	struct pt_event ready[32];
	unsigned next_ready, n_ready;
};

/* The spans, at least one, stay the caller's and must outlive the decoder. */
void pt_decoder_init(struct pt_decoder *d, const struct pt_config *config,
		     const struct pt_span *spans, size_t count);

/* For pt_decoder_next(): makes more events ready. Returns false at the end. */
bool pt_decoder_refill(struct pt_decoder *d);

/*
 * The next event, valid until the next call, or NULL at the end. Nothing is fatal: bad data is a
 * gap up to the next PSB. PT_LOST follows every other event of its time.
 */
static inline const struct pt_event *pt_decoder_next(struct pt_decoder *d)
{
	if (d->next_ready == d->n_ready && !pt_decoder_refill(d))
		return NULL;
	return &d->ready[d->next_ready++];
}
