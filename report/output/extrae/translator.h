/* Draws our stream again on another timeline, in Extrae's terms. */
#pragma once

#include "report/output/extrae/tasks.h"

struct translator;

/* @timeline has the layout of @tasks, and is open. @model's own timeline is closed. */
struct translator *translator_new(struct timeline *timeline, const struct tasks *tasks,
				  const struct model *model);
/* Takes each whole record in turn. It suits replay_run(). */
int translator_take(void *translator, const struct record *record);
/* Draws what is left. Call it before the timeline is closed, and free it only after that. */
void translator_finish(struct translator *t);
void translator_free(struct translator *t);
