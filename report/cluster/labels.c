#include "report/cluster/labels.h"

#include "lib/diag.h"

/* The views deal these types to tracks as those come, so a title may have another on each node. */
static const struct type_range dealt_types[] = {
	{ TYPE_OTHER_COUNTER, TYPE_OTHER_COUNTER_LAST },
	{ TYPE_CHANNEL, TYPE_CHANNEL_LAST },
	{ TYPE_MARKED_COUNTER, TYPE_MARKED_COUNTER_LAST },
	{ TYPE_MARKED_COUNTER_UNKNOWN, TYPE_MARKED_COUNTER_UNKNOWN_LAST },
	{ TYPE_POLLED, TYPE_POLLED_LAST },
	{ TYPE_POLLED_UNKNOWN, TYPE_POLLED_UNKNOWN_LAST },
	{ TYPE_ENERGY, TYPE_ENERGY_LAST },
};

/* The reader's by_text has only the labels whose values came from track_value(). */
static void carry_track(struct wire *w, struct track *track)
{
	struct track_spec *spec = &track->spec;

	carry(w, spec->type);
	carry_name(w, &spec->name);
	carry_name(w, &spec->title);
	carry(w, spec->flags);
	carry(w, spec->arrows);
	carry(w, spec->decimals);
	carry(w, spec->unknown);
	carry(w, track->drawn);
	carry(w, track->covered);
	carry(w, track->least);
	carry(w, track->most);
	carry(w, track->total);
	carry_vec(w, &track->colors);
	carry_length(w, &track->labels);
	vec_each(label, &track->labels) {
		label->value = carry_number(w, label->value);
		label->kind = carry_number(w, label->kind);
		carry_name(w, &label->text);
		if (carry_number(w,
				 label->value && map_get(&track->by_text, (uintptr_t)label->text) ==
							 label->value))
			map_put(&track->by_text, (uintptr_t)label->text, label->value);
	}
}

static void carry_stacks(struct wire *w, struct stacks *stacks)
{
	carry_length(w, &stacks->functions);
	vec_each(function, &stacks->functions) {
		carry_name(w, &function->name);
		carry_name(w, &function->object);
		carry_name(w, &function->source);
		carry(w, function->in_kernel);
	}
	carry_length(w, &stacks->frames);
	vec_each(frame, &stacks->frames) {
		carry(w, frame->function);
		carry(w, frame->owner);
		carry(w, frame->is_inlined);
		carry_name(w, &frame->line);
	}
	carry_vec(w, &stacks->all);
}

void labels_tell(struct wire *w, struct model *model)
{
	carry_number(w, model->timeline.tracks.n);
	vec_each(track, &model->timeline.tracks)
		carry_track(w, *track);
	carry_number(w, model->timeline.names.n);
	vec_each(name, &model->timeline.names)
		carry_name(w, name);
	carry_number(w, model->workers);
	carry_number(w, !!model->stacks);
	if (model->stacks)
		carry_stacks(w, model->stacks);
}

static struct track *dealt_track(struct timeline *whole, struct type_range types,
				 struct track_spec spec)
{
	struct track *last = NULL;

	spec.type = types.first;
	vec_each(each, &whole->tracks) {
		const struct track_spec *other = &(*each)->spec;

		if (!type_in_range(other->type, types))
			continue;
		if (other->title == spec.title && other->decimals == spec.decimals)
			return *each;
		last = *each;
		spec.type++;
	}
	if (!last || spec.type < types.last)
		return timeline_add_track(whole, spec);
	if (spec.type > types.last)
		return last;
	if (!streq(spec.title, "Others"))
		diag_warn("%s and all that follow share one view, past the limit of %u", spec.title,
			  types.last - types.first);
	spec.title = intern("Others");
	return timeline_add_track(whole, spec);
}

static struct track *track_like(struct timeline *whole, const struct track *own)
{
	for (size_t i = 0; i < COUNT(dealt_types); i++)
		if (type_in_range(own->spec.type, dealt_types[i]))
			return dealt_track(whole, dealt_types[i], own->spec);
	return timeline_track(whole, own->spec.type) ?: timeline_add_track(whole, own->spec);
}

/* A value that means the same on all nodes keeps the label of the first that has it. */
static u64 join_label(struct track *track, const struct track *own, const struct label *label,
		      u64 base)
{
	u64 value = label->value ? label->value + base : 0;

	if (label->value && map_get(&own->by_text, (uintptr_t)label->text) == label->value) {
		value = track_value(track, label->text);
		track_set_kind(track, value, label->kind);
	} else if (!track_recall(track, value)) {
		track_label(track, value, label->text);
		vec_last(&track->labels)->kind = label->kind;
		track_memorize(track, value, true);
	}
	if (label->value < own->colors.n && own->colors.at[label->value] &&
	    !(value < track->colors.n && track->colors.at[value]))
		track_color(track, value, own->colors.at[label->value]);
	return value;
}

static void widen(struct track *track, u64 value)
{
	track->most = MAX(track->most, value);
	track->least = MIN(track->least - 1, value - 1) + 1;
}

static void join_track(struct timeline *whole, const struct track *own, struct renumbering *numbers)
{
	struct track *track = track_like(whole, own);
	struct track_numbers map = { own->spec.type, track->spec.type,
				     own->spec.type == TYPE_WORKER_ID ? numbers->workers : 0 };
	bool differs = map.type != map.own_type || map.base;

	for (size_t i = 0, fixed = track->by_key.n ? 0 : track->labels.n; i < fixed; i++)
		track_memorize(track, track->labels.at[i].value, true);
	vec_each(label, &own->labels) {
		u64 value = join_label(track, own, label, map.base);

		if (label->value >= own->least && label->value <= own->most)
			widen(track, value);
		if (!own->by_text.n)
			continue;
		differs |= value != label->value;
		while (map.values.n <= label->value)
			vec_push(&map.values, map.values.n);
		map.values.at[label->value] = value;
	}
	if (!own->by_text.n && own->most) {
		widen(track, own->least + map.base);
		widen(track, own->most + map.base);
	}
	track->drawn |= own->drawn;
	track->total += own->total;
	for (enum lane_kind kind = 0; kind < LANE_KINDS; kind++)
		track->covered[kind] += own->covered[kind];
	if (differs)
		vec_push(&numbers->tracks, map);
	else
		vec_free(&map.values);
}

void labels_join(struct wire *w, struct model *whole, struct renumbering *numbers)
{
	numbers->workers = whole->workers;
	for (u64 left = carry_number(w, 0); left; left--) {
		struct track *own = NEW(struct track);

		carry_track(w, own);
		join_track(&whole->timeline, own, numbers);
		track_free(own);
	}
	vec_push(&numbers->names, 0);
	for (u64 left = carry_number(w, 0); left; left--) {
		const char *name = NULL;

		carry_name(w, &name);
		vec_push(&numbers->names, timeline_name_id(&whole->timeline, name));
	}
	whole->workers += carry_number(w, 0);
	if (carry_number(w, 0)) {
		struct stacks *own = NEW(struct stacks);

		carry_stacks(w, own);
		numbers->stacks = stacks_merge(whole, own);
		stacks_free(own);
	}
}

void renumbering_carry(struct wire *w, struct renumbering *numbers)
{
	carry_length(w, &numbers->tracks);
	vec_each(track, &numbers->tracks) {
		carry(w, track->own_type);
		carry(w, track->type);
		carry(w, track->base);
		carry_vec(w, &track->values);
		if (wire_reads(w))
			map_put_ptr(&numbers->by_type, track->own_type, track);
	}
	carry_vec(w, &numbers->names);
	carry_vec(w, &numbers->stacks);
	carry(w, numbers->workers);
}

void renumbering_free(struct renumbering *numbers)
{
	vec_each(track, &numbers->tracks)
		vec_free(&track->values);
	vec_free(&numbers->tracks);
	vec_free(&numbers->names);
	vec_free(&numbers->stacks);
	map_free(&numbers->by_type);
}

void renumber_annotation(const struct renumbering *numbers, struct record *r)
{
	const u64 stack_mask = BIT(STACK_BITS) - 1;

	switch (r->what) {
	case ANNOTATION_REGION_BEGIN:
	case ANNOTATION_WAITING_BEGIN:
	case ANNOTATION_TASK_BEGIN:
	case ANNOTATION_FUTEX:
		r->value = key_pair(numbers->names.at[r->value >> 32],
				    numbers->names.at[(u32)r->value]);
		break;
	case ANNOTATION_TASK_PAUSE:
	case ANNOTATION_TASK_RESUME:
		r->value += key_pair(numbers->workers, 0);
		break;
	case ANNOTATION_SAMPLE:
	case ANNOTATION_LEFT_AT:
	case ANNOTATION_WOKEN_FROM:
		r->value = (r->value & ~stack_mask) | numbers->stacks.at[r->value & stack_mask];
		break;
	default:
		break;
	}
}
