/*
 * A recording that follows processes has no events while they sleep. If it was stopped meanwhile,
 * its last event would hide for how long they had slept, and so a hang.
 */
#pragma once

#include "decode/source.h"

/* Adds a source whose one event, at @raw_time by CLOCK_MONOTONIC_RAW, makes the trace last until
 * then. */
void end_open(source_list *sources, const struct source *beside, u64 raw_time);
