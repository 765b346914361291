/* What the ids in one recording's marks stand for. */
#pragma once

#include "model/marks.h"

struct mark_ids {
	struct node *node; /* which owns the names */
	struct map names; /* by id */
	u64 undefined; /* how many ids were used without a definition */
};

/* The name with an id, to be defined by the caller. Its text is NULL until then. */
struct mark_name *mark_ids_entry(struct mark_ids *ids, u64 id);

/* What an id stands for. If its definition was lost, it gets a text that says so. */
struct mark_name *mark_ids_find(struct mark_ids *ids, u64 id);

void mark_ids_free(struct mark_ids *ids);
