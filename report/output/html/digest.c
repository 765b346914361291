#include "report/output/html/digest.h"

#define SERIES_LIMIT 32768
#define FIT_EVERY 262144 /* pieces */
#define LEAST_COST 8 /* of a piece, so that a limit on bytes is one on memory too */
#define SERIES_COST 8 /* its place and its length */
#define FINEST_SHIFT 24 /* a zone's first grain is about its length, shifted by this */

/* Keeps the rows of the slowest instances, and then takes a row from each application in turn. */
static void choose_rows(struct digest *d, const struct layout *layout,
			const struct prepass *prepass)
{
	size_t next[APPLICATIONS_LIMIT + 1] = { 0 }, kept = 0;

	d->places = xcalloc(layout->rows.n + 1, sizeof(*d->places));
	vec_each(slow, &prepass->focus) {
		kept += !d->places[slow->row];
		d->places[slow->row] = 1;
	}
	for (size_t row = layout->rows.n; row; row--)
		next[layout->rows.at[row - 1].application] = row;
	for (u32 turn = 0; kept < MIN(layout->rows.n, DIGEST_ROWS); turn++) {
		u32 application = turn % COUNT(next);
		size_t row = next[application];

		if (!row || row > layout->rows.n ||
		    layout->rows.at[row - 1].application != application)
			continue;
		next[application]++;
		kept += !d->places[row];
		d->places[row] = 1;
	}
	for (u32 row = 1; row <= layout->rows.n; row++) {
		if (!d->places[row])
			continue;
		vec_push(&d->rows, row);
		d->places[row] = d->rows.n;
	}
}

static int by_end(const void *a, const void *b)
{
	return COMPARE(((const struct stretch *)a)->end, ((const struct stretch *)b)->end);
}

/* The instances share half of the bytes: 1/2 + 1/3 + ... + 1/26 is less than 3. */
static void add_zone(struct digest *d, u64 begin, u64 end)
{
	size_t share = d->zones.n ? d->bytes / 2 / 3 / (d->zones.n + 1) : d->bytes / 2;

	vec_push(&d->zones, (struct zone){ begin, end, .share = share });
	vec_push(&d->stretches, (struct stretch){ begin });
	vec_push(&d->stretches, (struct stretch){ end });
	vec_sort(&d->stretches, by_end);
}

static void plan_zones(struct digest *d, const struct prepass *prepass)
{
	add_zone(d, 0, d->duration);
	for (size_t i = 0; i < MIN(prepass->focus.n, DIGEST_FOCUSED); i++) {
		struct interval around = interval_in_context(prepass->focus.at[i], d->duration);

		add_zone(d, around.begin, around.end);
	}
}

static struct digest_view *view_of(struct digest *d, u32 type)
{
	struct digest_view *view = map_ptr(&d->by_type, type);

	if (unlikely(!view)) {
		map_put_ptr(&d->by_type, type, view = NEW(struct digest_view));
		view->type = type;
		if (d->views.n < DIGEST_VIEWS)
			view->rows = xcalloc(d->rows.n + 1, sizeof(*view->rows));
		vec_push(&d->views, view);
	}
	return view;
}

void digest_start(struct digest *d, const struct timeline *timeline, const struct prepass *prepass)
{
	*d = (struct digest){ .duration = prepass->duration, .bytes = DIGEST_BYTES };
	vec_each(track, &timeline->tracks)
		if ((*track)->spec.flags & TRACK_AUXILIARY)
			map_put(&d->ignored, (*track)->spec.type, true);
	choose_rows(d, &timeline->layout, prepass);
	plan_zones(d, prepass);
	view_of(d, DIGEST_STATES);
}

void digest_start_single(struct digest *d, const struct digest *like, size_t bytes)
{
	*d = (struct digest){ .duration = like->duration, .bytes = bytes };
	vec_push(&d->rows, 1);
	vec_each(zone, &like->zones)
		add_zone(d, zone->begin, zone->end);
	view_of(d, DIGEST_STATES);
}

static void leave_out(struct digest *d, struct digest_view *view)
{
	for (size_t i = 0; view->rows && i < d->rows.n; i++) {
		vec_each(piece, &view->rows[i].pieces)
			free(piece->mix);
		vec_free(&view->rows[i].pieces);
	}
	free(view->rows);
	d->series -= view->used;
	*view = (struct digest_view){ view->type };
}

/*
 * Leaves out a whole view, since a view that lacked some rows would seem to say that nothing
 * happened there.
 */
static void leave_out_latest(struct digest *d)
{
	struct digest_view **view = vec_last(&d->views);

	while (!(*view)->rows)
		view--;
	leave_out(d, *view);
}

static void add_change(struct digest *d, u32 type, u32 place, u64 time, s64 value)
{
	struct digest_view *view = view_of(d, type);

	if (!view->rows)
		return;

	struct series *series = &view->rows[place - 1];

	view->used += !series->pieces.n;
	d->series += !series->pieces.n;
	vec_push(&series->pieces, (struct piece){ time, value });
	d->fresh++;
	if (unlikely(d->series > SERIES_LIMIT))
		leave_out_latest(d);
}

/* A state may be amended before it ends. It is then its row's last piece, which is never merged. */
static void close_state(struct digest *d, const struct record *r)
{
	u64 place = map_get(&d->open_states, r->time);

	if (!place)
		return;
	map_remove(&d->open_states, r->time);
	vec_last(&view_of(d, DIGEST_STATES)->rows[place - 1].pieces)->value = r->what;
}

void digest_add(struct digest *d, const struct record *records, size_t count, ticket first)
{
	for (const struct record *r = records; r < records + count; r++) {
		u32 place = d->places[r->row];

		if (r->kind == RECORD_STATE && r->phase == RECORD_CLOSE) {
			close_state(d, r);
		} else if (place && r->kind == RECORD_EVENT && !map_get(&d->ignored, r->type)) {
			add_change(d, r->type, place, r->time, (s64)r->value);
		} else if (place && r->kind == RECORD_STATE) {
			add_change(d, DIGEST_STATES, place, r->time, r->what);
			if (r->phase == RECORD_OPEN)
				map_put(&d->open_states, first + (r - records), place);
		}
	}
	if (d->fresh >= FIT_EVERY)
		digest_fit(d);
}

void digest_add_single(struct digest *d, u64 time, s64 value)
{
	add_change(d, DIGEST_STATES, 1, time, value);
	if (d->fresh >= FIT_EVERY)
		digest_fit(d);
}

/* Short pieces go together if they begin in the same grain, and end within the stretch. */
static const struct piece *end_of_run(const struct piece *first, const struct piece *last,
				      const struct stretch *stretch)
{
	u64 grain = stretch->finest->grain;
	const struct piece *p = first;

	while (p < last && (p->begin ^ first->begin) < grain && p[1].begin - p->begin < grain &&
	       p[1].begin <= stretch->end)
		p++;
	return MAX(p, first + 1);
}

static void thin_series(struct digest *d, struct series *series)
{
	const struct stretch *stretch = d->stretches.at;
	const struct piece *last = vec_last(&series->pieces);
	struct piece *out = series->pieces.at;
	u8 bytes[PIECE_SIZE];
	u64 previous = 0;

	for (const struct piece *p = out, *end; p <= last; p = end) {
		while (p->begin >= stretch->end && stretch < vec_last(&d->stretches))
			stretch++;
		end = end_of_run(p, last, stretch);
		*out = end > p + 1 ? piece_merge(p, end) : *p;

		size_t size = piece_encode(bytes, out, previous);

		stretch->finest->cost += MAX(size, LEAST_COST);
		previous = out++->begin;
	}
	series->pieces.n = out - series->pieces.at;
	if (series->pieces.room > 2 * series->pieces.n) {
		series->pieces.room = series->pieces.n;
		series->pieces.at = xrealloc(series->pieces.at, series->pieces.n, sizeof(*out));
	}
}

/* Merges by the present grains. Returns the cost of it all. */
static size_t thin(struct digest *d)
{
	size_t cost = 0;

	vec_each(stretch, &d->stretches) {
		stretch->finest = d->zones.at;
		vec_each(zone, &d->zones)
			if (zone->begin < stretch->end && stretch->end <= zone->end &&
			    zone->grain < stretch->finest->grain)
				stretch->finest = zone;
	}
	vec_each(zone, &d->zones)
		zone->cost = zone == d->zones.at ? d->series * SERIES_COST : 0;
	vec_each(view, &d->views)
		for (size_t i = 0; (*view)->rows && i < d->rows.n; i++)
			if ((*view)->rows[i].pieces.n)
				thin_series(d, &(*view)->rows[i]);
	vec_each(zone, &d->zones)
		cost += zone->cost;
	return cost;
}

/* Returns false if every zone that is over its share is as coarse as can be. */
static bool coarsen(struct digest *d)
{
	bool any = false;

	vec_each(zone, &d->zones) {
		if (zone->cost <= zone->share || zone->grain >= d->duration)
			continue;
		do
			zone->grain = 2 * zone->grain ?: 1;
		while (zone->grain < (zone->end - zone->begin) >> FINEST_SHIFT);
		any = true;
	}
	return any;
}

void digest_fit(struct digest *d)
{
	while (thin(d) > d->bytes)
		if (!coarsen(d))
			leave_out_latest(d);
	d->fresh = 0;
}

void digest_encode(const struct digest *d, const struct digest_view *view, buffer *out)
{
	u8 bytes[PIECE_SIZE];

	for (size_t i = 0; i < d->rows.n; i++) {
		const struct series *series = &view->rows[i];
		u64 previous = 0;

		if (series->pieces.n)
			buffer_add(out, bytes,
				   put_varint(put_varint(bytes, i), series->pieces.n) - bytes);
		vec_each(piece, &series->pieces) {
			buffer_add(out, bytes, piece_encode(bytes, piece, previous));
			previous = piece->begin;
		}
	}
}

void digest_free(struct digest *d)
{
	vec_each(view, &d->views)
		leave_out(d, *view);
	map_free_all(&d->by_type);
	map_free(&d->ignored);
	map_free(&d->open_states);
	vec_free(&d->views);
	vec_free(&d->rows);
	vec_free(&d->zones);
	vec_free(&d->stretches);
	free(d->places);
}
