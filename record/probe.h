/* --probe: what this host offers, group by group and view by view. */
#pragma once

#include "record/counters/polling.h"

void probe_print(const struct plan *plan, const struct polling *polling);
