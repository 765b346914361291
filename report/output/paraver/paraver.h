/* A Paraver trace: NAME.prv or NAME.prv.gz, NAME.pcf, NAME.row, and views in NAME.cfg/. */
#pragma once

#include "model/model.h"
#include "report/output/formats.h"

struct output *prv_open(const char *path, const struct output_context *context);
const char *prv_advice(const struct output *output);

/* What any output calls a state, and a value. A number that is no state gets "". */
const char *state_label(enum state state);
const char *label_text(const struct label *label, const struct model *model);

/* The other files, as drafts, once the timeline is closed. */
int pcf_write(const char *stem, const struct model *model);
int row_write(const char *stem, const struct layout *layout);
int cfg_write(const char *stem, const struct timeline *timeline);
/* Once they are published, removes the views of an earlier trace that this one lacks. */
void cfg_remove_stale(const char *stem, const struct timeline *timeline);
