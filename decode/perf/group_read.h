/* A sample that has read a whole group of counters stands for a sample of each member. */
#pragma once

#include "decode/perf/parse.h"

/* In the first pass, notes that the members of the group have samples. */
void group_read_note(struct parser *p, const struct parsed *group);

/*
 * Takes the next member off the counters of @group, and makes its sample in @member. The sample is
 * silent if the member has counted nothing since its last. Returns false if no member is left.
 * Call it for every group read in time order, since it keeps each counter's last value.
 */
bool group_read_next(const struct parser *p, struct parsed *group, struct parsed *member);
