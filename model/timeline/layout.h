/* The rows of a timeline, grouped as Paraver groups them: application, task, row. */
#pragma once

#include "lib/mem.h"

#define PARAVER_ROWS 65535 /* at most */
#define APPLICATIONS_LIMIT 9 /* an unfinished arrow's line has one digit for it */

enum {
	APPLICATION_CPUS = 1,
	APPLICATION_THREADS
};

struct row {
	const char *name, *task_name;
	u32 cpu; /* counted from 1 across all nodes; 0 unless the row is a CPU */
	u32 application, task, thread; /* each counted from 1 within the one before */
};

struct layout_task {
	const char *name;
	u32 application, node, rows;
};

struct layout_group {
	const char *name;
	u32 members; /* a node's CPUs, an application's tasks */
	u32 rows; /* an application's */
};

struct layout {
	VEC(struct layout_group) nodes, applications;
	VEC(struct layout_task) tasks;
	VEC(struct row) rows; /* row number n is at index n - 1 */
};

/* A task joins the latest application, and a row joins the latest task. Nodes count from 1. */
void layout_add_application(struct layout *layout, const char *name);
void layout_add_task(struct layout *layout, const char *name, u32 node);
/* Returns the row's number. */
u32 layout_add_row(struct layout *layout, const char *name, u32 cpu);
/* How many rows are CPUs. They come first. */
size_t layout_cpus(const struct layout *layout);
/* How many rows some applications have. @applications has a bit for each one's number. */
size_t layout_rows(const struct layout *layout, unsigned applications);
/* A row's name, interned. That of a CPU is without its socket, core and NUMA node. */
const char *layout_short_name(const struct row *row);
void layout_free(struct layout *layout);
