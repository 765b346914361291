#include "intelpt/decoder.h"
#include "intelpt/skim.h"

void pt_decoder_init(struct pt_decoder *d, const struct pt_config *config,
		     const struct pt_span *spans, size_t count)
{
	*d = (struct pt_decoder){ .clock.config = *config, .reported_ratio = -1 };
	stream_init(&d->stream, spans, count);
}

static inline struct pt_event *emit_at(struct pt_decoder *d, u64 tsc, enum pt_kind kind,
				       u64 payload)
{
	struct pt_event *event = &d->ready[d->n_ready++];

	d->last_time = MAX(d->last_time, tsc);
	*event = (struct pt_event){
		.tsc = d->last_time, .kind = kind, .payload = payload, .ip = d->ip
	};
	return event;
}

static inline struct pt_event *emit(struct pt_decoder *d, enum pt_kind kind, u64 payload)
{
	return emit_at(d, d->clock.now, kind, payload);
}

static void emit_cbr(struct pt_decoder *d, u64 tsc, u64 payload)
{
	emit_at(d, tsc, PT_CBR, payload)->repeat = (u8)payload == d->reported_ratio;
	d->reported_ratio = (u8)payload;
}

/* Emits the payloads that wait for a FUP, in the order in which the CPU writes them. */
static void release(struct pt_decoder *d, bool exact_ip)
{
	for (enum pt_kind kind = PT_PTWRITE; kind <= PT_EXSTOP; kind++)
		if (d->held & BIT(kind))
			emit(d, kind, d->held_payload[kind])->exact_ip = exact_ip;
	d->held &= BIT(PT_CBR);
}

static void hold(struct pt_decoder *d, enum pt_kind kind, u64 payload)
{
	/* A payload whose FUP never came is still a payload. */
	if (unlikely(d->held & BIT(kind)) && kind != PT_CBR)
		release(d, false);
	d->held |= BIT(kind);
	d->held_payload[kind] = payload;
}

static void emit_or_hold(struct pt_decoder *d, enum pt_kind kind, u64 payload, bool waits_for_fup)
{
	if (waits_for_fup) {
		hold(d, kind, payload);
		return;
	}
	if (unlikely(d->held))
		release(d, false);
	emit(d, kind, payload);
}

static void open_gap(struct pt_decoder *d, enum pt_gap cause)
{
	d->held = 0;
	d->ip = 0;
	d->in_psb = false;
	if (!d->gap) {
		d->gap = cause;
		d->gap_start = d->clock.now;
	}
}

static void report_gap(struct pt_decoder *d, bool resumed)
{
	/*
	 * A gap between snapshots that comes before the first timestamp is just the start of the
	 * trace.
	 */
	if (d->gap_start || !resumed || d->gap != PT_GAP_UNSAMPLED) {
		emit_at(d, d->gap_start ?: d->clock.now, PT_LOST, d->gap);
		if (resumed)
			emit(d, PT_RESUMED, d->gap);
	}
	d->gap = PT_GAP_NONE;
}

static void lose_sync(struct pt_decoder *d, enum pt_gap cause)
{
	open_gap(d, cause);
	clock_lose_track(&d->clock);
	d->synced = false;
}

static void reach_end_of_bytes(struct pt_decoder *d)
{
	enum pt_gap cause = d->stream.span->gap_after;

	if (cause)
		lose_sync(d, cause);
	d->ended = !stream_cross_gap(&d->stream);
	if (d->ended && d->gap)
		report_gap(d, false);
}

static inline void take_ip(struct pt_decoder *d, struct packet packet)
{
	if (packet.detail != IP_NONE)
		d->last_ip = packet_ip(packet, d->last_ip);
	d->ip = packet.detail == IP_NONE ? 0 : d->last_ip;
}

static inline void take_packet(struct pt_decoder *d, struct packet packet)
{
	struct pt_clock *clock = &d->clock;

	switch (packet.kind) {
	case PACKET_PAD:
		return;
	case PACKET_TSC:
		if (!clock_tsc(clock, packet.payload, d->stream.span->reference, d->after_cyc))
			lose_sync(d, PT_GAP_BAD_DATA);
		else if (unlikely(d->gap))
			report_gap(d, true);
		break;
	case PACKET_TMA:
		clock_tma(clock, packet);
		break;
	case PACKET_MTC:
		clock_mtc(clock, packet.payload, d->after_cyc, &d->stream, !d->gap);
		break;
	case PACKET_CYC:
		clock_cyc(clock, packet.payload);
		break;
	case PACKET_CBR:
		clock_cbr(clock, packet.payload);
		if (d->in_psb)
			hold(d, PT_CBR, packet.payload);
		else
			emit_cbr(d, clock->now, packet.payload);
		break;
	case PACKET_FUP:
		take_ip(d, packet);
		if (d->held && !d->in_psb)
			release(d, true);
		break;
	case PACKET_TIP:
		take_ip(d, packet);
	/* fall through */
	case PACKET_TNT:
		skim_branches(&d->stream, &d->last_ip, &d->ip);
		break;
	case PACKET_PGE:
	case PACKET_PGD:
		take_ip(d, packet);
		break;
	case PACKET_PTW:
		emit_or_hold(d, PT_PTWRITE, packet.payload, packet.detail);
		break;
	case PACKET_MWAIT:
		hold(d, PT_MWAIT, packet.payload);
		break;
	case PACKET_PWRE:
		emit_or_hold(d, PT_PWRE, packet.payload, d->held & BIT(PT_MWAIT));
		break;
	case PACKET_EXSTOP:
		emit_or_hold(d, PT_EXSTOP, 0, packet.detail);
		break;
	case PACKET_PWRX:
		emit_or_hold(d, PT_PWRX, packet.payload, false);
		break;
	case PACKET_PSB:
		d->last_ip = 0;
		d->in_psb = true;
		break;
	case PACKET_PSBEND:
		/* What a PSB restates holds as of its TSC, whatever cycles have passed since. */
		if (d->held & BIT(PT_CBR))
			emit_cbr(d, clock->last_tsc, d->held_payload[PT_CBR]);
		d->held &= ~BIT(PT_CBR);
		d->in_psb = false;
		break;
	case PACKET_STOP:
		clock->crystal.tied = false;
		break;
	case PACKET_OVF:
		open_gap(d, PT_GAP_OVERFLOW);
		break;
	case PACKET_BAD:
		lose_sync(d, PT_GAP_BAD_DATA);
		break;
	case PACKET_NONE:
		reach_end_of_bytes(d);
		break;
	default:
		break;
	}
	d->after_cyc = packet.kind == PACKET_CYC;
}

/* Takes a PTW, and the FUP right after it if it has one. Returns their size, or else 0. */
static inline size_t take_ptwrite(struct pt_decoder *d, const u8 *p)
{
	struct packet ptw = packet_parse_ptw(p), fup = { 0 };

	if (ptw.detail) {
		fup = packet_with_ip(PACKET_FUP, p + ptw.size);
		if ((p[ptw.size] & OP_IP_MASK) != OP_FUP || fup.kind == PACKET_BAD)
			return 0;
		take_ip(d, fup);
	}
	emit(d, PT_PTWRITE, ptw.payload)->exact_ip = ptw.detail;
	return ptw.size + fup.size;
}

/*
 * While nothing else goes on, a trace is PTWRITEs and the time between them. This takes those as
 * take_packet() would, without asking at each packet what state the decoder is in.
 */
static void take_ptwrites(struct pt_decoder *d)
{
	struct pt_stream *s = &d->stream;
	const u8 *p = s->at, *end = s->end;
	bool after_cyc = d->after_cyc;

	for (size_t size; end - p >= SKIM_MARGIN && d->n_ready < COUNT(d->ready);) {
		if (packet_is_cyc(p)) {
			struct packet cyc = packet_parse_cyc(p);

			if (unlikely(cyc.kind == PACKET_BAD))
				break;
			clock_cyc(&d->clock, cyc.payload);
			p += cyc.size;
			after_cyc = true;
		} else if (*p == OP_MTC) {
			s->at = p + 2;
			clock_mtc(&d->clock, p[1], after_cyc, s, true);
			p = s->at;
			after_cyc = false;
		} else if (packet_is_ptw(p) && (size = take_ptwrite(d, p))) {
			p += size;
			after_cyc = false;
		} else if (*p == OP_PAD) {
			p++;
		} else {
			break;
		}
	}
	s->at = p;
	d->after_cyc = after_cyc;
}

static bool is_at_ease(const struct pt_decoder *d)
{
	return d->synced && !d->gap && !d->in_psb && !d->held && !d->stream.item_size;
}

bool pt_decoder_refill(struct pt_decoder *d)
{
	d->n_ready = d->next_ready = 0;
	while (!d->n_ready && !d->ended) {
		if (is_at_ease(d))
			take_ptwrites(d);
		if (d->n_ready)
			break;
		if (unlikely(!d->synced) && !(d->synced = stream_find_psb(&d->stream))) {
			reach_end_of_bytes(d);
			continue;
		}
		take_packet(d, stream_next(&d->stream));
		/* A trace without time has no later moment to wait for. */
		if (unlikely(d->gap) && d->synced && !d->in_psb &&
		    (d->clock.now > d->gap_start || !d->clock.now))
			report_gap(d, true);
	}
	return d->n_ready;
}
