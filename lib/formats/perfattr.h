/* What a recording says of its events: the layout of their records, and their names and ids. */
#pragma once

#include "lib/formats/perfdata.h"

/* The offsets of a record's fixed fields, each 0 if the field is absent. */
struct places {
	u8 id, ip, tid, time, cpu, period;
	u8 size; /* where the fixed fields end */
};

/* The offsets from the start of a sample whose event has this @sample_type. */
struct places sample_places(u64 sample_type);
/* The offsets back from the end of any other record, for an event that sets sample_id_all. */
struct places trailer_places(u64 sample_type);

/* An event as a file's header lists it. perf writes that list before it records. */
struct header_event {
	struct bytes attr, ids; /* the ids are overrun if they lie outside the file */
};

/* Takes the next event from @list, which begins as the file's attrs. Returns false at the end. */
bool header_event_next(const struct perfdata *file, struct bytes *list, struct header_event *event);

/* Takes a string that is stored with its length, as in feature sections, and interns it. */
const char *take_feature_string(struct bytes *b);

/* A position in the EVENT_DESC feature, which lists the events. */
struct event_desc_reader {
	struct bytes rest;
	u32 left, attr_size;
};

struct event_desc {
	struct perf_event_attr attr;
	const char *name; /* interned */
	struct bytes ids; /* a u64 for each descriptor that perf opened */
};

struct event_desc_reader event_desc_begin(struct bytes feature);
/* Returns false after the last event. Where the feature is cut short, the fields are empty. */
bool event_desc_next(struct event_desc_reader *reader, struct event_desc *event);
