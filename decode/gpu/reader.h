/* The state of reading one log, and errors that name the place in it. */
#pragma once

#include "decode/gpu/log.h"
#include "lib/bytes.h"

struct log_reader {
	struct gpu_log *log;
	struct bytes file, rest;
	const u8 *item; /* where what is being read begins */
	u32 default_threads; /* the oldest logs give one count for all kernels */
	u64 bad_blocks;
	bool has_times; /* its member "times" has been seen */
	bool cut; /* the text ends early */
};

/* Reports what is wrong with the present item, by its line. Returns -1. */
int log_fail(const struct log_reader *r, const char *format, ...) PRINTF(2, 3);
