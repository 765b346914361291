/* Flattens libbabeltrace2's tree of fields into a payload with named offsets. */
#pragma once

#include <babeltrace2/babeltrace.h>

#include "decode/ctf/ctf.h"

enum ctf_scope {
	CTF_STREAM_CONTEXT,
	CTF_EVENT_CONTEXT,
	CTF_PAYLOAD
};

struct ctf_place {
	enum ctf_scope scope;
	int outer, inner; /* the indices of members; @inner is -1 unless the field is nested */
};

struct ctf_layout {
	struct event_class *class;
	VEC(struct ctf_place) places; /* one for each of the class's fields */
};

/* Has the visitor declare a class for @kind, and gives that class its fields. */
struct ctf_layout *ctf_layout_new(const bt_event_class *kind, struct ctf_visitor *visitor);
void ctf_layout_free(struct ctf_layout *layout);

/* Replaces what @payload holds with the fields of @event. */
void ctf_flatten(const struct ctf_layout *layout, const bt_event *event, buffer *payload);
