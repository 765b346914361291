/*
 * The processes that convert together. That of rank 0, the root, runs the conversion, and the
 * others do what it tells them. The functions are MPI's, and none is called in a team of one.
 */
#pragma once

#include "lib/mem.h"

struct team {
	unsigned rank, size;
	void (*send)(unsigned to, const void *data, size_t size);
	/* These three replace what the receiving buffers hold. */
	void (*receive)(unsigned from, buffer *data);
	void (*broadcast)(buffer *data); /* the root's */
	void (*exchange)(const buffer *out, buffer *in); /* each has one for every rank */
	void (*abort)(void); /* ends all processes */
	/* On the root: has the files whose paths begin so removed, however the process ends. */
	void (*guard)(const char *stem);
};
