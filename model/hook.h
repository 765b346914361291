/* A hook is a function that is called for each event of some classes. */
#pragma once

#include "lib/intern.h"
#include "model/model.h"

#define HOOK_FIELDS 4

struct step;

/* A hook that is bound to one class of event. */
struct binding {
	void (*call)(const struct step *step);
	const struct field *fields[HOOK_FIELDS];
	u64 memo; /* the hook may keep anything here, for this class of event */
	struct track *track; /* the one that its line names */
	struct view_instance *view;
};

/* What a hook is called with. */
struct step {
	const struct event *event; /* NULL for the model's own events */
	struct node *node;
	struct cpu *cpu; /* either may be NULL */
	struct thread *thread;
	struct binding *binding;
};

#define FIELDS(...) .fields = { __VA_ARGS__ }

/* A line of a hook table. */
struct hook {
	const char *event; /* a class's name, or a shell pattern */
	void (*call)(const struct step *step);
	const char *fields[HOOK_FIELDS]; /* one that ends in "?" may be absent */
	const char *if_recorded; /* only where a class that fits this pattern was recorded */
	const char *when; /* only where a class that fits this pattern has events */
	const char *unless; /* only where no class that fits this pattern has events */
	bool (*suits)(const struct event_class *class); /* a further condition */
	bool paired; /* only where the exit that goes with this entry was recorded */
	unsigned track; /* what step_track() gives: a place in the view's TRACKS(), by default 0 */
	u64 value; /* what the memo starts as */
};

/* The hook's fields, by their place in FIELDS(). */
static inline s64 step_number(const struct step *step, int field)
{
	return field_number(step->binding->fields[field], step->event);
}

static inline const char *step_name(const struct step *step, int field)
{
	return field_name(step->binding->fields[field], step->event);
}

static inline const struct field *step_field(const struct step *step, int field)
{
	return step->binding->fields[field];
}

#define step_payload(step, type) ((const type *)(const void *)(step)->event->data)

static inline struct track *step_track(const struct step *step)
{
	return step->binding->track;
}

static inline struct timeline *step_timeline(const struct step *step)
{
	return &step->node->model->timeline;
}

/* A point on the rows of the event's CPU and thread, as far as the track's flags allow. */
static inline void step_point(const struct step *step, struct track *track, u64 value)
{
	if (step->cpu && (track->spec.flags & ON_CPUS))
		chan_point(track, &step->cpu->lane, value);
	if (step->thread && (track->spec.flags & ON_THREADS))
		chan_point(track, &step->thread->lane, value);
}

/* For a hook on "lost": whether the gap is in the kernel's records. */
static inline bool step_lost_records(const struct step *step)
{
	return step_payload(step, struct loss_payload)->kind == LOSS_RECORDS ||
	       step_payload(step, struct loss_payload)->kind == LOSS_PAUSED;
}

/* A pause is a gap in both the kernel's records and Intel PT. */
static inline bool loss_is_in_pt(enum loss_kind kind)
{
	return kind != LOSS_RECORDS && kind != LOSS_PROGRAM;
}

static inline bool step_lost_pt(const struct step *step)
{
	return loss_is_in_pt(step_payload(step, struct loss_payload)->kind);
}
