#include "lib/symbols/address_space.h"

#define MAPPINGS_LIMIT 65536 /* in one process: the kernel's own default */

struct mapped {
	u64 start, end, offset;
	struct object *object;
	u64 bias; /* how far it is from the file's own addresses, once that is known */
	bool has_bias;
};

struct address_space {
	u32 users;
	VEC(struct mapped) maps; /* by address, none overlapping */
};

void address_space_share(struct address_space **space, struct address_space *other)
{
	if (other)
		other->users++;
	if (*space && !--(*space)->users) {
		vec_free(&(*space)->maps);
		free(*space);
	}
	*space = other;
}

static struct address_space *own_copy(struct address_space **shared)
{
	if (*shared && (*shared)->users == 1)
		return *shared;

	struct address_space *space = NEW(struct address_space);

	for (size_t i = 0; *shared && i < (*shared)->maps.n; i++)
		vec_push(&space->maps, (*shared)->maps.at[i]);
	address_space_share(shared, space);
	return space;
}

void address_space_map(struct address_space **shared, struct load_segment where,
		       struct object *object)
{
	struct address_space *space = own_copy(shared);
	struct mapped new = { where.address, where.address + where.size, where.offset, object,
			      .has_bias = object->kind == OBJECT_JIT };

	if (new.end <= new.start)
		return;

	/* Those from first up to last overlap the new one; their ends may stick out. */
	size_t first = vec_count_upto(&space->maps, end, new.start);
	size_t last = vec_count_upto(&space->maps, start, new.end - 1);
	struct mapped parts[3];
	size_t n = 0;
	/* At the limit, what is overlapped still goes, so that it cannot name the new code. */
	bool may_grow = space->maps.n < MAPPINGS_LIMIT;

	if (!may_grow && first >= last)
		return;
	if (may_grow && first < last && space->maps.at[first].start < new.start) {
		parts[n] = space->maps.at[first];
		parts[n++].end = new.start;
	}
	parts[n++] = new;
	if (may_grow && first < last && space->maps.at[last - 1].end > new.end) {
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

void address_space_fork(struct address_space **child, struct address_space *parent,
			struct objects *objects, s32 pid)
{
	address_space_share(child, parent);
	for (size_t i = 0; parent && i < parent->maps.n; i++) {
		struct object *inherited = parent->maps.at[i].object;

		if (inherited->kind != OBJECT_JIT)
			continue;

		struct object *own = own_copy(child)->maps.at[i].object = objects_jit(objects, pid);

		own->parent = inherited;
		own->root = inherited->root;
	}
}

static bool find_bias(struct mapped *m)
{
	if (likely(m->has_bias))
		return true;

	const struct symtab *table = object_table(m->object);
	struct load_segment code = { m->offset, m->start, m->end - m->start };

	return m->has_bias = table && symtab_bias(table, code, &m->bias);
}

struct located address_space_locate(struct address_space *space, u64 address)
{
	size_t after = space ? vec_count_upto(&space->maps, start, address) : 0;

	if (!after || address >= space->maps.at[after - 1].end)
		return (struct located){ 0 };

	struct mapped *m = &space->maps.at[after - 1];

	/* No file has code at the last address, so all that cannot be placed is unknown alike. */
	return (struct located){ m->object, find_bias(m) ? address - m->bias : U64_MAX };
}

static const char *variable_in(struct mapped *m, u64 address, bool may_warn)
{
	bool is_placed = find_bias(m) && m->object->table;

	if (may_warn)
		object_complain(m->object);
	return is_placed ? symtab_find(m->object->table, address - m->bias, true) : NULL;
}

/* A file's data follows its code, and its constants may come before. */
const char *address_space_variable(struct address_space *space, u64 address, bool may_warn)
{
	if (!space)
		return NULL;

	size_t after = vec_count_upto(&space->maps, start, address);
	const char *name =
		after ? variable_in(&space->maps.at[after - 1], address, may_warn) : NULL;

	if (!name && after < space->maps.n)
		name = variable_in(&space->maps.at[after], address, may_warn);
	return name;
}
