/* The .pcf and .row files, which say what Paraver calls states, types, values and rows. */
#pragma once

#include "model/model.h"

/* Each writes an atomic file, once the timeline is closed. Returns -1 after reporting an error. */
int pcf_write(const char *stem, const struct model *model);
/* The same for another timeline than the model's, with the lines for its @states. */
int pcf_write_with(const char *stem, const char *states, const struct timeline *timeline,
		   const struct model *model);
/* The @count CPUs have the names of @cpu_rows. */
int row_write(const char *stem, const struct layout *layout, const struct row *cpu_rows,
	      size_t count);
