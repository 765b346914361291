#include "report/output/html/arrows.h"

static bool claim_zone(struct page_arrows *a, u64 begin, u64 end)
{
	for (size_t i = 1; i < a->digest->zones.n; i++) {
		const struct zone *zone = &a->digest->zones.at[i];

		if (begin <= zone->end && end >= zone->begin && a->in_zone[i] < ARROWS_IN_ZONE) {
			a->in_zone[i]++;
			return true;
		}
	}
	return false;
}

static void limit(struct page_arrows *a)
{
	size_t total = 0, commonest = 0, kept = 0;

	for (size_t tag = 0; tag < ARROW_TAGS; tag++) {
		total += a->anywhere[tag];
		if (a->anywhere[tag] > a->anywhere[commonest])
			commonest = tag;
	}
	if (total <= ARROWS_ANYWHERE)
		return;
	vec_each(arrow, &a->kept)
		if (arrow->is_in_zone || arrow->tag != commonest)
			a->kept.at[kept++] = *arrow;
	a->kept.n = kept;
	a->anywhere[commonest] = 0;
	a->given_up[commonest] = true;
}

static void add_whole(struct page_arrows *a, struct record r)
{
	u32 from = a->digest->places[r.row], to = a->digest->places[r.to_row];

	if (!from || !to)
		return;

	bool is_in_zone = claim_zone(a, r.time, r.value);

	if (!is_in_zone && a->given_up[r.what])
		return;
	vec_push(&a->kept,
		 (struct page_arrow){ r.time, r.value, from - 1, to - 1, r.what, is_in_zone });
	a->anywhere[r.what] += !is_in_zone;
	limit(a);
}

static void add_rest(struct page_arrows *a, struct record rest)
{
	struct record *open = map_ptr(&a->open, rest.time);

	map_remove(&a->open, rest.time);
	rest.time = open->time;
	rest.row = open->row;
	free(open);
	if (rest.kind == RECORD_ARROW)
		add_whole(a, rest);
}

void arrows_add(struct page_arrows *a, const struct record *records, size_t count, ticket first)
{
	for (const struct record *r = records; r < records + count; r++) {
		if (r->kind != RECORD_ARROW && r->kind != RECORD_VOID)
			continue;
		if (r->phase == RECORD_OPEN)
			map_put_ptr(&a->open, first + (r - records),
				    memcpy(NEW(struct record), r, sizeof(*r)));
		else if (r->phase == RECORD_CLOSE)
			add_rest(a, *r);
		else if (r->kind == RECORD_ARROW)
			add_whole(a, *r);
	}
}

void arrows_encode(const struct page_arrows *a, buffer *out)
{
	vec_each(arrow, &a->kept) {
		const u64 numbers[] = { arrow->begin, arrow->end - arrow->begin, arrow->from,
					arrow->to, arrow->tag };

		for (size_t i = 0; i < COUNT(numbers); i++)
			buffer_add_varint(out, numbers[i]);
	}
}

void arrows_free(struct page_arrows *a)
{
	vec_free(&a->kept);
	map_free_all(&a->open);
}
