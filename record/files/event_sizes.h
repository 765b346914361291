/* What takes the room in a recording. */
#pragma once

#include "lib/map.h"
#include "lib/formats/perfdata.h"

struct event_sizes {
	VEC(struct event_size *) entries;
	struct map by_id;
	u32 id_at; /* in a sample, or 0 */
	u64 events, bytes;
};

/* Call for each file, before its records. */
void event_sizes_read_events(struct event_sizes *sizes, const struct perfdata *file);
void event_sizes_add_record(struct event_sizes *sizes, const u8 *record, u64 extra);
void event_sizes_add(struct event_sizes *sizes, const char *name, u64 bytes);

/* Appends a line that names the largest, with the option that leaves it out. */
void event_sizes_print_largest(const struct event_sizes *sizes, buffer *out);
void event_sizes_free(struct event_sizes *sizes);

#define EVENT_SIZES_MARKS "marks"
