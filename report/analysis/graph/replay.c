#include "report/analysis/graph/replay.h"

#include "report/analysis/graph/entries.h"

struct replay {
	const struct scenarios *scenarios;
	struct replayed *rows, *needs; /* by row */
	struct replayed *slots;
	struct walk walk;
};

static inline void advance(struct replayed *clock, u64 ns, unsigned omitted)
{
	if (likely(!omitted))
		for (unsigned i = 0; i < SCENARIOS; i++)
			clock->time[i] += ns;
	else
		for (unsigned i = 0; i < SCENARIOS; i++)
			clock->time[i] += omitted & BIT(i) ? 0 : ns;
}

static inline void follow(struct replayed *clock, const struct replayed *other, unsigned omitted)
{
	for (unsigned i = 0; i < SCENARIOS; i++)
		clock->time[i] = MAX(clock->time[i], omitted & BIT(i) ? 0 : other->time[i]);
}

/* Advances a row by the last @ns of the path that leads to an entry. */
static void retrace(struct replay *r, u64 row, u64 place, u64 ns)
{
	const struct scenarios *s = r->scenarios;
	struct piece piece;

	for (walk_start(&r->walk, (struct position){ ns, place }, 0);
	     walk_next(&r->walk, &piece);) {
		unsigned omitted = s->omitted(s->context, &piece.cause, piece.end - piece.begin);

		if (piece.is_in_transfer && !(omitted & s->no_noise))
			omitted |= s->ideal_network;
		advance(&r->rows[row], piece.end - piece.begin, omitted);
	}
}

static inline void take_span(struct replay *r, const u8 **at, u64 head, u64 strand)
{
	entry_number(at);

	u64 ns = entry_number(at);
	struct span_cause cause;

	entry_cause(at, head, &cause);
	if (head & ENTRY_FLAG)
		entry_number(at);
	if (strand < STRAND_OUTSIDE)
		advance(&r->rows[strand], ns,
			r->scenarios->omitted(r->scenarios->context, &cause, ns));
}

static inline void take_time(struct replayed *clock, const struct replayed *other, bool keeps_later)
{
	if (keeps_later)
		follow(clock, other, 0);
	else
		*clock = *other;
}

/* Returns the entry's end. */
static inline u64 take_entry(struct replay *r, u64 place)
{
	const u8 *start = scratch_at(&r->walk.graph->log, place, false), *at = start;
	const struct short_span *span = entry_short_span(start);

	if (span) {
		struct span_cause cause;

		short_span_cause(span, &cause);
		advance(&r->rows[span->strand], span->ns,
			r->scenarios->omitted(r->scenarios->context, &cause, span->ns));
		return place + sizeof(*span);
	}

	u64 head = entry_number(&at), strand = entry_number(&at), ns;

	switch (head & ENTRY_KIND_MASK) {
	case ENTRY_SPAN:
		take_span(r, &at, head, strand);
		break;
	case ENTRY_JUMP:
		entry_number(&at);
		entry_number(&at);
		take_time(&r->rows[strand], &r->rows[entry_number(&at)], !(head & ENTRY_FLAG));
		break;
	case ENTRY_POINT:
		take_time(&r->slots[entry_number(&at)], &r->rows[strand], head & ENTRY_FLAG);
		break;
	case ENTRY_NEED:
		follow(&r->needs[strand], &r->slots[entry_number(&at)],
		       head & ENTRY_FLAG ? r->scenarios->ideal_network : 0);
		break;
	case ENTRY_GO_ON:
		r->rows[strand] = r->needs[strand];
		r->needs[strand] = (struct replayed){ 0 };
		__attribute__((fallthrough));
	case ENTRY_PREEMPTED:
		entry_number(&at);
		ns = entry_number(&at);
		for (int rest = 3; rest; rest--)
			entry_number(&at);
		retrace(r, strand, place, ns);
		break;
	}
	return place + (at - start);
}

struct replayed *graph_replay(struct graph *g, u32 n_rows, const struct scenarios *scenarios)
{
	struct replay r = {
		scenarios,
		xcalloc(n_rows + 1, sizeof(*r.rows)),
		xcalloc(n_rows + 1, sizeof(*r.needs)),
		xcalloc(g->n_slots + 1, sizeof(*r.slots)),
		{ g, .only_sums = true },
	};

	for (u64 end = 0; end < g->log.end && !g->log.error;)
		end = take_entry(&r, scratch_next(end));
	walk_free(&r.walk);
	free(r.needs);
	free(r.slots);
	return r.rows;
}
