/* Views of events that the user names, for those that no other view knows. */
#pragma once

#include "model/view.h"

#define USER_EVENTS_LIMIT (TYPE_USER_EVENT_LAST - TYPE_USER_EVENT + 1)

struct user_event_spec {
	const char *wanted; /* as the user gave it */
	const char *pattern, *field; /* the field may be NULL */
	bool is_named; /* its values are names, and no amounts */
};

/*
 * Looks for EVENT or EVENT.FIELD, where EVENT may be a shell pattern. Returns -1 after reporting
 * that no input has it.
 */
int user_event_find(const struct model *model, const char *wanted, struct user_event_spec *spec);

/* @number is below USER_EVENTS_LIMIT, and picks the view's Paraver type. */
void user_event_view_add(struct model *model, const struct user_event_spec *spec, unsigned number);
