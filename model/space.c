#include "model/space.h"

#include "lib/diag.h"

#define MAPPINGS_LIMIT 65536 /* in one process: the kernel's own default */

/* One version of one file. */
struct object {
	const char *path;
	struct build_id build_id;
	struct symtab *table;
	bool tried;
	bool owes_warning; /* the file is another build */
	struct object *next; /* with the same path */
};

struct objects {
	struct map by_path, expected_ids;
};

struct mapped {
	u64 start, end, offset;
	struct object *object;
};

/* Shared between processes until one of them changes it. */
struct space {
	u32 users;
	VEC(struct mapped) maps; /* by address, none overlapping */
};

static struct objects *objects_of(struct node *node)
{
	if (!node->objects)
		node->objects = NEW(struct objects);
	return node->objects;
}

static struct object *object_of(struct node *node, const char *path, const struct build_id *id)
{
	struct objects *objects = objects_of(node);
	struct object *first = map_ptr(&objects->by_path, (uintptr_t)path), *object;

	if (!id->size)
		id = map_ptr(&objects->expected_ids, (uintptr_t)path) ?: id;
	for (object = first; object; object = object->next)
		if (build_id_fits(id, &object->build_id))
			return object;
	object = NEW(struct object);
	*object = (struct object){ .path = path, .build_id = *id, .next = first };
	map_put_ptr(&objects->by_path, (uintptr_t)path, object);
	return object;
}

void objects_expect(struct node *node, const char *path, const struct build_id *id)
{
	struct map *ids = &objects_of(node)->expected_ids;
	struct build_id *copy = map_ptr(ids, (uintptr_t)path) ?: NEW(struct build_id);

	*copy = *id;
	map_put_ptr(ids, (uintptr_t)path, copy);
}

void objects_store(struct node *node, const char *path, struct symtab *table)
{
	struct object *object = object_of(node, path, &table->build_id);

	symtab_free(object->table);
	object->table = table;
	object->tried = true;
}

void objects_free(struct node *node)
{
	if (!node->objects)
		return;
	map_each(slot, &node->objects->by_path) {
		for (struct object *object = slot->ptr, *next; object; object = next) {
			next = object->next;
			symtab_free(object->table);
			free(object);
		}
	}
	map_free(&node->objects->by_path);
	map_free_all(&node->objects->expected_ids);
	free(node->objects);
}

static void read_table(struct object *object, const char *symfs)
{
	object->tried = true;
	if (*object->path == '/')
		object->table = symtab_read(symfs, object->path);
	if (object->table && !build_id_fits(&object->build_id, &object->table->build_id)) {
		object->owes_warning = true;
		symtab_free(object->table);
		object->table = NULL;
	}
}

enum lookup {
	FUNCTION,
	VARIABLE,
	VARIABLE_IF_KNOWN
};

static const struct symtab *table_of(struct object *object, const char *symfs, enum lookup lookup)
{
	if (!object->tried)
		read_table(object, symfs);
	if (object->owes_warning && lookup != VARIABLE_IF_KNOWN) {
		diag_warn("%s%s is not the build that was recorded, so its symbols are not used\n"
			  "  Name a folder with the recorded binaries by --symfs.",
			  symfs, object->path);
		object->owes_warning = false;
	}
	return object->table;
}

void space_drop(struct process *process)
{
	struct space *space = process->space;

	process->space = NULL;
	if (space && !--space->users) {
		vec_free(&space->maps);
		free(space);
	}
}

void space_inherit(struct process *child)
{
	if (!child->parent || child->parent == child)
		return;
	space_drop(child);
	child->space = child->parent->space;
	child->narrow = child->parent->narrow;
	if (child->space)
		child->space->users++;
}

static struct space *own_space(struct process *process)
{
	struct space *shared = process->space;

	if (shared && shared->users == 1)
		return shared;

	struct space *space = NEW(struct space);

	space->users = 1;
	for (size_t i = 0; shared && i < shared->maps.n; i++)
		vec_push(&space->maps, shared->maps.at[i]);
	space_drop(process);
	return process->space = space;
}

void space_map(struct process *process, const struct map_payload *map)
{
	struct space *space = own_space(process);
	struct mapped new = { map->where.address, map->where.address + map->where.size,
			      map->where.offset,
			      object_of(process->node, map->path, &map->build_id) };

	if (new.end <= new.start || space->maps.n >= MAPPINGS_LIMIT)
		return;

	/* Those from first up to last overlap the new one; their ends may stick out. */
	size_t first = vec_count_upto(&space->maps, end, new.start);
	size_t last = vec_count_upto(&space->maps, start, new.end - 1);
	struct mapped parts[3];
	size_t n = 0;

	if (first < last && space->maps.at[first].start < new.start) {
		parts[n] = space->maps.at[first];
		parts[n++].end = new.start;
	}
	parts[n++] = new;
	if (first < last && space->maps.at[last - 1].end > new.end) {
		parts[n] = space->maps.at[last - 1];
		parts[n].offset += new.end - parts[n].start;
		parts[n++].start = new.end;
	}
	vec_reserve(&space->maps, n);
	memmove(&space->maps.at[first + n], &space->maps.at[last],
		(space->maps.n - last) * sizeof(new));
	memcpy(&space->maps.at[first], parts, n * sizeof(new));
	space->maps.n += n - (last - first);
}

static const char *symbol_in(const struct thread *thread, const struct mapped *m, u64 address,
			     enum lookup lookup)
{
	const struct symtab *table =
		table_of(m->object, thread->process->node->model->symfs, lookup);
	struct load_segment code = { m->offset, m->start, m->end - m->start };
	u64 bias;

	if (!table || !symtab_bias(table, code, &bias))
		return NULL;
	return symtab_find(table, address - bias, lookup != FUNCTION);
}

static const struct space *visible_space(const struct thread *thread)
{
	if (!thread || (thread->process->node->model->anonymous && !thread_in_program(thread)))
		return NULL;
	return thread->process->space;
}

struct place space_function(const struct thread *thread, u64 ip)
{
	const struct space *space = visible_space(thread);
	size_t after = space ? vec_count_upto(&space->maps, start, ip) : 0;

	if (!after || ip >= space->maps.at[after - 1].end)
		return (struct place){ .object = (s64)ip < 0 ? "[kernel.kallsyms]" : NULL };

	const struct mapped *m = &space->maps.at[after - 1];

	return (struct place){ symbol_in(thread, m, ip, FUNCTION), m->object->path };
}

static const char *find_variable(const struct thread *thread, u64 address, enum lookup lookup)
{
	const struct space *space = visible_space(thread);
	const char *name = NULL;

	if (!space)
		return NULL;

	/* A file's data follows its code, and its constants may come before. */
	size_t after = vec_count_upto(&space->maps, start, address);

	if (after)
		name = symbol_in(thread, &space->maps.at[after - 1], address, lookup);
	if (!name && after < space->maps.n)
		name = symbol_in(thread, &space->maps.at[after], address, lookup);
	return name;
}

const char *space_variable(const struct thread *thread, u64 address)
{
	return find_variable(thread, address, VARIABLE);
}

const char *space_variable_if_known(const struct thread *thread, u64 address)
{
	return find_variable(thread, address, VARIABLE_IF_KNOWN);
}
