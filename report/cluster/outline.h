/*
 * The root's model has an outline of each node: what the rows, the clocks, the analyses and the
 * outputs need of it, but nothing that only hooks do. These functions carry it, in both directions.
 */
#pragma once

#include "lib/wire.h"
#include "model/model.h"

/* Up, after the first pass. @in_detail adds the fields of classes and the names of processes. */
void carry_node(struct wire *w, struct node *node, bool in_detail);
/* Up, after the second pass: what that has found. The root adds it to what it has. */
void carry_outcome(struct wire *w, struct node *node);

typedef VEC(struct extra_row *) extra_list;

/* Up: the extra rows that the node has beyond those in @known, to which both ends add them. */
void carry_extras(struct wire *w, struct node *node, extra_list *known);
/* Down: the row of each of its lanes. Both ends add all the node's rows to @rows. */
void carry_rows(struct wire *w, struct node *node, extra_list *extras, row_list *rows);

/* Either way. The reader's is all zeros before. */
void carry_survey(struct wire *w, struct survey *survey);
void carry_curve(struct wire *w, struct curve *curve);
/* It goes without its nodes and tasks, and without the names of threads. */
void carry_layout(struct wire *w, struct layout *layout);
