/*
 * A program's marks, as a source. It yields the marks of the threads' buffers as bare words, for
 * model/resolve/ to interpret, and the jobs as finished events. Marks that were made by PTWRITE
 * come with the recording's PT instead.
 */
#pragma once

#include "decode/source.h"
#include "lib/mapping.h"

struct marks;

/* Adds a source to @sources, and closing it frees the result. @beside is the marks' recording. */
struct marks *marks_new(source_list *sources, const struct source *beside);

/* Takes the payload of a SIDE_MARKS record, which lies in @mapping. */
void marks_add_chunk(struct marks *marks, struct bytes payload, struct mapping *mapping);

/* After the last chunk: the reader for the recording's PTWRITEs, or NULL if none is a mark. */
struct mark_reader *marks_ptwrite_reader(struct marks *marks);
