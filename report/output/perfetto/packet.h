/* A file in Perfetto's own format is a run of packets, each in the one field of its message Trace.
 */
#pragma once

#include "report/output/perfetto/protobuf.h"

#define TRACE_PACKET 1
#define PERFETTO_CPUS 1024 /* a higher number would make it refuse the file */

/* The fields of TracePacket. */
enum packet_field {
	PACKET_FTRACE_EVENTS = 1,
	PACKET_PROCESS_TREE = 2,
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE_ID = 10,
	PACKET_TRACK_EVENT = 11,
	PACKET_INTERNED_DATA = 12,
	PACKET_SEQUENCE_FLAGS = 13,
	PACKET_TRACK_DESCRIPTOR = 60,
	PACKET_PERF_SAMPLE = 66,
};

enum sequence_flag {
	SEQUENCE_BEGINS = 1,
	SEQUENCE_NEEDS_NAMES = 2,
};
