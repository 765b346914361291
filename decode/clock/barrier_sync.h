/* Barriers at which a job's ranks met bound how far their nodes' calendars can be apart. */
#pragma once

#include "model/model.h"

/* Corrects the nodes that are aligned by their calendars, where the meetings prove those wrong. */
void barrier_sync_apply(struct model *model);
