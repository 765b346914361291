/* PT's events, laid out as the raw data of the samples that perf makes of them. */
#pragma once

#include "intelpt/decoder.h"
#include "model/event.h"

struct __attribute__((packed)) pt_payload {
	/* Bit 0: the address is exact. For CBR: the ratio in byte 0, the base in byte 2. */
	u32 flags;
	u64 value; /* for CBR: kHz in the low half */
};

struct event_class *payload_class_new(struct node *node, enum pt_kind which);
