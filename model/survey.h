/*
 * A view draws a node in the light of the others: it numbers C-states alike on all of them, and
 * shows as unknown what only they have recorded. The survey holds all that it may know of them.
 */
#pragma once

#include "model/model.h"

/* Settles the coverage of the model's nodes, and surveys them. Call it once the program is known.
 */
void survey_nodes(struct model *model);

/* Adds the nodes of another survey, whose strings are of the same context. */
void survey_add(struct survey *into, const struct survey *from);
void survey_free(struct survey *survey);
