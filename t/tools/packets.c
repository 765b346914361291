/* Reads raw PT with intelpt/ and with libipt. Counts each kind of packet, or tells a difference. */
#include <fcntl.h>
#include <stdio.h>

#include "intelpt/stream.h"
#include "lib/context.h"
#include "lib/mapping.h"

#include <intel-pt.h>

/* What libipt has of PWRE and PWRX. It takes another bit for "by hardware", and has no deadline. */
#define PWRE_SHARED 0xff00
#define PWRX_SHARED 0x0dff

static const struct {
	enum packet_kind kind;
	const char *name;
} kinds[] = {
	[ppt_invalid] = { PACKET_BAD, "bad" },	    [ppt_unknown] = { PACKET_BAD, "unknown" },
	[ppt_pad] = { PACKET_PAD, "pad" },	    [ppt_psb] = { PACKET_PSB, "psb" },
	[ppt_psbend] = { PACKET_PSBEND, "psbend" }, [ppt_fup] = { PACKET_FUP, "fup" },
	[ppt_tip] = { PACKET_TIP, "tip" },	    [ppt_tip_pge] = { PACKET_PGE, "pge" },
	[ppt_tip_pgd] = { PACKET_PGD, "pgd" },	    [ppt_tnt_8] = { PACKET_TNT, "tnt" },
	[ppt_tnt_64] = { PACKET_TNT, "long_tnt" },  [ppt_mode] = { PACKET_MODE, "mode" },
	[ppt_pip] = { PACKET_PIP, "pip" },	    [ppt_vmcs] = { PACKET_VMCS, "vmcs" },
	[ppt_cbr] = { PACKET_CBR, "cbr" },	    [ppt_tsc] = { PACKET_TSC, "tsc" },
	[ppt_tma] = { PACKET_TMA, "tma" },	    [ppt_mtc] = { PACKET_MTC, "mtc" },
	[ppt_cyc] = { PACKET_CYC, "cyc" },	    [ppt_stop] = { PACKET_STOP, "stop" },
	[ppt_ovf] = { PACKET_OVF, "ovf" },	    [ppt_mnt] = { PACKET_MNT, "mnt" },
	[ppt_exstop] = { PACKET_EXSTOP, "exstop" }, [ppt_mwait] = { PACKET_MWAIT, "mwait" },
	[ppt_pwre] = { PACKET_PWRE, "pwre" },	    [ppt_pwrx] = { PACKET_PWRX, "pwrx" },
	[ppt_ptw] = { PACKET_PTW, "ptw" },
};

static u64 pwrx_bits(const struct pt_packet_pwrx *pwrx)
{
	return pwrx->deepest | pwrx->last << 4 | pwrx->interrupt << 8 | pwrx->store << 10 |
	       pwrx->autonomous << 11;
}

static bool same_payload(struct packet ours, const struct pt_packet *theirs)
{
	const typeof(theirs->payload) *p = &theirs->payload;

	switch (ours.kind) {
	case PACKET_FUP:
	case PACKET_TIP:
	case PACKET_PGE:
	case PACKET_PGD:
		return ours.payload == p->ip.ip && ours.detail == p->ip.ipc;
	case PACKET_CBR:
		return (u8)ours.payload == p->cbr.ratio;
	case PACKET_TSC:
		return ours.payload == p->tsc.tsc;
	case PACKET_TMA:
		return ours.payload == p->tma.ctc && ours.detail == p->tma.fc;
	case PACKET_MTC:
		return ours.payload == p->mtc.ctc;
	case PACKET_CYC:
		return ours.payload == p->cyc.value;
	case PACKET_EXSTOP:
		return ours.detail == p->exstop.ip;
	case PACKET_MWAIT:
		return ours.payload == ((u64)p->mwait.ext << 32 | p->mwait.hints);
	case PACKET_PWRE:
		return (ours.payload & PWRE_SHARED) >> 8 ==
		       (u8)(p->pwre.state << 4 | p->pwre.sub_state);
	case PACKET_PWRX:
		return (ours.payload & PWRX_SHARED) == pwrx_bits(&p->pwrx);
	case PACKET_PTW:
		return ours.payload == p->ptw.payload && ours.detail == p->ptw.ip;
	default:
		return true; /* the decoder only skips these */
	}
}

static bool same(struct packet ours, const struct pt_packet *theirs)
{
	return ours.kind == kinds[theirs->type].kind &&
	       (ours.kind == PACKET_BAD ||
		(ours.size == theirs->size && same_payload(ours, theirs)));
}

/* After a bad packet both go on from the next PSB. */
static bool compare(struct pt_packet_decoder *decoder, const struct pt_span *span, u64 *counts)
{
	struct pt_packet theirs = { .type = ppt_invalid };
	struct pt_stream stream;

	stream_init(&stream, span, 1);
	for (;;) {
		if (theirs.type == ppt_invalid &&
		    (!stream_find_psb(&stream) || pt_pkt_sync_set(decoder, stream.at - span->data)))
			return true;

		size_t offset = stream.at - span->data;
		struct packet ours = stream_next(&stream);
		int status = pt_pkt_next(decoder, &theirs, sizeof(theirs));

		if (status == -pte_eos && ours.kind == PACKET_NONE)
			return true;
		if (status < 0)
			theirs.type = ppt_invalid;
		if (!same(ours, &theirs)) {
			printf("at %zu: libipt has %s of %u bytes, intelpt kind %u of %u with %#llx\n",
			       offset, kinds[theirs.type].name, theirs.size, ours.kind, ours.size,
			       ours.payload);
			return false;
		}
		counts[theirs.type]++;
	}
}

int main(int argc, char **argv)
{
	struct context context;

	context_init(&context, "packets", stderr);
	context_enter(&context);

	struct mapping file;
	u64 counts[COUNT(kinds)] = { 0 };

	if (argc != 2 || mapping_open(&file, open(argv[1], O_RDONLY), argv[1]))
		return 2;

	struct pt_span span = { .data = file.bytes.at, .size = file.bytes.size };
	struct pt_config config = { sizeof(config), (u8 *)span.data, (u8 *)span.data + span.size };
	struct pt_packet_decoder *decoder = pt_pkt_alloc_decoder(&config);
	bool agreed = decoder && compare(decoder, &span, counts);

	for (size_t i = 0; agreed && i < COUNT(kinds); i++)
		if (counts[i])
			printf("%s %llu\n", kinds[i].name, counts[i]);
	pt_pkt_free_decoder(decoder);
	mapping_close(&file);
	context_free(&context);
	return !agreed;
}
