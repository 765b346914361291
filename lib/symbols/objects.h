/* The objects of one host. */
#pragma once

#include "lib/symbols/object.h"
#include "lib/symbols/recorded.h"

/* It must not move once it has an object. All zeros but for the search is an empty set. */
struct objects {
	struct object_search search;
	struct map by_path, expected_ids;
	VEC(struct object *) all; /* in the order of their first use */
	struct object *kernel; /* NULL until it is asked for */
};

/* Says which build a file is wherever a mapping does not. Paths are interned, here and below. */
void objects_expect(struct objects *objects, const char *path, const struct build_id *id);
/* Takes what the kernel's own mapping says of it. Any other mapping is ignored. */
void objects_note_kernel(struct objects *objects, const struct code_map *map);

/* These make the object if it is new. */
struct object *objects_get(struct objects *objects, const char *path, const struct build_id *id);
struct object *objects_mapped(struct objects *objects, const struct code_map *map, s32 pid);
struct object *objects_jit(struct objects *objects, s32 pid);
struct object *objects_kernel(struct objects *objects);

void objects_free(struct objects *objects);

/* The registers of the architecture that uname(2) calls @arch, which may be NULL. */
struct abi abi_of(const char *arch);
