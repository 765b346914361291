/* Whether a recording holds what a view or an analysis needs. Valid once the first pass is over. */
#pragma once

#include "lib/formats/needs.h"
#include "model/model.h"

/* For the two needs about switches, valid only once the nodes have been surveyed. */
bool node_meets(const struct node *node, enum need need);
size_t nodes_meeting(const struct model *model, enum need need);

/* Whether the node makes a view with this need worth opening. */
bool node_may_meet(const struct node *node, enum need need);
bool node_meets_any(const struct node *node, need_set any_of);
/* Whether events for one of these needs were not only asked for, but occur. */
bool node_has_events_for(const struct node *node, need_set any_of);
