/* Works out which node each rank ran on, since a Nanos6 trace names no host. */
#pragma once

#include "decode/nanos6/rank.h"

/* Describes each rank, and gives it a node and an anchor. Returns -1 after reporting an error. */
int nanos6_place(const struct opening *opening, rank_list *ranks);

/* After the rank's first pass, fails if it has no moment in common with its node's recordings. */
int nanos6_check_overlap(const struct opening *opening, const struct rank *rank);
