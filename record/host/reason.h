/* Why this host cannot record or count something, in words for the user. */
#pragma once

/* Both strings are literals or interned, so reasons are compared by their pointers. */
struct unavailable_reason {
	const char *cause; /* NULL if nothing is in the way */
	const char *way_out; /* what the user can do about it */
};
