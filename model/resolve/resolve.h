/*
 * The model's first hook. A source cannot look at the running model, so it yields some events
 * unresolved: PT's without their thread, and marks as bare words. They are resolved here, once all
 * earlier events of all sources have been dispatched.
 *
 * This is a step before dispatch, and not a line in a hook table, because --text and --anonymize
 * need an event's thread before any table runs, and because one word of a mark is not an event.
 */
#pragma once

#include "model/resolve/queue.h"

/*
 * Refills @queue with the events that an unresolved event stands for, all at its time, and takes
 * the first. Returns NULL if there is none. The caller dispatches them in place of @event.
 */
const struct event *resolve_event(const struct event *event, struct event_queue *queue);
