/*
 * All ranks are in a barrier at some instant, which bounds how far apart their nodes' clocks are.
 */
#pragma once

#include "model/model.h"

/*
 * Corrects the nodes that are aligned by CLOCK_REALTIME, where MPI's barriers show it to be wrong.
 */
void barrier_sync_apply(struct model *model);
