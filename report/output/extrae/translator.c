#include "report/output/extrae/translator.h"

#include "lib/intern.h"
#include "model/runtime.h"
#include "report/output/extrae/vocabulary.h"
#include "report/output/labels.h"

/* Our values from which a thread's state and several of Extrae's types follow together. */
enum input {
	IN_CALL,
	IN_SITE,
	IN_USEFUL,
	IN_SUBSYSTEM,
	IN_TASK_LABEL,
	IN_TASK_SOURCE,
	IN_TASK_ID,
	IN_REGION,
	INPUTS,
};

static const u32 input_types[INPUTS] = { TYPE_MPI_CALL,	 TYPE_MPI_SITE,	  TYPE_USEFUL,
					 TYPE_SUBSYSTEM, TYPE_TASK_LABEL, TYPE_TASK_SOURCE,
					 TYPE_TASK_ID,	 TYPE_REGION };

struct drawn_thread {
	struct lane lane;
	u64 inputs[INPUTS];
	enum state state;
	u32 call_type; /* of the call that is drawn, or 0 */
	u32 cpu; /* the row of the one that it runs or last ran on, or 0 */
	bool is_on_cpu, is_dirty;
	/* Of the collective that it enters in this instant. */
	bool joins, is_root;
	u64 sent, received, communicator;
};

/* One of our tracks, and where its values go. */
struct source {
	const struct track *from;
	struct track *to; /* NULL if it only serves as an input */
	enum input input; /* or INPUTS */
	u64 *by_cpu; /* its values, if it is drawn on CPUs alone */
};

struct translator {
	struct timeline *timeline;
	const struct tasks *tasks;
	u64 now;
	size_t n_cpus;
	struct drawn_thread *threads; /* by Extrae's row */
	VEC(struct drawn_thread *) dirty;
	VEC(struct drawn_thread *) * by_cpu; /* those whose latest CPU it is */
	struct map sources, tracks; /* by type */
	VEC(struct source *) on_cpus;
	const struct track *inputs[INPUTS];
	u64 size, tag, posted; /* of the next arrow */
};

static struct track *track_of(struct translator *t, u32 type)
{
	if (unlikely(!map_get(&t->tracks, type)))
		map_put_ptr(&t->tracks, type, extrae_track(t->timeline, type));
	return map_ptr(&t->tracks, type);
}

static void set(struct translator *t, struct drawn_thread *thread, u32 type, u64 value)
{
	if (value || map_get(&t->tracks, type))
		chan_set(track_of(t, type), &thread->lane, value);
}

/* Draws a value that has an interned name, or 0 for NULL. */
static void set_name(struct translator *t, struct drawn_thread *thread, u32 type, const char *name)
{
	set(t, thread, type, name ? track_value(track_of(t, type), name) : 0);
}

static void set_labelled(struct translator *t, struct drawn_thread *thread, u32 type, u64 value,
			 const char *label)
{
	struct track *track = track_of(t, type);

	if (!track_recall(track, value)) {
		track_memorize(track, value, true);
		track_label(track, value, label);
	}
	chan_set(track, &thread->lane, value);
}

static const struct label *input_label(const struct translator *t,
				       const struct drawn_thread *thread, enum input input)
{
	return thread->inputs[input] ? track_find_label(t->inputs[input], thread->inputs[input])
				     : NULL;
}

static const char *input_name(const struct translator *t, const struct drawn_thread *thread,
			      enum input input)
{
	const struct label *label = input_label(t, thread, input);

	return label ? label->text : NULL;
}

static void draw_collective(struct translator *t, struct drawn_thread *thread)
{
	u64 communicator = map_get(&t->tasks->communicators, thread->communicator);

	chan_point(track_of(t, TYPE_EXTRAE_SENT), &thread->lane, thread->sent);
	chan_point(track_of(t, TYPE_EXTRAE_RECEIVED), &thread->lane, thread->received);
	if (thread->is_root)
		chan_point(track_of(t, TYPE_EXTRAE_ROOT), &thread->lane, 1);
	chan_point(track_of(t, TYPE_EXTRAE_COMMUNICATOR), &thread->lane, communicator);
}

static void draw_call(struct translator *t, struct drawn_thread *thread)
{
	struct extrae_call call = thread->inputs[IN_CALL] ? extrae_call(thread->inputs[IN_CALL])
							  : (struct extrae_call){ 0 };
	struct mpi_site site = mpi_site_of(input_label(t, thread, IN_SITE));

	if (thread->call_type)
		set(t, thread, thread->call_type, 0);
	thread->call_type = call.type;
	if (call.type)
		set_labelled(t, thread, call.type, call.value, mpi_call_name(call.value));
	if (thread->joins && call.type == TYPE_EXTRAE_COLLECTIVE)
		draw_collective(t, thread);
	thread->joins = false;
	thread->received = 0;
	set_name(t, thread, TYPE_EXTRAE_CALLER, site.function ?: site.line);
	set_name(t, thread, TYPE_EXTRAE_CALLER_LINE, site.line);
}

/* A parallel region's values stay while its threads run explicit tasks. */
static void draw_openmp(struct translator *t, struct drawn_thread *thread)
{
	const char *label = input_name(t, thread, IN_TASK_LABEL);
	const char *source = input_name(t, thread, IN_TASK_SOURCE);
	u64 subsystem = thread->inputs[IN_SUBSYSTEM];
	bool is_implicit = label && (streq(label, LABEL_PARALLEL) ||
				     skip_prefix(label, LABEL_PARALLEL " in "));
	bool is_explicit = label && !is_implicit && !streq(label, LABEL_SERIAL);
	bool is_first = t->tasks->layout->rows.at[thread->lane.row - 1].thread == 1;

	if (!is_explicit) {
		set(t, thread, TYPE_EXTRAE_PARALLEL, is_implicit && is_first ? 3 : 0);
		set_name(t, thread, TYPE_EXTRAE_PARALLEL_FUNCTION, is_implicit ? label : NULL);
		set_name(t, thread, TYPE_EXTRAE_PARALLEL_LINE, is_implicit ? source : NULL);
	}
	set_name(t, thread, TYPE_EXTRAE_TASK_FUNCTION, is_explicit ? label : NULL);
	set_name(t, thread, TYPE_EXTRAE_TASK_LINE, is_explicit ? source : NULL);
	set(t, thread, TYPE_EXTRAE_TASK_ID, is_explicit ? thread->inputs[IN_TASK_ID] : 0);
	set(t, thread, TYPE_EXTRAE_BARRIER, subsystem == SUBSYSTEM_BARRIER);
	set(t, thread, TYPE_EXTRAE_TASKWAIT,
	    subsystem == SUBSYSTEM_TASKWAIT || subsystem == SUBSYSTEM_TASKGROUP);
	set(t, thread, TYPE_EXTRAE_LOCK, subsystem == SUBSYSTEM_LOCK ? 3 : 0);
}

static enum extrae_state state_of(const struct drawn_thread *thread)
{
	u64 useful = thread->inputs[IN_USEFUL], subsystem = thread->inputs[IN_SUBSYSTEM];

	if (thread->inputs[IN_CALL])
		return extrae_call(thread->inputs[IN_CALL]).state;
	if (useful == USEFUL)
		return EXTRAE_RUNNING;
	if (useful == USEFUL_UNKNOWN)
		return EXTRAE_NOT_TRACING;
	if (thread->state == STATE_NOT_ALIVE)
		return EXTRAE_NOT_CREATED;
	if (useful == USEFUL_UNCOUNTED || subsystem == SUBSYSTEM_BUSY_WAIT)
		return EXTRAE_IDLE;
	return subsystem == SUBSYSTEM_FORK_JOIN ? EXTRAE_SCHEDULING : EXTRAE_SYNCHRONIZATION;
}

/* The records of one instant come in any order, so a thread is drawn once they are all there. */
static void draw_instant(struct translator *t)
{
	vec_each(each, &t->dirty) {
		struct drawn_thread *thread = *each;

		thread->is_dirty = false;
		lane_set_state(t->timeline, &thread->lane, (enum state)state_of(thread));
		draw_call(t, thread);
		if (t->inputs[IN_SUBSYSTEM])
			draw_openmp(t, thread);
		if (!thread->inputs[IN_CALL])
			set_name(t, thread, TYPE_EXTRAE_USER_FUNCTION,
				 input_name(t, thread, IN_REGION));
	}
	t->dirty.n = 0;
}

static void touch(struct translator *t, struct drawn_thread *thread)
{
	if (!thread->is_dirty)
		vec_push(&t->dirty, thread);
	thread->is_dirty = true;
}

static void pass_on(const struct source *source, struct drawn_thread *thread, u64 value)
{
	if (source->to->spec.flags & TRACK_POINTS)
		chan_point(source->to, &thread->lane, value);
	else
		chan_set(source->to, &thread->lane, value);
}

/* A thread shows what its CPU does even while it is off it, but for the interrupts there. */
static void show_cpu(const struct source *source, struct drawn_thread *thread)
{
	bool is_hidden = source->from->spec.type == TYPE_INTERRUPT && !thread->is_on_cpu;

	pass_on(source, thread, is_hidden ? 0 : source->by_cpu[thread->cpu]);
}

static void place(struct translator *t, struct drawn_thread *thread, u64 cpu)
{
	thread->is_on_cpu = cpu;
	if (cpu && cpu != thread->cpu) {
		vec_each(each, &t->by_cpu[thread->cpu])
			if (*each == thread)
				*each = t->by_cpu[thread->cpu].at[--t->by_cpu[thread->cpu].n];
		thread->cpu = cpu <= t->n_cpus ? cpu : 0;
		vec_push(&t->by_cpu[thread->cpu], thread);
	}
	vec_each(source, &t->on_cpus)
		if (!((*source)->to->spec.flags & TRACK_POINTS))
			show_cpu(*source, thread);
}

static void take_value(struct translator *t, struct drawn_thread *thread, const struct record *r)
{
	struct source *source = map_ptr(&t->sources, r->type);

	if (source && source->by_cpu && r->row <= t->n_cpus) {
		source->by_cpu[r->row] = r->value;
		vec_each(each, &t->by_cpu[r->row])
			show_cpu(source, *each);
	}
	if (!source || !thread)
		return;
	if (source->input < INPUTS) {
		thread->inputs[source->input] = r->value;
		touch(t, thread);
	}
	if (source->to)
		pass_on(source, thread, r->value);
	if (r->type == TYPE_PLACEMENT)
		place(t, thread, r->value);
}

static void take_annotation(struct translator *t, struct drawn_thread *thread,
			    const struct record *r)
{
	if (r->what == ANNOTATION_ARROW_SIZE) {
		t->size = r->value;
	} else if (r->what == ANNOTATION_ARROW_TAG) {
		t->tag = r->value;
	} else if (r->what == ANNOTATION_ARROW_POSTED) {
		t->posted = r->value;
	} else if (r->what == ANNOTATION_MPI_BYTES) {
		*(r->to_row & MPI_IS_RECEIVED ? &thread->received : &thread->sent) = r->value;
	} else if (r->what == ANNOTATION_MPI_COMMUNICATOR) {
		thread->joins = true;
		thread->is_root = r->to_row;
		thread->communicator = r->value;
	}
}

static void add_whole(struct timeline *timeline, u64 value, enum record_kind kind, u32 what,
		      u32 row, u32 to_row)
{
	stream_add(&timeline->stream, timeline->now, value,
		   record_packed(kind, RECORD_WHOLE, what, row, to_row));
}

static void draw_message(const struct translator *t, u32 from, u32 to, u64 end)
{
	struct timeline *timeline = t->timeline;
	u64 skip = timeline->skip;

	if (!to || timeline->muted || end >= skip + timeline->length)
		return;
	add_whole(timeline, t->size, RECORD_ANNOTATION, ANNOTATION_ARROW_SIZE, from, 0);
	add_whole(timeline, t->tag, RECORD_ANNOTATION, ANNOTATION_ARROW_TAG, from, 0);
	add_whole(timeline, MAX(t->posted, skip) - skip, RECORD_ANNOTATION, ANNOTATION_ARROW_POSTED,
		  from, 0);
	add_whole(timeline, end - skip, RECORD_ARROW, TAG_MESSAGE, from, to);
}

int translator_take(void *translator, const struct record *r)
{
	struct translator *t = translator;
	u32 row = t->tasks->rows[r->row];
	struct drawn_thread *thread = row ? &t->threads[row] : NULL;

	if (r->time > t->now) {
		draw_instant(t);
		timeline_advance(t->timeline, t->now = r->time);
	}
	if (r->kind == RECORD_EVENT) {
		take_value(t, thread, r);
	} else if (thread && r->kind == RECORD_ANNOTATION) {
		take_annotation(t, thread, r);
	} else if (thread && r->kind == RECORD_ARROW && r->what == TAG_MESSAGE) {
		draw_message(t, row, t->tasks->rows[r->to_row], r->value);
	} else if (thread && r->kind == RECORD_STATE) {
		thread->state = r->what;
		set_labelled(t, thread, TYPE_KERNEL_STATE, r->what, state_label(r->what));
		touch(t, thread);
	}
	return t->timeline->stream.failed ? -1 : 0;
}

/* The type that a track's values get, or 0 if they are not passed on as they are. */
static u32 new_type(const struct track_spec *spec)
{
	if (type_in_range(spec->type, TYPE_RANGE(TYPE_PAPI_COUNTER)))
		return spec->type - TYPE_PAPI_COUNTER + TYPE_EXTRAE_COUNTER;
	switch (spec->type) {
	case TYPE_SAMPLE:
		return TYPE_EXTRAE_SAMPLE;
	case TYPE_SAMPLED_CALLER:
		return TYPE_EXTRAE_SAMPLED_CALLER;
	case TYPE_SAMPLED_LINE:
		return TYPE_EXTRAE_SAMPLED_LINE;
	case TYPE_MPI_CALL:
	case TYPE_MPI_SITE:
	case TYPE_USEFUL:
	case TYPE_REGION:
	case TYPE_WAITING:
	case TYPE_TID:
		return 0;
	default:
		return spec->flags & (TRACK_AUXILIARY | FOLLOWS_WORKER) ? 0 : spec->type;
	}
}

static void add_source(struct translator *t, const struct track *from)
{
	struct source *source = NEW(struct source);
	struct track_spec spec = { new_type(&from->spec), from->spec.name, from->spec.title,
				   ON_THREADS | (from->spec.flags & TRACK_POINTS),
				   .decimals = from->spec.decimals };

	source->from = from;
	while (source->input < INPUTS && input_types[source->input] != from->spec.type)
		source->input++;
	if (source->input < INPUTS)
		t->inputs[source->input] = from;
	map_put_ptr(&t->sources, from->spec.type, source);
	if (!spec.type)
		return;
	source->to = timeline_add_track(t->timeline, spec);
	vec_each(label, &from->labels)
		track_label(source->to, label->value, label->text);
	if (from->drawn == BIT(APPLICATION_CPUS)) {
		source->by_cpu = xcalloc(t->n_cpus + 1, sizeof(*source->by_cpu));
		vec_push(&t->on_cpus, source);
	}
}

struct translator *translator_new(struct timeline *timeline, const struct tasks *tasks,
				  const struct model *model)
{
	struct translator *t = NEW(struct translator);
	bool has_counters = false;

	*t = (struct translator){ timeline, tasks, .n_cpus = layout_cpus(&model->timeline.layout) };
	t->threads = xcalloc(timeline->layout.rows.n + 1, sizeof(*t->threads));
	t->by_cpu = xcalloc(t->n_cpus + 1, sizeof(*t->by_cpu));
	vec_each(track, &model->timeline.tracks) {
		if (!(*track)->drawn)
			continue;
		add_source(t, *track);
		has_counters |= type_in_range((*track)->spec.type, TYPE_RANGE(TYPE_PAPI_COUNTER));
	}
	timeline_advance(timeline, 0);
	for (u32 row = 1; row <= timeline->layout.rows.n; row++) {
		t->threads[row].lane = (struct lane){ .row = row, .kind = LANE_THREAD };
		set(t, &t->threads[row], TYPE_EXTRAE_COUNTER_SET, has_counters);
	}
	return t;
}

void translator_finish(struct translator *t)
{
	draw_instant(t);
	timeline_advance(t->timeline, t->timeline->skip + t->timeline->length - 1);
}

void translator_free(struct translator *t)
{
	for (u32 row = 1; row <= t->timeline->layout.rows.n; row++)
		lane_free(&t->threads[row].lane);
	for (size_t cpu = 0; cpu <= t->n_cpus; cpu++)
		vec_free(&t->by_cpu[cpu]);
	map_each(slot, &t->sources)
		free(((struct source *)slot->ptr)->by_cpu);
	map_free_all(&t->sources);
	map_free(&t->tracks);
	vec_free(&t->on_cpus);
	vec_free(&t->dirty);
	free(t->by_cpu);
	free(t->threads);
	free(t);
}
