/* What a view is made of. docs/architecture.md shows how to add one. */
#pragma once

#include "lib/intern.h"
#include "model/model.h"

#define HOOK_FIELDS 4

struct step;

struct binding {
	void (*call)(const struct step *step);
	const struct field *fields[HOOK_FIELDS];
	u64 memo; /* the hook's own, for this class of event */
	void *context; /* from the table */
};

/* What a hook is called with. */
struct step {
	const struct event *event; /* NULL for the model's notices */
	struct node *node;
	struct cpu *cpu; /* either may be NULL */
	struct thread *thread;
	struct binding *binding;
};

#define FIELDS(...) .fields = { __VA_ARGS__ }

struct hook {
	const char *event; /* a class's name, or a shell pattern */
	void (*call)(const struct step *step);
	const char *fields[HOOK_FIELDS]; /* one that ends in "?" may be absent */
	const char *needs; /* only where a class that fits this pattern was recorded */
	const char *when; /* only where one that fits this has events */
	const char *unless; /* and the opposite */
	bool paired; /* only where the exit that goes with this entry was recorded */
	bool (*suits)(const struct event_class *class); /* a further condition */
	u64 value; /* what the memo starts as */
	void *context; /* for a function that serves many lines */
};

#define HOOKS(table) .hooks = (table), .n_hooks = COUNT(table)
#define TRACKS(...) .tracks = ((struct track *const[]){ __VA_ARGS__, NULL })

struct view {
	const char *name;
	const char *about;
	const struct hook *hooks;
	size_t n_hooks;
	struct track *const *tracks;
	const char *needs; /* the view is left out unless some class fits this pattern */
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

static inline struct timeline *step_timeline(const struct step *step)
{
	return &step->node->model->timeline;
}

/* A point on the rows of both its CPU and its thread. */
static inline void step_point(const struct step *step, struct track *track, u64 value)
{
	chan_point(track, step->cpu ? &step->cpu->lane : NULL, value);
	chan_point(track, step->thread ? &step->thread->lane : NULL, value);
}

/* What "lost" is about. */
static inline bool step_lost_records(const struct step *step)
{
	return step_payload(step, struct loss_payload)->kind == LOSS_RECORDS ||
	       step_payload(step, struct loss_payload)->kind == LOSS_PAUSED;
}

static inline bool step_lost_pt(const struct step *step)
{
	enum loss_kind kind = step_payload(step, struct loss_payload)->kind;

	return kind != LOSS_RECORDS && kind != LOSS_PROGRAM;
}

/* Every view, in the order in which their hooks run, up to a NULL. */
extern const struct view *const all_views[];
