/* A folder of CTF streams, as libbabeltrace2 reads it. */
#pragma once

#include "model/event.h"

/* What the metadata says. */
struct ctf_facts {
	strings env; /* each "key=value" */
	s64 clock_offset; /* ns */
};

/* The value of a key, or NULL. */
const char *ctf_fact(const struct ctf_facts *facts, const char *key);

/* Reads the metadata. Returns -1 after reporting an error. The caller frees the strings. */
int ctf_describe(const char *folder, struct ctf_facts *facts);

struct ctf_stream {
	const char *path;
	u64 id; /* of its class */
	s64 cpu; /* its packet's cpu_id */
	bool broken; /* at its end: it is cut short or damaged */
};

struct ctf_visitor {
	/* Makes the class for a kind of event. The reader then adds the fields to it. */
	struct event_class *(*declare)(struct ctf_visitor *self, const char *name);
	/* Gives a field its name, or NULL to leave it out. A nested one is "structure.field". */
	const char *(*rename)(const char *field);

	/* Streams come one after another. Of an event, the time, class, data and size are set. */
	void (*begin)(struct ctf_visitor *self, const struct ctf_stream *stream);
	int (*event)(struct ctf_visitor *self, struct event *event);
	void (*end)(struct ctf_visitor *self, const struct ctf_stream *stream);
};

/* Visits every stream. Returns -1 after an error has been reported, here or by the visitor. */
int ctf_read(const char *folder, struct ctf_visitor *visitor);
