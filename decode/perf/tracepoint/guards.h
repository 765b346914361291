/*
 * libtraceevent believes whatever an event says about lengths, indices and divisors. Guards are
 * put into its parsed print format, and keep each of those harmless.
 */
#pragma once

#include <event-parse.h>

#include "lib/mem.h"

/* No length or index is taken to be above this. The kernel's events have 8 KiB at most. */
#define GUARD_MASK 0x3fff

typedef VEC(struct guard *) guard_list;

/* An event whose text cannot be made safe is printed field by field instead. */
void guards_add(guard_list *guards, struct tep_event *event);
/* Call before the events are freed. */
void guards_remove(guard_list *guards);
