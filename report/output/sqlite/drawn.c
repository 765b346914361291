#include "report/output/sqlite/drawn.h"

#ifdef HAVE_SQLITE3

#include "report/output/labels.h"

/* What one track shows on one row. */
struct shown {
	const struct track *track; /* NULL if the track is left out */
	u32 row;
	u64 since, value;
};

struct drawn {
	const struct timeline *timeline;
	u32 n_cpus;
	struct sql_table *states, *cpu_states, *values;
	struct map shown; /* by type and row */
};

/* The names are in tables of their own, since there may be a hundred million values. */
static const char intervals[] =
	"CREATE INDEX labels_by_value ON labels (track_id, value);"
	"CREATE VIEW intervals AS"
	" SELECT thread_id, cpu_id, v.track_id, tracks.name AS track, begin_ns, duration_ns,"
	" v.value, label, v.value * scale AS amount"
	" FROM track_values AS v JOIN tracks ON tracks.id = v.track_id"
	" LEFT JOIN labels ON labels.track_id = v.track_id AND labels.value = v.value";

static bool is_listed(const struct track *track)
{
	return track && track->drawn && !(track->spec.flags & TRACK_AUXILIARY);
}

static void write_tracks(struct database *db, const struct model *model)
{
	struct sql_table *tracks =
		sql_table_of(db, "tracks", { "id", NULL, UNIT_COUNT }, { "name", NULL, UNIT_TEXT },
			     { "title", NULL, UNIT_TEXT }, { "scale", NULL, UNIT_NUMBER });
	struct sql_table *labels =
		sql_table_of(db, "labels", { "track_id", NULL, UNIT_COUNT },
			     { "value", NULL, UNIT_COUNT }, { "label", NULL, UNIT_TEXT });

	vec_each(each, &model->timeline.tracks) {
		const struct track *track = *each;
		const struct track_spec *spec = &track->spec;

		if (!is_listed(track))
			continue;
		sql_table_add(tracks, cell_whole(spec->type), cell_text(spec->name),
			      cell_text(spec->title),
			      { spec->flags & TRACK_QUANTITY, .number = track_amount(track, 1) });
		vec_each(label, &track->labels)
			sql_table_add(labels, cell_whole(spec->type), cell_whole(label->value),
				      cell_text(label_text(label, model)));
	}
}

static struct sql_table *new_states(struct database *db, const char *name, const char *whose)
{
	return sql_table_of(db, name, { whose, NULL, UNIT_COUNT }, { "state", NULL, UNIT_TEXT },
			    { "begin_ns", NULL, UNIT_NS }, { "duration_ns", NULL, UNIT_NS });
}

static int take_state(const struct drawn *d, const struct record *r)
{
	const struct timeline *timeline = d->timeline;

	if (r->what == STATE_NOT_ALIVE || r->value == r->time ||
	    !(timeline->stated & BIT(timeline->layout.rows.at[r->row - 1].application)))
		return 0;
	return sql_table_add(r->row <= d->n_cpus ? d->cpu_states : d->states, cell_whole(r->row),
			     cell_text(state_label(r->what)), cell_whole(r->time),
			     cell_whole(r->value - r->time));
}

static int add_value(const struct drawn *d, const struct shown *shown, u64 end)
{
	bool is_cpu = shown->row <= d->n_cpus;

	return sql_table_add(d->values, cell_whole_if(!is_cpu, shown->row),
			     cell_whole_if(is_cpu, shown->row), cell_whole(shown->track->spec.type),
			     cell_whole(shown->since), cell_whole(end - shown->since),
			     cell_whole(shown->value));
}

/* A value of 0 is drawn as nothing. */
static int change_value(const struct drawn *d, struct shown *shown, u64 time, u64 value)
{
	if (value == shown->value)
		return 0;

	int err = shown->value ? add_value(d, shown, time) : 0;

	shown->since = time;
	shown->value = value;
	return err;
}

static int take_point(const struct drawn *d, struct shown *shown, const struct record *r)
{
	struct shown point = { shown->track, r->row, r->time, r->value };

	if (shown->track->spec.flags & TRACK_BACKWARD)
		point.since = shown->since;
	shown->since = r->time;
	return add_value(d, &point, r->time);
}

static struct shown *shown_at(struct drawn *d, u32 type, u32 row)
{
	struct shown *shown = map_ptr(&d->shown, key_pair(type, row));

	if (unlikely(!shown)) {
		const struct track *track = timeline_track(d->timeline, type);

		map_put_ptr(&d->shown, key_pair(type, row), shown = NEW(struct shown));
		*shown = (struct shown){ is_listed(track) ? track : NULL, row };
	}
	return shown;
}

static int take_record(void *context, const struct record *r)
{
	struct drawn *d = context;

	if (r->kind != RECORD_EVENT)
		return r->kind == RECORD_STATE ? take_state(d, r) : 0;

	struct shown *shown = shown_at(d, r->type, r->row);

	if (!shown->track)
		return 0;
	if (shown->track->spec.flags & (TRACK_POINTS | TRACK_BACKWARD))
		return take_point(d, shown, r);
	return change_value(d, shown, r->time, r->value);
}

int drawn_write(struct database *db, const struct model *model, const struct replay *replay)
{
	struct drawn d = { &model->timeline, layout_cpus(&model->timeline.layout) };

	d.states = new_states(db, "states", "thread_id");
	d.cpu_states = new_states(db, "cpu_states", "cpu_id");
	d.values = sql_table_of(db, "track_values", { "thread_id", NULL, UNIT_COUNT },
				{ "cpu_id", NULL, UNIT_COUNT }, { "track_id", NULL, UNIT_COUNT },
				{ "begin_ns", NULL, UNIT_NS }, { "duration_ns", NULL, UNIT_NS },
				{ "value", NULL, UNIT_COUNT });
	write_tracks(db, model);
	database_run(db, intervals);

	int err = replay_run(replay, take_record, &d);

	map_each(slot, &d.shown)
		err = err ?: change_value(&d, slot->ptr, model->timeline.now, 0);
	map_free_all(&d.shown);
	return err;
}

#endif
