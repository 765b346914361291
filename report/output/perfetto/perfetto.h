/* The Trace Event format, for Perfetto's viewer: NAME.json or NAME.json.gz. */
#pragma once

#include "report/output/formats.h"

struct output *perfetto_open(const char *path, const struct output_context *context);
const char *perfetto_advice(const struct output *output);
