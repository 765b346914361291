/*
 * The container that perf writes, in its file, pipe and directory layouts, compressed or not.
 * It yields sections and records, and leaves their meaning to the caller.
 */
#pragma once

#include "lib/formats/segment.h"
#include "lib/formats/unpacker.h"

enum perf_feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUDESC = 8,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_CPU_TOPOLOGY = 13,
	FEATURE_NUMA_TOPOLOGY = 14,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_CLOCK_DATA = 29,
	FEATURES_KNOWN = 32,
};

struct perfdata {
	const char *name;
	VEC(struct segment *) segments;
	struct bytes file; /* all of the main file */
	bool is_pipe; /* attributes and features come as records */
	bool unfinished; /* perf never wrote the data's size, nor any feature */
	u64 missing; /* bytes of records that the header promises and the file lacks */
	unsigned missing_parts; /* files of a directory, as gaps in their numbers show */
	u64 unread; /* bytes at the end of segments that are not whole records */
	enum stream_edge stream_lacks; /* what compressed records lack, or 0 */
	struct bytes attrs;
	u64 attr_size;
	struct bytes features[FEATURES_KNOWN];
	struct bytes tail; /* what follows the last feature section */
	unsigned unknown_features, damaged_features;
};

/* Opens a file, a directory or "-". Call perfdata_close() even after a failure. */
int perfdata_open(struct perfdata *pd, const char *path);
void perfdata_close(struct perfdata *pd);
/* Whether it is one of the files of a `perf record --switch-output`. */
bool perfdata_is_part(const struct perfdata *pd);

/*
 * What was compressed lasts only for its visit. segment.h has the ways to keep it, or to come back
 * to it.
 */
struct visit {
	struct segment *segment;
	const u8 *record;
	struct bytes extra; /* what record_extra_size() counts; overrun if that is cut short */
	/*
	 * Some of the bytes that follow one of the kernel's records. The visitor may take more of
	 * the kernel's records from here, which then get no visits of their own.
	 */
	struct bytes ahead;
};

typedef int record_visitor(void *context, struct visit *visit);

/*
 * Visits every record until a visit fails. The contents of compressed records come last. It may be
 * called only once for each file.
 */
int perfdata_walk(struct perfdata *pd, record_visitor *visit, void *context);
