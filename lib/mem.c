#include "lib/mem.h"

#include <stdarg.h>
#include <stdio.h>

#include "lib/diag.h"

void *allocated(void *ptr)
{
	if (!ptr)
		diag_fatal("out of memory");
	return ptr;
}

void *xcalloc(size_t count, size_t size)
{
	return allocated(calloc(count ?: 1, size ?: 1));
}

void *xcalloc_apart(size_t count, size_t size)
{
	size_t total = (count * size / CACHE_LINE + 1) * CACHE_LINE;

	return memset(allocated(aligned_alloc(CACHE_LINE, total)), 0, total);
}

void *xrealloc(void *ptr, size_t count, size_t size)
{
	return allocated(reallocarray(ptr, count ?: 1, size));
}

char *xstrndup(const char *s, size_t max)
{
	return allocated(strndup(s, max));
}

char *xstrdup(const char *s)
{
	return allocated(strdup(s));
}

static PRINTF(1, 0) char *vformat(const char *format, va_list args)
{
	char *s;

	return allocated(vasprintf(&s, format, args) < 0 ? NULL : s);
}

char *xformat(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *s = vformat(format, args);
	va_end(args);
	return s;
}

void *vec_grow(void *at, size_t *room, size_t need, size_t size)
{
	*room = MAX(need, *room * 2);
	return xrealloc(at, *room, size);
}

void buffer_add(buffer *b, const void *data, size_t size)
{
	if (!size)
		return;
	vec_reserve(b, size);
	memcpy(b->at + b->n, data, size);
	b->n += size;
}

void buffer_printf(buffer *b, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *s = vformat(format, args);
	va_end(args);
	buffer_add(b, s, strlen(s) + 1);
	b->n--;
	free(s);
}

void strings_add(strings *list, const char *format, ...)
{
	va_list args;

	vec_reserve(list, 2);
	va_start(args, format);
	list->at[list->n++] = vformat(format, args);
	va_end(args);
	list->at[list->n] = NULL;
}

void strings_split(strings *list, const char *text, const char *separators)
{
	while (*(text += strspn(text, separators))) {
		size_t len = strcspn(text, separators);

		strings_add(list, "%.*s", (int)len, text);
		text += len;
	}
}

bool strings_has(const strings *list, const char *s)
{
	vec_each(item, list)
		if (streq(*item, s))
			return true;
	return false;
}

void strings_free(strings *list)
{
	vec_each(item, list)
		free(*item);
	vec_free(list);
}
