/* A workspace, which puts views that serve for any trace of ours in Paraver's Hints menu. */
#pragma once

#include "model/view.h"

/* Returns the text of a .ws file. @views ends with an entry that has no view. */
buffer workspace_text(const struct view_entry *views);
