/* The packets that a file in Perfetto's own format consists of. */
#pragma once

#include "model/model.h"
#include "report/output/perfetto/protobuf.h"
#include "report/output/sink.h"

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
	PACKET_MACHINE_ID = 98,
};

#define TRACE_PACKET 1 /* the one field of Trace */

/* Begins a packet about a node, for proto_end() to end. Perfetto's host is the first node. */
static inline size_t packet_begin(buffer *out, const struct node *node)
{
	size_t start = proto_begin(out, TRACE_PACKET);

	if (node->number > 1)
		proto_number(out, PACKET_MACHINE_ID, node->number - 1);
	return start;
}

/* The pid under which Perfetto is to know a thread. One whose process is unknown stands alone. */
static inline s32 pid_in_perfetto(const struct thread *thread)
{
	return thread->process->pid > 0 ? thread->process->pid : thread->tid;
}
