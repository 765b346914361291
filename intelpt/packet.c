#include "intelpt/packet.h"

#define MNT_THIRD_BYTE 0x88

/* What follows OP_EXTENDED. */
static const struct {
	u8 kind, size;
} extended[256] = {
	[0x03] = { PACKET_CBR, 4 },
	[0x12] = { PACKET_PTW, 6 },
	[0x12 | OP_HAS_IP] = { PACKET_PTW, 6 },
	[0x13] = { PACKET_CFE, 4 },
	[0x22] = { PACKET_PWRE, 4 },
	[0x23] = { PACKET_PSBEND, 2 },
	[0x32] = { PACKET_PTW, 10 },
	[0x32 | OP_HAS_IP] = { PACKET_PTW, 10 },
	[0x33] = { PACKET_BEP, 2 },
	[0x33 | OP_HAS_IP] = { PACKET_BEP, 2 },
	[0x43] = { PACKET_PIP, 8 },
	[0x53] = { PACKET_EVD, 11 },
	[0x62] = { PACKET_EXSTOP, 2 },
	[0x62 | OP_HAS_IP] = { PACKET_EXSTOP, 2 },
	[0x63] = { PACKET_BBP, 3 },
	[0x73] = { PACKET_TMA, 7 },
	[0x82] = { PACKET_PSB, 16 },
	[0x83] = { PACKET_STOP, 2 },
	[0xa2] = { PACKET_PWRX, 7 },
	[0xa3] = { PACKET_TNT, 8 },
	[OP_MWAIT] = { PACKET_MWAIT, 10 },
	[0xc3] = { PACKET_MNT, 11 },
	[0xc8] = { PACKET_VMCS, 7 },
	[0xf3] = { PACKET_OVF, 2 },
};

struct packet packet_parse_extended(const u8 *p)
{
	if (!extended[p[1]].size)
		return packet_of(PACKET_BAD, p, 2, 2);

	struct packet packet = packet_of(extended[p[1]].kind, p, 2, extended[p[1]].size);

	packet.detail = !!(p[1] & OP_HAS_IP);
	if (packet.kind == PACKET_TMA) {
		packet.payload = load16(p + 2);
		packet.detail = load16(p + 5) & (BIT(9) - 1);
	} else if ((packet.kind == PACKET_PSB && memcmp(p, PSB_BYTES, PACKET_MAX) != 0) ||
		   (packet.kind == PACKET_MNT && p[2] != MNT_THIRD_BYTE)) {
		packet.kind = PACKET_BAD;
	}
	return packet;
}
