#include "views/registry.h"

#include "views/list.h"

#define DECLARE(symbol, name, any_of) extern const struct view symbol;
#define ENTRY(symbol, name, any_of) { &(symbol), name, any_of },

VIEWS(DECLARE)

const struct view_entry all_views[] = { VIEWS(ENTRY){ NULL } };
