/* How far times on different nodes can be compared. */
#pragma once

#include "model/model.h"

/* Says so on stderr, once the nodes are aligned. @quiet leaves only the warnings. */
void trust_state(const struct model *model, bool quiet);
