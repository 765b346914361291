#include "decode/perf/tracepoint/template.h"

#include <ctype.h>

#include "lib/intern.h"
#include "lib/print.h"

#define WIDTH_LIMIT 64
#define CACHE_ENTRIES 256
#define CACHED_SIZE 1024 /* at most, in bytes, of a payload and of its text */

/* One conversion of a print format, with the text before it. */
struct piece {
	const char *before;
	struct field field;
	struct style style;
	bool narrow; /* printed as an int */
};

struct cached {
	buffer payload, text;
};

struct template
{
	bool compiled;
	VEC(struct piece) pieces;
	const char *after;
	struct cached *cache; /* NULL until the event has proved frequent */
	u64 misses;
};

static const struct tep_format_field *field_of(const struct tep_event *format,
					       const struct tep_print_arg *arg)
{
	const char *name = NULL;

	if (arg->type == TEP_PRINT_FIELD)
		name = arg->field.name;
	else if (arg->type == TEP_PRINT_STRING)
		name = arg->string.string;
	return name ? tep_find_field((struct tep_event *)format, name) : NULL;
}

static bool bind_string(struct field *to, const struct tep_event *format,
			const struct tep_print_arg *arg)
{
	const struct tep_format_field *field = field_of(format, arg);
	bool located = arg->type == TEP_PRINT_STRING;

	if (!field || !field->size || !(field->flags & TEP_FIELD_IS_ARRAY) ||
	    located != !!(field->flags & TEP_FIELD_IS_DYNAMIC))
		return false;
	*to = (struct field){ NULL, field->offset, field->size, FIELD_CHARS };
	if (located)
		to->kind = field->flags & TEP_FIELD_IS_RELATIVE ? FIELD_RELATIVE_LOCATOR
								: FIELD_LOCATOR;
	return true;
}

/* Binds a field, or one element of an array. It is unsigned, as libtraceevent extends no sign. */
static bool bind_number(struct field *to, const struct tep_event *format,
			const struct tep_print_arg *arg)
{
	bool indexed = arg->type == TEP_PRINT_OP && arg->op.op && streq(arg->op.op, "[") &&
		       arg->op.left && arg->op.right && arg->op.right->type == TEP_PRINT_ATOM &&
		       isdigit((u8)*arg->op.right->atom.atom);
	const struct tep_print_arg *named = indexed ? arg->op.left : arg;
	const struct tep_format_field *field =
		named->type == TEP_PRINT_FIELD ? field_of(format, named) : NULL;
	u64 index = indexed ? strtoull(arg->op.right->atom.atom, NULL, 0) : 0;

	if (!field || (field->flags & TEP_FIELD_IS_DYNAMIC) ||
	    indexed != !!(field->flags & TEP_FIELD_IS_ARRAY))
		return false;

	u32 size = indexed ? field->elementsize : (u32)field->size;

	*to = (struct field){ NULL, field->offset + index * size, size };
	return size && size <= sizeof(u64) && !(size & (size - 1)) && index < field->size / size;
}

/* Reads what follows a %. Returns where that ends, or NULL if a template cannot do it. */
static const char *compile_conversion(struct piece *piece, const char *at,
				      const struct tep_event *format,
				      const struct tep_print_arg *arg)
{
	bool left = *at == '-', zeros = *at == '0';
	char *end;
	u64 width = isdigit((u8)at[left]) ? strtoull(at + left, &end, 10) : 0;

	at += left + strspn(at + left, "0123456789");

	size_t longs = strspn(at, "l");
	char kind = at[longs];

	piece->style = (struct style){ left ? -(int)width : (int)width, zeros,
				       kind == 'd' || kind == 'i', kind == 'x' };
	piece->narrow = !longs;
	if (!arg || !kind || !strchr(longs ? "diux" : "diuxs", kind) || longs > 2 ||
	    width > WIDTH_LIMIT)
		return NULL;

	bool bound = kind == 's' ? bind_string(&piece->field, format, arg)
				 : bind_number(&piece->field, format, arg);

	return bound ? at + longs + 1 : NULL;
}

static bool compile(struct template *t, const struct tep_event *format)
{
	const struct tep_print_arg *arg = format->print_fmt.args;
	const char *at = format->print_fmt.format;

	if (!at || format->flags || strchr(at, '\\') || strlen(at) > NAME_LIMIT)
		return false;
	for (const char *percent; (percent = strchr(at, '%')); arg = arg->next) {
		struct piece piece = { intern_n(at, percent - at) };

		if (!(at = compile_conversion(&piece, percent + 1, format, arg)))
			return false;
		vec_push(&t->pieces, piece);
	}
	t->after = intern(at);
	return true;
}

struct template *template_new(const struct tep_event *format)
{
	struct template *t = NEW(struct template);

	t->compiled = compile(t, format);
	return t;
}

void template_free(struct template *t)
{
	for (size_t i = 0; t->cache && i < CACHE_ENTRIES; i++) {
		vec_free(&t->cache[i].payload);
		vec_free(&t->cache[i].text);
	}
	free(t->cache);
	vec_free(&t->pieces);
	free(t);
}

static void print_piece(const struct piece *piece, const struct event *event, buffer *out)
{
	print_text(out, piece->before);
	if (piece->field.kind != FIELD_NUMBER) {
		struct bytes text = field_bytes(&piece->field, event);

		print_padded(out, (const char *)text.at,
			     text.size ? strnlen((const char *)text.at, text.size) : 0,
			     piece->style.width);
		return;
	}

	u64 value = field_number(&piece->field, event);

	if (piece->narrow)
		value = piece->style.is_signed ? (u64)(s64)(s32)value : (u32)value;
	print_number(out, value, piece->style);
}

static struct cached *cache_entry(const struct template *t, const struct event *event)
{
	return &t->cache[hash_bytes(event->data, event->size) % CACHE_ENTRIES];
}

bool template_print(const struct template *t, const struct event *event, buffer *out)
{
	if (t->compiled) {
		vec_each(piece, &t->pieces)
			print_piece(piece, event, out);
		print_text(out, t->after);
		return true;
	}

	const struct cached *cached = t->cache ? cache_entry(t, event) : NULL;

	if (!cached || !event->size || cached->payload.n != event->size ||
	    memcmp(cached->payload.at, event->data, event->size) != 0)
		return false;
	buffer_add(out, cached->text.at, cached->text.n);
	return true;
}

void template_remember(struct template *t, const struct event *event, struct bytes text)
{
	if (event->size > CACHED_SIZE || text.size > CACHED_SIZE || t->misses++ < CACHE_ENTRIES)
		return;
	if (!t->cache)
		t->cache = xcalloc(CACHE_ENTRIES, sizeof(*t->cache));

	struct cached *cached = cache_entry(t, event);

	cached->payload.n = cached->text.n = 0;
	buffer_add(&cached->payload, event->data, event->size);
	buffer_add(&cached->text, text.at, text.size);
}
