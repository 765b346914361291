/*
 * The PT decoder. An input is a struct setup, then spans with SEPARATOR between them. Time must not
 * fall, and the same bytes in smaller pieces must give the same events.
 */
#include "intelpt/decoder.h"
#include "intelpt/overlap.h"
#include "lib/mem.h"
#include "t/fuzz/fuzz.h"

#define SEPARATOR "SPAN"

struct setup {
	u32 crystal_n, crystal_d;
	u8 mtc_period, base_ratio, snapshots, piece_size;
} __attribute__((packed));

struct span_header {
	u64 reference;
	u8 gap_after;
} __attribute__((packed));

typedef VEC(struct pt_span) spans;

/* Each span gets an allocation of its own, so that a read past either end is seen. */
static void add_copy(spans *list, struct pt_span span)
{
	span.owner = memcpy(xcalloc(span.size, 1), span.data, span.size);
	span.data = span.owner;
	vec_push(list, span);
}

static void free_copies(spans *list)
{
	vec_each(span, list)
		free(span->owner);
	vec_free(list);
}

static spans read_spans(struct bytes input)
{
	spans list = { 0 };

	while (input.size >= sizeof(struct span_header)) {
		struct span_header header;

		bytes_copy(&header, sizeof(header), take(&input, sizeof(header)));

		const u8 *end = memmem(input.at, input.size, SEPARATOR, strlen(SEPARATOR));
		struct bytes body = take(&input, end ? (size_t)(end - input.at) : input.size);

		add_copy(&list, (struct pt_span){ body.at, body.size, header.reference,
						  header.gap_after % PT_GAP_BAD_DATA });
		take(&input, strlen(SEPARATOR));
	}
	return list;
}

static spans cut_up(const spans *whole, size_t piece_size)
{
	spans pieces = { 0 };

	vec_each(span, whole) {
		struct pt_span rest = *span;

		for (; rest.size > piece_size; rest.data += piece_size, rest.size -= piece_size)
			add_copy(&pieces,
				 (struct pt_span){ rest.data, piece_size, rest.reference });
		add_copy(&pieces, rest);
	}
	return pieces;
}

static bool same_event(const struct pt_event *a, const struct pt_event *b)
{
	return a->tsc == b->tsc && a->kind == b->kind && a->payload == b->payload &&
	       a->ip == b->ip && a->exact_ip == b->exact_ip && a->repeat == b->repeat;
}

static void decode_both_ways(const struct setup *setup, const spans *whole)
{
	struct pt_config config = { setup->mtc_period % 16, setup->crystal_n, setup->crystal_d,
				    setup->base_ratio };
	spans pieces = cut_up(whole, setup->piece_size + 1);
	struct pt_decoder first, second;
	const struct pt_event *event;

	pt_decoder_init(&first, &config, whole->at, whole->n);
	pt_decoder_init(&second, &config, pieces.at, pieces.n);
	for (u64 before = 0; (event = pt_decoder_next(&first)); before = event->tsc) {
		const struct pt_event *again = pt_decoder_next(&second);

		require(event->tsc >= before && again && same_event(event, again));
	}
	require(!pt_decoder_next(&second));
	free_copies(&pieces);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct bytes input = bytes_at(data, size);
	struct setup setup;

	bytes_copy(&setup, sizeof(setup), take(&input, sizeof(setup)));

	spans given = read_spans(input), used = { 0 };

	vec_each(span, &given)
		vec_push(&used, *span);
	if (setup.snapshots & 1)
		used.n = overlap_remove(used.at, used.n);
	if (used.n)
		decode_both_ways(&setup, &used);
	vec_free(&used);
	free_copies(&given);
	return 0;
}
