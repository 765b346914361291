/*
 * PT's payloads as perf has decoded them, to be drawn in place of our own decoder's. perf keeps
 * time order only within a CPU or a thread, so they go through a sorter.
 */
#pragma once

#include "decode/cursor.h"
#include "decode/perf/pt/aux.h"
#include "decode/perf/pt/wire.h"

/* Returns NULL if there is no trace. After `perf inject`, the payloads are ordinary samples. */
struct decoded *decoded_new(const struct aux *aux);
/* Takes NULL too. */
void decoded_free(struct decoded *d);

/* Keeps a payload that perf has sent. A known fault of perf's is corrected in @record first. */
void decoded_add(struct decoded *d, struct wire_record *record);
/* Call after the last payload. Returns -1 after reporting an error. */
int decoded_finish(struct decoded *d);

/* Adds the cursor of the payloads. With @find_threads, perf's ids for them are not trusted. */
void decoded_start(struct decoded *d, bool find_threads, heap *cursors);

/* Whether an event of our own decoder gives way to perf's. Gaps and restated ratios do not. */
bool decoded_replaces(struct decoded *d, const struct pt_event *own);
/* After the last event, warns if perf's payloads are not the same as those that gave way. */
void decoded_compare(const struct decoded *d);
