/*
 * --anonymize: other people's names are removed from the model and its events before any view or
 * output sees them. A recording has no user ids, so that means everyone but the program, the
 * recorder and the kernel.
 */
#pragma once

#include "model/hook.h"

/* Renames hosts and threads. Call it once the program is chosen and the nodes are in order. */
void anonymous_start(struct model *model);
/* By name. A node that is converted apart gets those of the whole cluster before it starts. */
struct map *anonymous_pseudonyms(struct model *model);
/* Replaces the step's event by a copy without such names. The copy lasts until the next call. */
void anonymous_hide_names(struct step *step);
void anonymous_free(struct model *model);
