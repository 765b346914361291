/* What an object has answered, as side data. docs/side-data.md gives the format. */
#pragma once

#include "lib/symbols/objects.h"

/* Appends all that follows the path. */
void answers_pack(const struct object *object, buffer *out);
/* Gives them to the object with that path. Returns false if the bytes are damaged. */
bool answers_unpack(struct objects *objects, const char *path, struct bytes packed);
