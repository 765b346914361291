#include "views/user_event.h"

#include <fnmatch.h>

#include "lib/diag.h"

#define EXACT_IN_DOUBLE BIT(53)

/* These views are made at run time, so each keeps its own description with its state. */
struct user_event {
	struct view view;
	struct hook hook;
	struct track_spec track;
	bool warned;
};

static bool is_named(const struct field *field)
{
	return !field || field->kind != FIELD_NUMBER || field->meanings.n;
}

static const char *name_in(const struct step *step)
{
	const struct field *field = step_field(step, 0);

	if (!field)
		return step->event->class->name;
	if (field->kind != FIELD_NUMBER)
		return step_name(step, 0);
	return field_meaning(field, step_number(step, 0))
		       ?: intern_format("%lld", step_number(step, 0));
}

static void check_exact(struct user_event *self, u64 value)
{
	if (MIN(value, -value) <= EXACT_IN_DOUBLE || self->warned)
		return;
	self->warned = true;
	diag_warn(
		"--event %s has values beyond 2^53, which viewers round\n  --text prints them exactly.",
		self->track.title);
}

static void show(const struct step *step)
{
	struct track *track = step_track(step);
	u64 value =
		track->spec.fixed ? track_value(track, name_in(step)) : (u64)step_number(step, 0);

	if ((step->event->class->flags & CLASS_SILENT) || step->event->silent)
		return;
	check_exact(view_state(step), value);
	step_point(step, track, value);
}

static bool is_shown(const struct event_class *class)
{
	return class->occurs && !(class->flags & (CLASS_SILENT | CLASS_MODEL_EVENT));
}

static const struct event_class *find_class(const struct model *model, const char *pattern)
{
	vec_each(node, &model->nodes)
		vec_each(class, &(*node)->classes)
			if (is_shown(*class) && fnmatch(pattern, (*class)->name, 0) == 0)
				return *class;
	return NULL;
}

/* perf adds modifiers to the name of a counter, as in cpu-clock:pppH. */
static const char *allow_modifiers(const struct model *model, const char *pattern)
{
	const char *longer = intern_format("%s:*", pattern);
	const struct event_class *class = find_class(model, longer);

	return class && (class->flags & CLASS_SAMPLE) && !find_class(model, pattern) ? longer
										     : pattern;
}

static void report_no_class(const struct model *model, const char *wanted)
{
	buffer known = { 0 };

	vec_each(class, &model->nodes.at[0]->classes)
		if (is_shown(*class))
			buffer_printf(&known, " %s", (*class)->name);
	diag_error("--event %s: the recording has no such event\n  It has:%s", wanted,
		   known.n ? buffer_text(&known) : " none that --event can draw");
	vec_free(&known);
}

static void report_no_field(const struct event_class *class, const char *field)
{
	buffer known = { 0 };

	vec_each(each, &class->fields)
		buffer_printf(&known, " %s", each->name);
	diag_error("--event: %s has no field '%s'\n  It has:%s", class->name, field,
		   known.n ? buffer_text(&known) : " none");
	vec_free(&known);
}

int user_event_find(const struct model *model, const char *wanted, struct user_event_spec *spec)
{
	/* The names of PMU events have dots too. */
	const char *dot =
		find_class(model, allow_modifiers(model, wanted)) ? NULL : strrchr(wanted, '.');
	const char *pattern = allow_modifiers(model, dot ? intern_n(wanted, dot - wanted) : wanted);
	const struct event_class *class = find_class(model, pattern);
	const struct field *field = class && dot ? class_field(class, dot + 1) : NULL;

	if (!class || (dot && !field)) {
		if (class)
			report_no_field(class, dot + 1);
		else
			report_no_class(model, wanted);
		return -1;
	}
	*spec = (struct user_event_spec){ wanted, pattern, field ? field->name : NULL,
					  is_named(field) };
	return 0;
}

void user_event_view_add(struct model *model, const struct user_event_spec *spec, unsigned number)
{
	static const char *const none[] = { "None", NULL };
	struct user_event *self = NEW(struct user_event);

	self->track = (struct track_spec){
		TYPE_USER_EVENT + number,
		track_file_name(intern_format("event%u", number + 1), spec->wanted),
		spec->wanted,
		ON_CPUS | ON_THREADS | TRACK_POINTS |
			(spec->is_named ? TRACK_MAIN : TRACK_QUANTITY),
		spec->is_named ? none : NULL,
	};
	self->hook = (struct hook){ spec->pattern, show, FIELDS(spec->field) };
	self->view = (struct view){ .hooks = &self->hook, .n_hooks = 1, TRACK(self->track) };
	view_add(model, (struct view_entry){ &self->view })->state = self;
}
