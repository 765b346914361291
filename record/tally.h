/* What takes the room in a recording. */
#pragma once

#include "lib/map.h"
#include "lib/formats/perfdata.h"

struct tally {
	VEC(struct tally_entry *) entries;
	struct map by_id;
	u32 id_at; /* in a sample, or 0 */
	u64 events, bytes;
};

/* Call for each file, before its records. */
void tally_learn_events(struct tally *tally, const struct perfdata *file);
void tally_record(struct tally *tally, const u8 *record, u64 extra);
void tally_add(struct tally *tally, const char *name, u64 bytes);

/* Appends a line that names the largest, with the option that leaves it out. */
void tally_tell_noisiest(const struct tally *tally, buffer *out);
void tally_free(struct tally *tally);

#define TALLY_MARKS "marks"
