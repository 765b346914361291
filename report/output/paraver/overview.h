/* The windows that a user sees first. They fit one screen, and zoom together. */
#pragma once

#include "report/output/paraver/window.h"

/* Chooses among @all, and returns a .cfg file's text. @part is as in struct frame_on_screen. */
buffer overview_text(const window_list *all, struct interval part);
