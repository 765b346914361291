/* What the parts that read a log share. Each function that fails has reported why. */
#pragma once

#include "decode/gpu/log.h"
#include "lib/bytes.h"

struct json_object;

struct log_reader {
	struct gpu_log *log;
	struct bytes file, rest;
	const u8 *item; /* where what is being read begins */
	u32 default_threads; /* the oldest logs give one count for all kernels */
	u64 bad_blocks;
	bool has_times, cut;
};

/* Reports what is wrong with the present item, by its line. Returns -1. */
int log_fail(const struct log_reader *r, const char *format, ...) PRINTF(2, 3);

/* Walks the JSON text, and hands its pieces to the next two. */
int log_parse(struct log_reader *r);
/* A member of the outermost object, other than "times". */
int log_take_member(struct log_reader *r, const char *key, struct json_object *value);
/* An element of "times". */
int log_take_entry(struct log_reader *r, struct json_object *entry);
