/* Tracepoint formats, which libtraceevent turns into fields and text. */
#pragma once

#include "decode/source.h"

/* @checked must last until the last call of formats_apply(). */
struct formats *formats_new(struct checked_formats *checked);
void formats_free(struct formats *f);

/* Adds perf's tracing data, or what can be read of it. Returns false if that is not all. */
bool formats_add_tracing_data(struct formats *f, struct bytes data);
/* Adds the text of one format file. The bytes must outlive @f. */
void formats_add(struct formats *f, const char *system, struct bytes text);

/* Returns "system:event", or NULL if there is no format for the tracepoint @id. */
const char *formats_name(const struct formats *f, u64 id);
/* Gives a class the fields and the text of a tracepoint. Returns false if its format is damaged. */
bool formats_apply(struct formats *f, u64 id, struct event_class *class);
