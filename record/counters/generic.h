/* Counters for the events that the kernel's ABI numbers: hardware, cache, software and raw. */
#pragma once

#include "record/counters/counter.h"

/* Adds a part to @counter for each kind of core. Returns false if @name is no such event. */
bool generic_resolve(struct counter *counter, const char *name);
