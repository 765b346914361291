/* perf's names for the events that the kernel's ABI numbers: hardware, software, cache and raw. */
#pragma once

#include <linux/perf_event.h>

#include "lib/mem.h"

/* The usual name of a hardware or software event. NULL for any other event. */
const char *generic_event_name(u32 type, u32 config);

/* Finds the event that @name spells, in any case. Returns false if no such event can be counted. */
bool generic_event_parse(const char *name, u32 *type, u64 *config);
/* Parses a raw event's name, such as r01c2. Returns false for any other name. */
bool raw_event_parse(const char *name, u64 *config);

/* Adds the common names that generic_event_parse() accepts. */
void generic_event_list(strings *names);
