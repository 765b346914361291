/*
 * The time of a trace, in TSC ticks. TSC packets give it, TMA ties the crystal clock to it, MTC
 * steps the crystal, and CYC counts core cycles in between.
 */
#pragma once

#include "intelpt/stream.h"

struct pt_config {
	u8 mtc_period; /* an MTC comes every 2^period crystal ticks */
	u32 crystal_n, crystal_d; /* TSC ticks per crystal tick, as a fraction; 0 if unknown */
	u8 base_ratio; /* the core-to-bus ratio at which a cycle is a tick; 0 if unknown */
};

struct crystal {
	bool tied; /* a TMA has come since the last TSC */
	bool fresh; /* no MTC has come since that TMA */
	u8 last_mtc;
	u64 origin, ticks; /* the TSC at some MTC boundary, and crystal ticks since */
};

struct pt_clock {
	struct pt_config config;
	u64 now; /* 0 until known; never falls */
	u64 last_tsc;
	struct crystal crystal;
	u8 ratio;
	/* Cycles since the last moment that was exact to the cycle, and ticks per cycle. */
	u64 cycles_origin, cycles;
	double rate, nominal_rate;
};

/*
 * Each of these takes the payload of its packet. @after_cyc says that a CYC came just before it.
 * clock_tsc() ignores a value that cannot be true, and returns false for it. clock_mtc() reads
 * ahead in the stream; with @may_skim, it also consumes the MTCs that follow.
 */
bool clock_tsc(struct pt_clock *c, u64 low_bits, u64 reference, bool after_cyc);
void clock_tma(struct pt_clock *c, struct packet tma);
void clock_mtc(struct pt_clock *c, u8 mtc, bool after_cyc, struct pt_stream *ahead, bool may_skim);
void clock_cbr(struct pt_clock *c, u8 ratio);

static inline void clock_cyc(struct pt_clock *c, u64 cycles)
{
	const double most = 1e18;

	c->cycles += cycles;
	if (!c->cycles_origin)
		return;

	double ticks = (double)c->cycles * c->rate;

	c->now = MAX(c->now, c->cycles_origin + (u64)(s64)MIN(ticks, most));
}

/* Call after lost bytes. Time then stands still until the next TSC. */
void clock_lose_track(struct pt_clock *c);
