#ifdef HAVE_BABELTRACE2
#include "decode/ctf/layout.h"

#include "lib/intern.h"

/* So that every string's offset fits a locator. */
#define FIELDS_LIMIT 1024
#define PAYLOAD_LIMIT (UINT16_MAX - NAME_LIMIT)

static void add_field(struct ctf_layout *layout, const char *name, const bt_field_class *type,
		      struct ctf_place place)
{
	bt_field_class_type kind = bt_field_class_get_type(type);
	struct field field = { name, layout->class->min_size, sizeof(u32), FIELD_LOCATOR };

	if (bt_field_class_type_is(kind, BT_FIELD_CLASS_TYPE_INTEGER)) {
		field.kind = FIELD_NUMBER;
		field.size = bt_field_class_integer_get_field_value_range(type) > 32 ? sizeof(u64)
										     : sizeof(u32);
		field.is_signed = bt_field_class_type_is(kind, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER);
	} else if (kind != BT_FIELD_CLASS_TYPE_STRING) {
		return;
	}
	if (name && layout->places.n < FIELDS_LIMIT) {
		class_add_field(layout->class, field);
		vec_push(&layout->places, place);
	}
}

static int count_members(const bt_field_class *type)
{
	if (!type || bt_field_class_get_type(type) != BT_FIELD_CLASS_TYPE_STRUCTURE)
		return 0;
	return (int)bt_field_class_structure_get_member_count(type);
}

static const bt_field_class *member(const bt_field_class *structure, int index, const char **name)
{
	const bt_field_class_structure_member *m =
		bt_field_class_structure_borrow_member_by_index_const(structure, index);

	*name = bt_field_class_structure_member_get_name(m);
	return bt_field_class_structure_member_borrow_field_class_const(m);
}

static void add_scope(struct ctf_layout *layout, struct ctf_visitor *visitor, enum ctf_scope scope,
		      const bt_field_class *root)
{
	for (int i = 0; i < count_members(root); i++) {
		const char *name, *inner_name;
		const bt_field_class *outer = member(root, i, &name);

		add_field(layout, visitor->rename(name), outer, (struct ctf_place){ scope, i, -1 });
		for (int j = 0; j < count_members(outer); j++) {
			const bt_field_class *inner = member(outer, j, &inner_name);

			add_field(layout, visitor->rename(intern_format("%s.%s", name, inner_name)),
				  inner, (struct ctf_place){ scope, i, j });
		}
	}
}

struct ctf_layout *ctf_layout_new(const bt_event_class *kind, struct ctf_visitor *visitor)
{
	const bt_stream_class *stream = bt_event_class_borrow_stream_class_const(kind);
	struct ctf_layout *layout = NEW(struct ctf_layout);

	layout->class = visitor->declare(visitor, bt_event_class_get_name(kind) ?: "unnamed");
	add_scope(layout, visitor, CTF_STREAM_CONTEXT,
		  bt_stream_class_borrow_event_common_context_field_class_const(stream));
	add_scope(layout, visitor, CTF_PAYLOAD,
		  bt_event_class_borrow_payload_field_class_const(kind));
	add_scope(layout, visitor, CTF_EVENT_CONTEXT,
		  bt_event_class_borrow_specific_context_field_class_const(kind));
	return layout;
}

void ctf_layout_free(struct ctf_layout *layout)
{
	vec_free(&layout->places);
	free(layout);
}

static const bt_field *scope_of(const bt_event *event, enum ctf_scope scope)
{
	if (scope == CTF_PAYLOAD)
		return bt_event_borrow_payload_field_const(event);
	if (scope == CTF_EVENT_CONTEXT)
		return bt_event_borrow_specific_context_field_const(event);
	return bt_event_borrow_common_context_field_const(event);
}

static const bt_field *field_at(const bt_event *event, struct ctf_place place)
{
	const bt_field *field = bt_field_structure_borrow_member_field_by_index_const(
		scope_of(event, place.scope), place.outer);

	if (place.inner < 0)
		return field;
	return bt_field_structure_borrow_member_field_by_index_const(field, place.inner);
}

/* Appends a string, and returns its locator. */
static u64 add_string(buffer *payload, const bt_field *field)
{
	/* libbabeltrace2 2.0 leaves an earlier event's text in a field whose string is empty. */
	const char *text =
		bt_field_string_get_length(field) ? bt_field_string_get_value(field) : "";
	u64 at = payload->n, size = at < PAYLOAD_LIMIT ? strnlen(text, NAME_LIMIT) : 0;

	buffer_add(payload, text, size);
	return size << 16 | at;
}

void ctf_flatten(const struct ctf_layout *layout, const bt_event *event, buffer *payload)
{
	payload->n = 0;
	vec_reserve(payload, layout->class->min_size + 1);
	payload->n = layout->class->min_size;
	for (size_t i = 0; i < layout->places.n; i++) {
		const struct field *to = &layout->class->fields.at[i];
		const bt_field *from = field_at(event, layout->places.at[i]);
		u64 value;

		if (to->kind != FIELD_NUMBER)
			value = add_string(payload, from);
		else if (to->is_signed)
			value = bt_field_integer_signed_get_value(from);
		else
			value = bt_field_integer_unsigned_get_value(from);
		memcpy(payload->at + to->offset, &value, to->size);
	}
}
#endif
