/* Moves the nodes' clocks just so far that no message of MPI arrives before it has left. */
#pragma once

#include "decode/source.h"

/* Corrects the nodes' alignments, which must be made already. It reads the sources' steps. */
void message_sync_apply(struct model *model, const source_list *sources);
