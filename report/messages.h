/* What pt-report tells the user about its inputs and its result. Errors return -1. */
#pragma once

#include "decode/source.h"
#include "report/options.h"
#include "report/output/output.h"

/* Fails if there is nothing to draw. */
int messages_on_inputs(const source_list *sources);
/* Totals what is missing from the timeline, and fails for it if @strict. */
int messages_on_loss(const struct model *model, const source_list *sources, bool strict);
/* Warns of views that were asked for and are empty, or of a trace that shows none of its events. */
void messages_on_views(const struct model *model, const struct report_options *options);
void messages_on_output(const struct output *output, const struct output_format *format,
			const struct model *model);
void messages_on_finding(const struct tables *tables);
