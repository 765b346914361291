/* Extrae's layout: one application, a task for each rank, and a CPU for each thread. */
#pragma once

#include "report/output/output.h"

struct tasks {
	struct layout *layout;
	u32 *rows; /* by our own row: Extrae's, or 0 */
	VEC(struct row) cpus;
	struct map communicators; /* Extrae's numbers for them, by id */
	buffer header; /* as struct prv_header's communicators */
};

/* Lays out the threads that the efficiency is about. */
void tasks_lay_out(struct tasks *t, struct layout *layout, const struct model *model,
		   const struct tables *tables);
void tasks_free(struct tasks *t);
