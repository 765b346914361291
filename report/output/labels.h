/* What every output calls a state, an arrow, and a value of a track. */
#pragma once

#include "model/model.h"

/* Returns "" for a number that is no state. */
const char *state_label(enum state state);
const char *arrow_label(enum arrow_tag tag);
/* The label's text, with the program's name in place of THE_PROGRAM. */
const char *label_text(const struct label *label, const struct model *model);
