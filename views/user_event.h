/* Views of events that the user names, for those that no other view knows. */
#pragma once

#include "model/view.h"

#define USER_EVENTS_LIMIT (TYPE_USER_EVENT_LAST - TYPE_USER_EVENT + 1)

/*
 * Adds a view of EVENT or EVENT.FIELD, where EVENT may be a shell pattern. @number is below
 * USER_EVENTS_LIMIT, and picks its Paraver type. Returns -1 after reporting that no input has it.
 */
int user_event_view_add(struct model *model, const char *wanted, unsigned number);
