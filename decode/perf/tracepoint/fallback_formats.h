/*
 * Tracepoint formats from elsewhere, for a recording that has lost its own: from what --formats
 * names, or from this host if it runs the kernel that was recorded.
 */
#pragma once

#include "decode/perf/tracepoint/formats.h"
#include "lib/formats/perfdata.h"

struct fallback_formats {
	const char *from; /* what --formats names, or NULL */
	struct perfdata file; /* if that is a recording */
	struct build_id kernel; /* of that recording */
	struct build_id own_kernel; /* of the recording that needs the formats */
	strings texts; /* the formats that were read from a tracefs */
	bool added;
};

/* @from may be NULL. Returns -1 after reporting an error. Free @fallback either way. */
int fallback_formats_open(struct fallback_formats *fallback, const char *from);

/* Takes an MMAP2 record of the input, which may give its kernel's build id. */
void fallback_formats_note_map(struct fallback_formats *fallback, const u8 *record);

/* Adds what @formats lacks. Only the first call does anything. @input is named in messages. */
void fallback_formats_add(struct fallback_formats *fallback, struct formats *formats,
			  const char *input);

/* Call once the formats that were added are no longer used. */
void fallback_formats_free(struct fallback_formats *fallback);
