/*
 * libtraceevent believes whatever an event says about lengths, indices and divisors, so one damaged
 * event can crash it. This puts guards into a parsed print format that keep each of those harmless.
 */
#pragma once

#include <event-parse.h>

#include "lib/mem.h"

/* No length or index is taken to be above this. The kernel's events have 8 KiB at most. */
#define GUARD_MASK 0x3fff

typedef VEC(struct guard *) guard_list;

/* Guards an event's print format. If that cannot be done, the event is printed field by field. */
void guards_add(guard_list *guards, struct tep_event *event);
/* Takes the guards out again. Call before libtraceevent frees the events. */
void guards_remove(guard_list *guards);
