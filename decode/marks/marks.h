/* A program's marks: from the side data, or from PTWRITEs. */
#pragma once

#include "decode/source.h"
#include "lib/mapping.h"

struct marks;

/* @beside is the recording whose side data has them. */
struct marks *marks_new(const struct source *beside);

/* Takes the payload of a SIDE_MARKS record, which lies in @mapping. */
void marks_add_chunk(struct marks *marks, struct bytes payload, struct mapping *mapping);

/* Call after the last. Yields the source of all but those in PT; closing it frees @marks. */
struct source *marks_source(struct marks *marks);

/* Whether any may be in PT. */
bool marks_in_pt(const struct marks *marks);

/*
 * Offers a PTWRITE. Returns false if it is the program's own. If it is a word of a mark, any events
 * that come of it are to be taken from marks_next_from_pt(), which yields NULL after the last.
 */
bool marks_take_ptwrite(struct marks *marks, const struct event *event, u64 word);
const struct event *marks_next_from_pt(struct marks *marks);
