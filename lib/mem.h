/*
 * Allocation, and arrays that grow. Running out of memory is the one error that ends the process
 * on the spot; outputs get their names only when whole, so none is left half done.
 */
#pragma once

#include "lib/base.h"

#define NEVER_NULL __attribute__((returns_nonnull))

/* Returns what a library has allocated, and takes NULL for a lack of memory. */
NEVER_NULL void *allocated(void *ptr);
NEVER_NULL void *xcalloc(size_t count, size_t size);
/* Like xcalloc(), on cache lines of its own, for memory that another thread will write. */
NEVER_NULL void *xcalloc_apart(size_t count, size_t size);
NEVER_NULL void *xrealloc(void *ptr, size_t count, size_t size);
NEVER_NULL char *xstrndup(const char *s, size_t max);
NEVER_NULL char *xstrdup(const char *s);
NEVER_NULL char *xformat(const char *format, ...) PRINTF(1, 2);

#define NEW(type) ((type *)xcalloc(1, sizeof(type)))

/* An array of @type. All zeros is an empty one. */
#define VEC(type)               \
	struct {                \
		type *at;       \
		size_t n, room; \
	}

NEVER_NULL void *vec_grow(void *at, size_t *room, size_t need, size_t size);

#define vec_reserve(v, more)                                                                       \
	((v)->n + (more) > (v)->room                                                               \
		 ? (void)((v)->at = vec_grow((v)->at, &(v)->room, (v)->n + (more), vec_stride(v))) \
		 : (void)0)
#define vec_stride(v) sizeof(__typeof__(*(v)->at))
#define vec_push(v, ...) (vec_reserve(v, 1), (void)((v)->at[(v)->n] = (__VA_ARGS__)), (v)->n++)
#define vec_last(v) (&(v)->at[(v)->n - 1])
#define vec_each(p, v) for (__typeof__(*(v)->at) *p = (v)->at; p && p < (v)->at + (v)->n; p++)
#define vec_sort(v, compare) ((v)->n ? qsort((v)->at, (v)->n, vec_stride(v), compare) : (void)0)
#define vec_free(v) (free((v)->at), (v)->at = NULL, (v)->n = (v)->room = 0)

/* For vec_sort(): the smallest first. */
static inline int by_u64(const void *a, const void *b)
{
	return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

/* In an array sorted by @member, how many elements have it at or below @limit. */
#define vec_count_upto(v, member, limit)                     \
	({                                                   \
		size_t low_ = 0, high_ = (v)->n;             \
                                                             \
		while (low_ < high_) {                       \
			size_t mid_ = (low_ + high_) / 2;    \
                                                             \
			if ((v)->at[mid_].member <= (limit)) \
				low_ = mid_ + 1;             \
			else                                 \
				high_ = mid_;                \
		}                                            \
		low_;                                        \
	})

/* An array of bytes that grows. */
typedef VEC(u8) buffer;

void buffer_add(buffer *b, const void *data, size_t size);
/* Appends text, and keeps a NUL after it that is not counted. */
void buffer_printf(buffer *b, const char *format, ...) PRINTF(2, 3);

static inline const char *buffer_text(const buffer *b)
{
	return b->n ? (const char *)b->at : "";
}

/* A list of strings that it owns, NULL-terminated like argv once it has any. */
typedef VEC(char *) strings;

void strings_add(strings *list, const char *format, ...) PRINTF(2, 3);
/* Adds the non-empty pieces of @text between any of the @separators. */
void strings_split(strings *list, const char *text, const char *separators);
bool strings_has(const strings *list, const char *s);
void strings_free(strings *list);
