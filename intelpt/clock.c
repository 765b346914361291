#include "intelpt/clock.h"
#include "intelpt/skim.h"

#define TSC_BITS 56
#define TMA_CRYSTAL_BITS 16
#define MTC_BITS 8
#define CRYSTAL_RATIO_BITS 16 /* real ratios need 8 or so */

#define TSC_SLIP BIT(16) /* how far the hardware may report a TSC below the one before */
#define REFERENCE_SLACK BIT(40) /* minutes; a TSC further past its reference is noise */
#define LOOK_AHEAD 65536 /* packets */
#define RATE_EXCESS 1.25 /* cycles this much slower than the ratio says were interrupted */

static u64 to_tsc(const struct pt_config *config, u64 crystal_ticks)
{
	u64 n = config->crystal_n, d = config->crystal_d;

	if (d == 1)
		return crystal_ticks * n;
	if (!(crystal_ticks >> 32))
		return crystal_ticks * n / d;
	/* The product could overflow. */
	return crystal_ticks / d * n + crystal_ticks % d * n / d;
}

static void restart_cycles(struct pt_clock *c)
{
	c->cycles_origin = c->now;
	c->cycles = 0;
	c->rate = c->nominal_rate;
}

bool clock_tsc(struct pt_clock *c, u64 low_bits, u64 reference, bool after_cyc)
{
	/* The packet lacks the top bits, which are taken from a TSC that is known to be near. */
	u64 known = reference ?: c->last_tsc;
	u64 near = known ?: low_bits;
	u64 tsc = near + (u64)((s64)((low_bits - near) << (64 - TSC_BITS)) >> (64 - TSC_BITS));

	if (tsc + TSC_SLIP < c->last_tsc || (reference && tsc > reference + REFERENCE_SLACK))
		return false;
	c->last_tsc = tsc;
	c->now = MAX(c->now, tsc);
	c->crystal.tied = false;
	if (after_cyc || !c->cycles_origin)
		restart_cycles(c);
	return true;
}

void clock_tma(struct pt_clock *c, struct packet tma)
{
	const struct pt_config *config = &c->config;

	if (!config->crystal_n || !config->crystal_d || !c->last_tsc)
		return;

	u64 since_mtc = tma.payload & (BIT(config->mtc_period) - 1);

	c->crystal = (struct crystal){
		.tied = true,
		.fresh = true,
		.last_mtc = tma.payload >> config->mtc_period,
		.origin = c->last_tsc - tma.detail - to_tsc(config, since_mtc),
	};
}

/* Returns the TSC at this MTC. */
static inline u64 crystal_step(struct crystal *x, const struct pt_config *config, u8 mtc)
{
	unsigned known_bits = TMA_CRYSTAL_BITS - config->mtc_period;
	u8 step = mtc - x->last_mtc - 1;

	/* With a long period, TMA lacks the top bits of an MTC: count only those that it has. */
	if (x->fresh && known_bits < MTC_BITS)
		step &= BIT(known_bits) - 1;
	x->fresh = false;
	x->last_mtc = mtc;
	x->ticks += (step + 1ULL) << config->mtc_period;
	return x->origin + to_tsc(config, x->ticks);
}

/*
 * The ratio gives only the nominal length of a cycle. If the core runs undisturbed up to the next
 * MTC that has a cycle count, that count and that time give the real length, which may be 0.
 */
static void measure_rate(struct pt_clock *c, struct pt_stream ahead)
{
	struct crystal crystal = c->crystal;
	bool after_cyc = false;
	u64 cycles = 0;

	for (int i = 0; i < LOOK_AHEAD; i++) {
		if (!ahead.item_size)
			i += skim_cycles(&ahead, LOOK_AHEAD - i, &cycles, &after_cyc);

		struct packet packet = stream_next(&ahead);

		switch (packet.kind) {
		case PACKET_PAD:
			continue;
		case PACKET_CYC:
			cycles += packet.payload;
			break;
		case PACKET_MTC: {
			u64 then = crystal_step(&crystal, &c->config, packet.payload);

			if (!after_cyc)
				break;
			if (!cycles || then < c->now)
				return;

			double rate = (double)(then - c->now) / (double)cycles;

			if (!c->nominal_rate || rate <= c->nominal_rate * RATE_EXCESS)
				c->rate = rate;
			return;
		}
		case PACKET_CBR:
			if ((u8)packet.payload != c->ratio)
				return;
			break;
		case PACKET_TSC:
		case PACKET_TMA:
		case PACKET_PGD:
		case PACKET_STOP:
		case PACKET_EXSTOP:
		case PACKET_MWAIT:
		case PACKET_PWRE:
		case PACKET_PWRX:
		case PACKET_OVF:
		case PACKET_BAD:
		case PACKET_NONE:
			return;
		default:
			break;
		}
		after_cyc = packet.kind == PACKET_CYC;
	}
}

/*
 * Of a row of MTCs that begins at @tsc only the last matters, unless cycles have run ahead of the
 * crystal, or damage makes times so large that they wrap or outgrow a double.
 */
static bool last_mtc_suffices(const struct pt_clock *c, u64 tsc)
{
	return tsc >= c->now && (s64)tsc >= 0 &&
	       c->config.crystal_n >> CRYSTAL_RATIO_BITS < c->config.crystal_d;
}

void clock_mtc(struct pt_clock *c, u8 mtc, bool after_cyc, struct pt_stream *ahead, bool may_skim)
{
	if (!c->crystal.tied)
		return;

	u64 tsc = crystal_step(&c->crystal, &c->config, mtc);
	u64 periods = may_skim && last_mtc_suffices(c, tsc)
			      ? skim_mtcs(ahead, &c->crystal.last_mtc, after_cyc)
			      : 0;

	if (periods) {
		c->crystal.ticks += periods << c->config.mtc_period;
		tsc = c->crystal.origin + to_tsc(&c->config, c->crystal.ticks);
	}
	c->now = MAX(c->now, tsc);
	if (after_cyc) {
		restart_cycles(c);
		measure_rate(c, *ahead);
	}
}

void clock_cbr(struct pt_clock *c, u8 ratio)
{
	if (ratio == c->ratio)
		return;
	c->ratio = ratio;
	c->nominal_rate = ratio ? (double)c->config.base_ratio / ratio : 0;
	restart_cycles(c);
}

void clock_lose_track(struct pt_clock *c)
{
	c->crystal.tied = false;
	c->cycles_origin = 0;
}
