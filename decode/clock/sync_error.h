/* How far times on different nodes can be compared. */
#pragma once

#include "model/model.h"

/* States the error on stderr, once the nodes are aligned. */
void sync_error_report(const struct model *model);
