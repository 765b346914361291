/* How far times on different nodes can be compared. */
#pragma once

#include "model/model.h"

/* States the error on stderr, once the nodes are aligned. @quiet leaves only the warnings. */
void sync_error_report(const struct model *model, bool quiet);
