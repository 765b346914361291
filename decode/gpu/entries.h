/* What the members and entries of a log mean, under all the names that they have had. */
#pragma once

#include "decode/gpu/reader.h"

struct json_object;

/* Takes a member of the outermost object, other than "times". Returns -1 after an error. */
int log_take_member(struct log_reader *r, const char *key, struct json_object *value);

/* Takes an element of "times". Returns -1 after reporting an error. */
int log_take_entry(struct log_reader *r, struct json_object *entry);
