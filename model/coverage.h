/* Whether a recording holds what a view or an analysis needs. Valid once the first pass is over. */
#pragma once

#include "lib/formats/needs.h"
#include "model/model.h"

/* For the two needs about switches, valid only once sched_start() has run. */
bool node_meets(const struct node *node, enum need need);
size_t nodes_meeting(const struct model *model, enum need need);

/* Whether a view that takes any one of these needs is worth opening. */
bool model_opens_for(const struct model *model, need_set any_of);
bool node_meets_any(const struct node *node, need_set any_of);
/* Whether events for one of these needs were not only asked for, but occur. */
bool node_has_events_for(const struct node *node, need_set any_of);
