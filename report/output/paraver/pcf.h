/* The .pcf and .row files, which say what Paraver calls states, types, values and rows. */
#pragma once

#include "model/model.h"

/* Each writes an atomic file, once the timeline is closed. Returns -1 after reporting an error. */
int pcf_write(const char *stem, const struct model *model);
int row_write(const char *stem, const struct layout *layout);
