/*
 * libtraceevent takes a microsecond to print an event. Most print formats only put fields into a
 * text, and are compiled to a template here. For the others, the latest results are remembered.
 */
#pragma once

#include <event-parse.h>

#include "model/event.h"

/* Call before anything changes the event's parsed print format. */
struct template *template_new(const struct tep_event *format);
void template_free(struct template *t);

/* Appends the event's text, unless that takes libtraceevent: it then returns false. */
bool template_print(const struct template *t, const struct event *event, buffer *out);

/* Tells it what libtraceevent made of that event. */
void template_remember(struct template *t, const struct event *event, struct bytes text);
