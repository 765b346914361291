/*
 * Converts the nodes of a cluster side by side, and merges their records by time. The caller's pass
 * never reads an event: its model and its sources are outlines of the parts'. docs/architecture.md
 * has the whole course. Each function that can fail reports why and returns -1.
 */
#pragma once

#include "report/cluster/team.h"
#include "report/pass/pass.h"

/*
 * Gives the model its nodes. Returns NULL, and leaves the model alone, unless the inputs are of
 * several nodes that can each be read alone. @jobs is the number of threads in each process. The
 * root is busy if it will read the merged records.
 */
struct cluster *cluster_new(struct pass *whole, const struct team *team, unsigned jobs,
			    bool root_is_busy);

/* In place of pass_open(). */
int cluster_open(struct cluster *cluster);
/* Before pass_open_views(). */
int cluster_open_views(struct cluster *cluster);
/* In place of the second pass, from pass_open_timeline() to timeline_close(). */
int cluster_convert(struct cluster *cluster);

/* Takes NULL too. The sources' steps of MPI go with it. */
void cluster_free(struct cluster *cluster);

/* On all processes but the root: does its share of any number of conversions, until dismissed. */
void cluster_serve(const struct team *team);
void cluster_dismiss(const struct team *team);
