/*
 * The arrows on the page. All are kept while they fit. After that the commonest kind is given up,
 * but for some in each zone that has detail of its own.
 */
#pragma once

#include "report/output/html/digest.h"

#define ARROWS_ANYWHERE 10000
#define ARROWS_IN_ZONE 400
#define ARROW_BYTES ((ARROWS_ANYWHERE + DIGEST_FOCUSED * ARROWS_IN_ZONE) * (2 * VARINT_SIZE + 5))

struct page_arrow {
	u64 begin, end;
	u16 from, to; /* places among the digest's rows, from 0 */
	u8 tag;
	bool is_in_zone;
};

struct page_arrows {
	const struct digest *digest;
	VEC(struct page_arrow) kept;
	struct map open; /* copies of their records, by ticket */
	size_t anywhere[ARROW_TAGS], in_zone[1 + DIGEST_FOCUSED]; /* how many are kept */
	bool given_up[ARROW_TAGS];
};

void arrows_add(struct page_arrows *a, const struct record *records, size_t count, ticket first);
/* Appends them in the form that page/trace.js reads. */
void arrows_encode(const struct page_arrows *a, buffer *out);
void arrows_free(struct page_arrows *a);
