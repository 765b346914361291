/* How many bytes each event takes in a recording, to tell the user what to leave out. */
#pragma once

#include "lib/formats/perfdata.h"
#include "lib/map.h"

#define EVENT_SIZES_MARKS "marks"

struct event_sizes {
	VEC(struct event_size *) entries;
	struct map by_id; /* the key 0 gives the first event, for samples without an id */
	struct map calls_by_pid; /* the bytes of the CALL_GROUPS */
	u32 id_at, pid_at; /* offsets in a sample, or 0 */
	u64 events, bytes; /* totals */
};

/* Learns the names and ids of a file's events. Call it before adding the file's records. */
void event_sizes_read_events(struct event_sizes *sizes, const struct perfdata *file);
/* Counts a record, and the @extra bytes of AUX data that follow it. */
void event_sizes_add_record(struct event_sizes *sizes, const u8 *record, u64 extra);
/* Counts @bytes under @name, which must outlive @sizes. */
void event_sizes_add(struct event_sizes *sizes, const char *name, u64 bytes);

/* Appends a line that names the event with the most bytes, and the option that leaves it out. */
void event_sizes_print_largest(const struct event_sizes *sizes, buffer *out);
void event_sizes_free(struct event_sizes *sizes);
