/* PT's events, laid out as the raw data of the samples that perf makes of them. */
#pragma once

#include "intelpt/decoder.h"
#include "model/event.h"

#define PT_EXACT_IP 1 /* in the flags: the event's address is exact */

struct __attribute__((packed)) pt_payload {
	/* For CBR, the flags hold the ratio in byte 0 and the base ratio in byte 2. */
	u32 flags;
	u64 value; /* for CBR: kHz in the low half */
};

/* Adds to @node the class of one kind of payload. */
struct event_class *payload_class_new(struct node *node, enum pt_kind which);
