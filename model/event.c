#include "model/event.h"

#include <fnmatch.h>

#include "lib/intern.h"
#include "model/model.h"

const char *const loss_names[LOSS_KINDS] = {
	[LOSS_RECORDS] = "Records lost",
	[LOSS_OVERFLOW] = "PT overflow",
	[LOSS_TRUNCATED] = "PT buffer full (AUX truncated)",
	[LOSS_UNSAMPLED] = "Between PT snapshots",
	[LOSS_BAD_DATA] = "Bad PT data",
	[LOSS_PAUSED] = "Not recorded",
	[LOSS_PROGRAM] = "The program's own events lost",
};

struct event_class *class_new(struct node *node, const char *name, unsigned flags)
{
	struct event_class *class = NEW(struct event_class);

	class->name = intern(name);
	class->node = node;
	class->flags = flags;
	vec_push(&node->classes, class);
	return class;
}

struct field *class_add_field(struct event_class *class, struct field field)
{
	field.name = intern(field.name);
	class->min_size = MAX(class->min_size, field.offset + field.size);
	vec_push(&class->fields, field);
	return vec_last(&class->fields);
}

bool class_fits(const struct event_class *class, const char *pattern)
{
	return fnmatch(pattern, class->name, 0) == 0 ||
	       (class->role && fnmatch(pattern, class->role, 0) == 0);
}

const struct field *class_field(const struct event_class *class, const char *name)
{
	size_t len = strcspn(name, "?");

	vec_each(field, &class->fields)
		if (strncmp(field->name, name, len) == 0 && !field->name[len])
			return field;
	return NULL;
}

const char *class_bind(const struct event_class *class, const char *const *names, size_t count,
		       const struct field **fields)
{
	for (size_t i = 0; i < count && names[i]; i++) {
		fields[i] = class_field(class, names[i]);
		if (!fields[i] && !ends_with(names[i], "?"))
			return names[i];
	}
	return NULL;
}

void class_free(struct event_class *class)
{
	vec_each(field, &class->fields)
		vec_free(&field->meanings);
	vec_free(&class->fields);
	free(class->first_pass);
	free(class->bindings);
	free(class);
}

struct bytes field_bytes(const struct field *f, const struct event *event)
{
	if (f->kind != FIELD_LOCATOR && f->kind != FIELD_RELATIVE_LOCATOR)
		return bytes_at(event->data + f->offset, f->size);

	u32 locator = field_number(f, event);
	u64 base = f->kind == FIELD_LOCATOR ? 0 : f->offset + f->size;

	return bytes_slice(bytes_at(event->data, event->size), base + (u16)locator, locator >> 16);
}

const char *field_name(const struct field *f, const struct event *event)
{
	struct bytes text = field_bytes(f, event);

	return intern_n(text.at, text.size);
}

const char *field_meaning(const struct field *f, u64 value)
{
	vec_each(meaning, &f->meanings)
		if (meaning->value == value)
			return meaning->name;
	return NULL;
}

void describe_fields(const struct event *event, buffer *out)
{
	vec_each(f, &event->class->fields) {
		buffer_printf(out, f == event->class->fields.at ? "%s=" : " %s=", f->name);
		if (f->kind == FIELD_NUMBER) {
			buffer_printf(out, f->is_signed ? "%lld" : "%llu", field_number(f, event));
		} else {
			struct bytes text = field_bytes(f, event);

			buffer_printf(out, "%.*s", (int)text.size,
				      text.size ? (char *)text.at : "");
		}
	}
}

static void describe_loss(const struct event *event, buffer *out)
{
	const struct loss_payload *loss = (const void *)event->data;

	buffer_printf(out, loss->records ? "%s: %llu" : "%s", loss_names[loss->kind],
		      loss->records);
}

struct loss_classes loss_classes_new(struct node *node)
{
	struct loss_classes classes = {
		.lost = class_new(node, "lost", CLASS_EVERY_CPU),
		.resumed = class_new(node, "resumed", CLASS_EVERY_CPU | CLASS_SILENT),
	};

	classes.lost->describe = describe_loss;
	return classes;
}
