/*
 * Makes the text of a tracepoint for --text without libtraceevent, where that is possible.
 * libtraceevent interprets the print format anew for each event, and with it alone --text takes
 * about five times as long on a storm of switches and system calls.
 *
 * A print format that only puts fields into a text is compiled to a template. For any other format,
 * such as that of sched_switch, libtraceevent's text is cached by payload, since payloads repeat.
 * Each half is needed: on that storm --text takes 1.3 times as long without the templates, and 2.9
 * times without the cache. Both must give exactly libtraceevent's text.
 */
#pragma once

#include <event-parse.h>

#include "model/event.h"

/* Call before anything changes the event's parsed print format. */
struct template *template_new(const struct tep_event *format);
void template_free(struct template *t);

/* Appends the event's text and returns true, or returns false if libtraceevent must make it. */
bool template_print(const struct template *t, const struct event *event, buffer *out);

/* Offers the cache the @text that libtraceevent has made of an event. */
void template_remember(struct template *t, const struct event *event, struct bytes text);
