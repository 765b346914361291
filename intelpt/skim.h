/* Most of a trace is branches, or time going by. These pass over runs of either, in bulk. */
#pragma once

#include "intelpt/stream.h"

/* This near the end of a span, packets are parsed one by one again. */
#define SKIM_MARGIN (2L * PACKET_MAX)

/*
 * Passes over padding and branch packets, keeping the @last address and the @ip up to date. Not for
 * use inside a block.
 */
void skim_branches(struct pt_stream *s, u64 *last, u64 *ip);

/*
 * Passes over MTCs that follow the one with value @mtc, each just after a CYC if @with_cyc, and
 * with no CYC if not. Returns how many periods went by, and leaves the last value in @mtc.
 */
u64 skim_mtcs(struct pt_stream *s, u8 *mtc, bool with_cyc);

/*
 * Passes over CYCs, PTWs and FUPs, but fewer than @most. Adds the CYCs up in @cycles, and keeps
 * @after_cyc up to date. Returns how many packets it has passed. Not for use inside a block.
 */
static inline int skim_cycles(struct pt_stream *s, int most, u64 *cycles, bool *after_cyc)
{
	const u8 *p = s->at;
	int count = 0;

	for (; count + 1 < most && s->end - p >= SKIM_MARGIN; count++) {
		struct packet packet = { .kind = PACKET_BAD };

		if (packet_is_cyc(p))
			packet = packet_parse_cyc(p);
		else if (packet_is_ptw(p))
			packet = packet_parse_ptw(p);
		else if ((*p & OP_IP_MASK) == OP_FUP)
			packet = packet_with_ip(PACKET_FUP, p);
		if (packet.kind == PACKET_BAD)
			break;
		*after_cyc = packet.kind == PACKET_CYC;
		*cycles += *after_cyc ? packet.payload : 0;
		p += packet.size;
	}
	s->at = p;
	return count;
}
