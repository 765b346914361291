/* What a format of output offers, and what it is given. */
#pragma once

#include "model/model.h"
#include "report/analysis/table.h"

#define PREPASS_SLOWEST 20
#define PREPASS_FOCUS (PREPASS_SLOWEST + 5)

/* What an earlier run over the same inputs has found. */
struct prepass {
	u64 duration;
	struct trail *trail; /* the critical path, if --critical-path asks for it */
	/* The slowest instances, and after the first PREPASS_SLOWEST of them the findings'
	 * examples. */
	VEC(struct interval) focus;
};

struct output_context {
	const struct model *model;
	const struct prepass *prepass; /* only for a format that looks ahead */
	const struct tables *tables; /* filled before it finishes, if anything is analysed */
	const char *command; /* that converts the same again, without --time and -o */
};

struct output_format {
	const char *suffix;
	bool may_be_gzip; /* so that the suffix may have .gz after it */
	/* Starts an atomic file. Returns NULL after reporting an error. */
	struct output *(*open)(const char *path, const struct output_context *context);
	/* A sentence on how to look at the result, interned. */
	const char *(*advice)(const struct output *output);
	bool has_paraver_rows; /* it holds no more of the timeline's rows than Paraver does */
	bool looks_ahead; /* it needs a prepass */
	bool takes_annotations, takes_schedule, takes_envelopes; /* as in struct timeline */
	bool takes_call_tree;
	bool takes_listings; /* and all of the summary's tables */
	bool takes_counted; /* the time and the threads that the efficiency is about */
};
