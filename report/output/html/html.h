/* One page that needs nothing else: the summary, plots, and a timeline. */
#pragma once

#include "report/output/formats.h"

struct output *html_open(const char *path, const struct output_context *context);
const char *html_advice(const struct output *output);
