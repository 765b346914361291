/* One Intel PT packet, as the Intel SDM (vol. 3, "Intel Processor Trace") lays it out. */
#pragma once

#include "lib/bytes.h"

#define PACKET_MAX 16 /* bytes in the longest packet, which is PSB */
#define CYC_MAX_SIZE 10
#define PSB_BYTES "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82"

enum packet_kind {
	/* These packets may stand inside a block of PEBS items. */
	PACKET_PAD,
	PACKET_TSC,
	PACKET_TMA,
	PACKET_MTC,
	PACKET_CYC,
	PACKET_CBR,
	PACKET_FUP,
	PACKET_MNT,
	PACKET_EXSTOP,
	PACKET_PWRE,
	PACKET_PWRX,
	PACKET_BIP,
	/* These packets end such a block. */
	PACKET_BBP,
	PACKET_BEP,
	PACKET_TNT,
	PACKET_TIP,
	PACKET_PGE,
	PACKET_PGD,
	PACKET_MODE,
	PACKET_PIP,
	PACKET_VMCS,
	PACKET_STOP,
	PACKET_PTW,
	PACKET_MWAIT,
	PACKET_OVF,
	PACKET_PSB,
	PACKET_PSBEND,
	PACKET_CFE,
	PACKET_EVD,
	PACKET_BAD,
	PACKET_NONE, /* no more bytes */
};

enum ip_form {
	IP_NONE,
	IP_LOW16,
	IP_LOW32,
	IP_SIGNED48,
	IP_LOW48,
	IP_FULL = 6
};

struct packet {
	u64 payload;
	enum packet_kind kind : 8;
	u8 size;
	/* An address's enum ip_form; whether a FUP follows PTW or EXSTOP; TMA's fast counter. */
	u16 detail;
};

enum {
	OP_PAD = 0x00,
	OP_EXTENDED = 0x02,
	OP_MWAIT = 0xc2, /* after OP_EXTENDED */
	OP_PTW = 0x12, /* after OP_EXTENDED, with any of the next two bits */
	OP_PTW_LONG = 0x20,
	OP_HAS_IP = 0x80, /* also in EXSTOP */
	OP_TSC = 0x19,
	OP_MTC = 0x59,
	OP_MODE = 0x99,
	OP_CYC = 0x03, /* in the low two bits */
	OP_CYC_MORE = 0x04,
	OP_BIP = 0x04, /* in the low three bits, inside a block */
	OP_IP_MASK = 0x1f, /* the bits above give the form */
	OP_PGD = 0x01,
	OP_TIP = 0x0d,
	OP_PGE = 0x11,
	OP_FUP = 0x1d,
};

static inline u64 low_bytes(u64 value, unsigned count)
{
	return count >= sizeof(value) ? value : value & (BIT(count * 8) - 1);
}

/* A packet of @size bytes, all but the first @header of which are its payload. */
static inline struct packet packet_of(enum packet_kind kind, const u8 *p, u8 header, u8 size)
{
	return (struct packet){ .kind = kind,
				.size = size,
				.payload = low_bytes(load64(p + header), size - header) };
}

static inline struct packet packet_with_ip(enum packet_kind kind, const u8 *p)
{
	static const u8 sizes[8] = {
		[IP_NONE] = 1,	   [IP_LOW16] = 3, [IP_LOW32] = 5,
		[IP_SIGNED48] = 7, [IP_LOW48] = 7, [IP_FULL] = 9,
	};
	u8 form = *p >> 5;
	struct packet packet = packet_of(sizes[form] ? kind : PACKET_BAD, p, 1, sizes[form] ?: 1);

	packet.detail = form;
	return packet;
}

/* Parses a packet that begins with OP_EXTENDED. */
struct packet packet_parse_extended(const u8 *p);

static inline bool packet_is_cyc(const u8 *p)
{
	return (*p & 3) == OP_CYC;
}

/*
 * A CYC has five bits in its first byte and seven in each further byte. Bit 0 of a further byte
 * says that another follows. The CPU could not predict the size, so three bytes take no branch.
 */
static ALWAYS_INLINE struct packet packet_parse_cyc(const u8 *p)
{
	u32 bytes = load32(p);
	u32 second = !!(bytes & OP_CYC_MORE), third = second & bytes >> 8;
	struct packet packet = {
		.kind = PACKET_CYC,
		.size = 1 + second + third,
		.payload = (bytes >> 3 & 0x1f) | (-second & bytes >> 4 & 0x7f << 5) |
			   (-third & bytes >> 5 & 0x7f << 12),
	};

	if (likely(!(third & bytes >> 16)))
		return packet;
	for (unsigned shift = 19; packet.size < CYC_MAX_SIZE; shift += 7) {
		u8 byte = p[packet.size++];

		packet.payload |= (u64)(byte >> 1) << shift;
		if (!(byte & 1))
			return packet;
	}
	packet.kind = PACKET_BAD;
	return packet;
}

static inline bool packet_is_ptw(const u8 *p)
{
	return (load16(p) & ~((OP_PTW_LONG | OP_HAS_IP) << 8)) == (OP_PTW << 8 | OP_EXTENDED);
}

static inline struct packet packet_parse_ptw(const u8 *p)
{
	u64 is_long = !!(p[1] & OP_PTW_LONG);

	return (struct packet){ .kind = PACKET_PTW,
				.size = 6 + 4 * is_long,
				.payload = load64(p + 2) & (-is_long | UINT32_MAX),
				.detail = !!(p[1] & OP_HAS_IP) };
}

/*
 * Parses the packet at @p, where PACKET_MAX bytes can be read. @item_size is that of the block
 * that is open, or 0.
 */
static ALWAYS_INLINE struct packet packet_parse(const u8 *p, u8 item_size)
{
	u8 op = *p;

	if (op == OP_EXTENDED)
		return packet_parse_extended(p);
	if (!(op & 1)) {
		if (unlikely(item_size) && (op & 7) == OP_BIP)
			return packet_of(PACKET_BIP, p, 1, 1 + item_size);
		return (struct packet){ .kind = op == OP_PAD ? PACKET_PAD : PACKET_TNT, .size = 1 };
	}
	if (packet_is_cyc(p))
		return packet_parse_cyc(p);
	if (op == OP_MTC)
		return packet_of(PACKET_MTC, p, 1, 2);
	switch (op & OP_IP_MASK) {
	case OP_TIP:
		return packet_with_ip(PACKET_TIP, p);
	case OP_FUP:
		return packet_with_ip(PACKET_FUP, p);
	case OP_PGE:
		return packet_with_ip(PACKET_PGE, p);
	case OP_PGD:
		return packet_with_ip(PACKET_PGD, p);
	}
	if (op == OP_TSC)
		return packet_of(PACKET_TSC, p, 1, 8);
	/* MODE has two leaves, in the top three bits: Exec and TSX. */
	if (op == OP_MODE && p[1] >> 5 <= 1)
		return packet_of(PACKET_MODE, p, 1, 2);
	return packet_of(PACKET_BAD, p, 1, op == OP_MODE ? 2 : 1);
}

/* The size of the items of the block that is open after @packet. */
static inline u8 packet_item_size(struct packet packet, u8 before)
{
	if (unlikely(packet.kind == PACKET_BBP))
		return packet.payload & BIT(7) ? 4 : 8;
	return packet.kind < PACKET_BBP ? before : 0;
}

/* The address in a TIP, PGE, PGD or FUP, which leaves out what it shares with the @last one. */
static inline u64 packet_ip(struct packet packet, u64 last)
{
	if (packet.detail == IP_SIGNED48)
		return (u64)((s64)(packet.payload << 16) >> 16);
	return last - low_bytes(last, packet.size - 1) + packet.payload;
}
