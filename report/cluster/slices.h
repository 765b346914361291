/*
 * Merges the nodes' streams. The trace's time is cut into slices of about equally many records. In
 * each round, every process sends the others what its nodes have for their slices. Each then merges
 * its own slices, prints them, and writes them at their places in the Paraver files. The root gets
 * the merged records only if an analysis or another output reads them.
 *
 * Where the slices end depends on the records alone, so no byte depends on the team.
 */
#pragma once

#include "report/cluster/parts.h"

/*
 * On the root, once all parts have been renumbered. @own is the root's own stream. Returns -1 after
 * reporting an error.
 */
int slices_merge(struct crew *crew, const struct kept_stream *own, const output_list *outputs);
/* What the others do meanwhile, with the rest of the root's command. */
void slices_serve(struct crew *crew, struct wire *command);

/* A copy of the types that @outputs read together, as in struct output; or NULL. */
u8 *types_read_by(const output_list *outputs);
