/* The registry without the views themselves, so that pt-record can link it for --probe. */
#include "views/list.h"

#define ENTRY(symbol, name, any_of) { name, any_of },

const struct view_needs view_catalog[] = { VIEWS(ENTRY){ NULL } };
