#include "intelpt/skim.h"

/* Sets bit 0 of each byte that is neither PAD nor a short TNT. Only the lowest is reliable. */
static inline u64 stoppers(u64 bytes)
{
	u64 other = bytes ^ (EACH_BYTE * OP_EXTENDED);

	return (bytes | ((other - EACH_BYTE) & ~other) >> 7) & EACH_BYTE;
}

void skim_branches(struct pt_stream *s, u64 *last, u64 *ip)
{
	/* A TIP's size by its form; 0 for the rare forms. */
	const u64 sizes = 3 << IP_LOW16 * 8 | 5 << IP_LOW32 * 8 | 7ULL << IP_SIGNED48 * 8 |
			  7ULL << IP_LOW48 * 8;
	const u8 *p = s->at;
	u64 address = *last;
	bool has_tip = false;

	while (s->end - p >= SKIM_MARGIN) {
		u64 bytes = load64(p), stop = stoppers(bytes);

		if (!stop) {
			p += sizeof(bytes);
			continue;
		}

		unsigned bits = __builtin_ctzll(stop), op = (u8)(bytes >> bits);
		unsigned size = (u8)(sizes >> (op >> 5) * 8);

		p += bits / 8;
		if ((op & OP_IP_MASK) != OP_TIP || !size)
			break;

		u64 given = load64(p + 1), mask = BIT(size * 8 - 8) - 1;
		u64 rest = op >> 5 == IP_SIGNED48 ? (u64)((s64)(given << 16) >> 16) : address;

		address = (rest & ~mask) | (given & mask);
		has_tip = true;
		p += size;
	}
	s->at = p;
	if (has_tip)
		*last = *ip = address;
}

/* Where the MTC after the CYC at @p would be, or @p if there is no CYC of a likely size. */
static inline const u8 *past_cyc(const u8 *p)
{
	if (!packet_is_cyc(p))
		return p;
	if (!(*p & OP_CYC_MORE))
		return p + 1;
	if (!(p[1] & 1))
		return p + 2;
	return p[2] & 1 ? p : p + 3;
}

u64 skim_mtcs(struct pt_stream *s, u8 *mtc, bool with_cyc)
{
	const u8 *p = s->at;
	u8 last = *mtc;
	u64 periods = 0;

	while (s->end - p >= SKIM_MARGIN) {
		const u8 *next = with_cyc ? past_cyc(p) : p;

		if (*next == OP_MTC && (next != p) == with_cyc) {
			periods += (u8)(next[1] - last - 1) + 1;
			last = next[1];
			s->at = p = next + 2;
		} else if (*p == OP_PAD) {
			p++;
		} else {
			break;
		}
	}
	*mtc = last;
	return periods;
}
