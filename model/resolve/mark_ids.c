#include "model/resolve/mark_ids.h"

struct mark_name *mark_ids_entry(struct mark_ids *ids, u64 id)
{
	struct mark_name *name = map_ptr(&ids->names, id);

	if (!name)
		map_put_ptr(&ids->names, id, name = mark_name_new(ids->node, NULL, ""));
	return name;
}

struct mark_name *mark_ids_find(struct mark_ids *ids, u64 id)
{
	struct mark_name *name = mark_ids_entry(ids, id);

	if (unlikely(!name->text)) {
		name->text = intern_format("lost name %llx", id);
		ids->undefined++;
	}
	return name;
}

void mark_ids_free(struct mark_ids *ids)
{
	map_free(&ids->names);
}
