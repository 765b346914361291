/* Views of events that the user names, for those that no other view knows. */
#pragma once

#include "model/dispatch.h"

#define USER_EVENTS_LIMIT 1000

/*
 * A view of EVENT or EVENT.FIELD, where EVENT may be a shell pattern. @number, below
 * USER_EVENTS_LIMIT, picks its Paraver type. Returns NULL after reporting that no input has such a
 * thing.
 */
struct view *user_event_view_new(const struct model *model, const char *wanted, unsigned number);
