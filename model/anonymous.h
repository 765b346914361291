/*
 * --anonymize: the model and its events lose other people's names before any view or output sees
 * them. A recording has no user ids, so that is everyone but the program, the recorder and the
 * kernel.
 */
#pragma once

#include "model/hook.h"

/* Renames hosts and threads. The program is chosen, and the nodes are in order. */
void anonymous_start(struct model *model);
/* Gives the step an event without such names, which lasts until the next call. */
void anonymous_censor(struct step *step);
void anonymous_free(struct model *model);
