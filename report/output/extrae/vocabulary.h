/* Extrae's states, and its types as tracks. */
#pragma once

#include "model/mpi.h"

enum extrae_state {
	EXTRAE_IDLE = 0,
	EXTRAE_RUNNING = 1,
	EXTRAE_NOT_CREATED = 2,
	EXTRAE_RECEIVE = 3,
	EXTRAE_SEND = 4,
	EXTRAE_SYNCHRONIZATION = 5,
	EXTRAE_PROBE = 6,
	EXTRAE_SCHEDULING = 7,
	EXTRAE_WAIT = 8,
	EXTRAE_ISEND = 10,
	EXTRAE_IRECV = 11,
	EXTRAE_IO = 12,
	EXTRAE_GROUP = 13,
	EXTRAE_NOT_TRACING = 14,
	EXTRAE_OTHERS = 15,
	EXTRAE_SENDRECV = 16,
	EXTRAE_MEMORY_TRANSFER = 17,
};

/* The lines of a .pcf file that name them. */
extern const char extrae_states[];

/* How Extrae draws a call. */
struct extrae_call {
	u32 type, value;
	enum extrae_state state;
};

struct extrae_call extrae_call(enum mpi_call call);

/* Adds a track for one of Extrae's types, but for a counter's. Values that are names lack labels.
 */
struct track *extrae_track(struct timeline *timeline, u32 type);
