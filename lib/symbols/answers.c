#include "lib/symbols/answers.h"

#include "lib/intern.h"

#define INLINED_LIMIT 256 /* functions at one address */

/* Names and rules are given by their places in their lists, from 1, or as 0 if there is none. */
struct packed_point {
	u64 address;
	u32 rule, n_sites;
};

struct packed_site {
	u32 symbol, object, declared, line;
	u32 in_system_header;
};

struct packed_list {
	struct map places; /* by pointer */
	buffer bytes;
};

static u32 place_in(struct packed_list *list, const void *item, size_t size)
{
	if (!map_get(&list->places, (uintptr_t)item)) {
		map_put(&list->places, (uintptr_t)item, list->places.n + 1);
		buffer_add(&list->bytes, item, size);
	}
	return map_get(&list->places, (uintptr_t)item);
}

static u32 place_of_name(struct packed_list *names, const char *name)
{
	return name ? place_in(names, name, strlen(name) + 1) : 0;
}

static void pack_point(buffer *out, struct packed_list *names, struct packed_list *rules,
		       u64 address, const struct code_point *point)
{
	struct packed_point packed = { address };

	if (point->rule)
		packed.rule = place_in(rules, point->rule, rule_size(point->rule));
	for (const struct code_site *site = point->site; site; site = site->inlined_in)
		packed.n_sites++;
	buffer_add(out, &packed, sizeof(packed));
	for (const struct code_site *site = point->site; site; site = site->inlined_in) {
		const char *const texts[] = { site->symbol, site->object, site->declared,
					      site->line };
		u32 fields[COUNT(texts) + 1] = { [COUNT(texts)] = site->in_system_header };

		for (size_t i = 0; i < COUNT(texts); i++)
			fields[i] = place_of_name(names, texts[i]);
		buffer_add(out, fields, sizeof(struct packed_site));
	}
}

static void move_list(buffer *out, struct packed_list *list)
{
	buffer_add(out, &(u64){ list->places.n }, sizeof(u64));
	buffer_add(out, list->bytes.at, list->bytes.n);
	map_free(&list->places);
	vec_free(&list->bytes);
}

void answers_pack(const struct object *object, buffer *out)
{
	struct packed_list names = { 0 }, rules = { 0 };
	buffer points = { 0 };

	map_each(slot, &object->points)
		pack_point(&points, &names, &rules, slot->key, slot->ptr);
	buffer_add(out, object->table ? &object->table->build_id : &object->build_id,
		   sizeof(struct build_id));
	move_list(out, &names);
	move_list(out, &rules);
	buffer_add(out, points.at, points.n);
	vec_free(&points);
}

struct unpacker {
	struct object *object;
	struct bytes rest;
	VEC(const char *) names;
	VEC(const struct rule *) rules;
};

static void unpack_lists(struct unpacker *u)
{
	struct rule rule;

	vec_push(&u->names, NULL);
	vec_push(&u->rules, NULL);
	for (u64 left = take64(&u->rest); left && !u->rest.overrun; left--)
		vec_push(&u->names, intern(take_string(&u->rest)));
	for (u64 left = take64(&u->rest); left && !u->rest.overrun; left--) {
		rule.kind = take32(&u->rest);
		rule.n_ops = take32(&u->rest);
		u->rest.overrun |= rule.n_ops > RULE_OPS_LIMIT;
		if (u->rest.overrun)
			return;
		bytes_copy(rule.ops, rule.n_ops * sizeof(*rule.ops),
			   take_array(&u->rest, rule.n_ops, sizeof(*rule.ops)));
		vec_push(&u->rules, object_keep_rule(u->object, &rule));
	}
}

static const char *name_at(struct unpacker *u, u32 place)
{
	u->rest.overrun |= place >= u->names.n;
	return place < u->names.n ? u->names.at[place] : NULL;
}

/* Two files of one recording have the same answers, and the first of them hold. */
static void unpack_point(struct unpacker *u)
{
	struct packed_point packed;
	struct packed_site site;

	take_struct(&packed, &u->rest);

	struct bytes sites = take_array(&u->rest, packed.n_sites, sizeof(site));

	u->rest.overrun |= packed.rule >= u->rules.n || packed.n_sites > INLINED_LIMIT;
	if (u->rest.overrun)
		return;

	struct code_point *point = object_point(u->object, packed.address);

	point->rule = point->rule ?: u->rules.at[packed.rule];
	for (struct code_site **end = &point->site; !*end && sites.size;
	     end = &(*end)->inlined_in) {
		take_struct(&site, &sites);
		*end = NEW(struct code_site);
		**end = (struct code_site){
			name_at(u, site.symbol),   name_at(u, site.object),
			name_at(u, site.declared), name_at(u, site.line),
			site.in_system_header,	   u->object->kind == OBJECT_KERNEL
		};
	}
}

bool answers_unpack(struct objects *objects, const char *path, struct bytes packed)
{
	struct unpacker u = { .rest = packed };
	struct build_id id;

	take_struct(&id, &u.rest);
	if (u.rest.overrun || id.size > sizeof(id.bytes))
		return false;
	u.object = objects_get(objects, path, &id);
	u.object->is_stored = true;
	unpack_lists(&u);
	while (u.rest.size && !u.rest.overrun)
		unpack_point(&u);
	vec_free(&u.names);
	vec_free(&u.rules);
	return !u.rest.overrun;
}
