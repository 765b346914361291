/* The header that begins each of perf's records, and says where the next one is. */
#pragma once

#include <perf/event.h>

#include "lib/bytes.h"

/* Newer than the oldest libperf that ptprv builds with. */
enum {
	RECORD_COMPRESSED2 = 83
};

#define RECORD_HEADER sizeof(struct perf_event_header)

/*
 * Each record says where the next is, so the CPU cannot read ahead by itself. Most records take two
 * cache lines.
 */
static inline void record_prefetch(const u8 *record)
{
	__builtin_prefetch(record + 4096);
	__builtin_prefetch(record + 4096 + 64);
}

static inline u32 record_type(const u8 *record)
{
	return load32(record + offsetof(struct perf_event_header, type));
}

static inline u16 record_misc(const u8 *record)
{
	return load16(record + offsetof(struct perf_event_header, misc));
}

static inline u16 record_size(const u8 *record)
{
	return load16(record + offsetof(struct perf_event_header, size));
}

static inline struct bytes record_body(const u8 *record)
{
	return bytes_at(record + RECORD_HEADER, record_size(record) - RECORD_HEADER);
}

/* Copies a record into one of libperf's structures, since it may be short or unaligned. */
#define record_copy(to, record) bytes_copy(to, sizeof(*(to)), bytes_at(record, record_size(record)))

static inline bool record_is_compressed(const u8 *record)
{
	return record_type(record) == PERF_RECORD_COMPRESSED ||
	       record_type(record) == RECORD_COMPRESSED2;
}

/* How much follows a record without being counted in its size: AUX or tracing data. */
static inline u64 record_extra_size(const u8 *record)
{
	struct bytes body = record_body(record);

	if (record_type(record) == PERF_RECORD_AUXTRACE)
		return take64(&body);
	return record_type(record) == PERF_RECORD_HEADER_TRACING_DATA ? take32(&body) : 0;
}

/* Whether @rest begins with a whole record, apart from what record_extra_size() counts. */
static inline bool record_begins(struct bytes rest)
{
	return rest.size >= RECORD_HEADER && record_size(rest.at) >= RECORD_HEADER &&
	       record_size(rest.at) <= rest.size && record_type(rest.at) &&
	       record_type(rest.at) <= UINT16_MAX;
}
