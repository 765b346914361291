/* Tracepoint formats, which libtraceevent turns into fields and text. */
#pragma once

#include "model/event.h"

struct formats *formats_new(void);
void formats_free(struct formats *f);

/* Adds perf's tracing data, or what can be read of it. Returns false if that is not all. */
bool formats_add_tracing_data(struct formats *f, struct bytes data);
/* Adds the text of one format file. The bytes must outlive @f. */
void formats_add(struct formats *f, const char *system, struct bytes text);

/* "system:event", or NULL if there is no format for the tracepoint @id. */
const char *formats_name(const struct formats *f, u64 id);
/* Gives a class the fields and the text of a tracepoint. Returns false if its format is damaged. */
bool formats_apply(struct formats *f, u64 id, struct event_class *class);
