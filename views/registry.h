/* The views that pt-report knows, as views/list.h lists them. */
#pragma once

#include "model/view.h"

/* In the order in which their hooks run, up to an entry without a view. */
extern const struct view_entry all_views[];
