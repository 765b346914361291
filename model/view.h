/*
 * A view is a constant description: a table of hooks, and the tracks that they draw. Each
 * conversion makes its own instance of it. docs/architecture.md shows how to add one.
 */
#pragma once

#include "lib/formats/needs.h"
#include "model/hook.h"

#define HOOKS(table) .hooks = (table), .n_hooks = COUNT(table)
#define FIRST_PASS(table) .first_pass = (table), .n_first_pass = COUNT(table)
#define TRACKS(table) .tracks = (table), .n_tracks = COUNT(table)
#define TRACK(spec) .tracks = &(spec), .n_tracks = 1
#define STATE(type) .state_size = sizeof(type)

struct view {
	const char *about; /* for --list-views */
	const struct hook *hooks;
	size_t n_hooks;
	const struct track_spec *tracks;
	size_t n_tracks;

	/* The rest is optional. */
	size_t state_size; /* of its private state, which starts as zeros */
	/*
	 * Hooks for the first pass, which shows events in any order. Their steps have no CPU,
	 * thread or track, and their lines take no conditions.
	 */
	const struct hook *first_pass;
	size_t n_first_pass;
	/* Runs between the passes, unless the view is left out. Only this step may add rows. */
	void (*open)(void *state, struct model *model);
	/*
	 * Each node of a cluster may have an instance of the view to itself. These two run on one
	 * further instance, whose model has all nodes. It gets what the others pass to
	 * view_relay(), in time order, and finishes after the last event.
	 */
	void (*take_relayed)(void *state, struct thread *thread, const void *payload);
	void (*finish)(void *state);
	/*
	 * For a view that goes by the time alone, and so opens only with all nodes: draws what is
	 * due by now, and returns when more is. One of its hooks calls it too.
	 */
	u64 (*draw_due)(struct view_instance *self, struct model *model);
	/* Frees what the state holds. It runs also if open() did not. */
	void (*close)(void *state);
};

/* A view as the registry lists it. */
struct view_entry {
	const struct view *view;
	const char *name; /* NULL for the model's own hooks, and for --event */
	need_set needs; /* the view is left out unless one of these may be met; 0 for always */
};

struct view_instance {
	struct view_entry entry;
	u32 index; /* in the model's views */
	bool is_open;
	void *state;
	struct track *tracks[]; /* in the order of the view's table, once it is open */
};

/*
 * Adds an instance of a view to the model, which owns it. Hooks run in the order in which their
 * views were added. A view that has first-pass hooks must be added before any source is opened.
 */
struct view_instance *view_add(struct model *model, struct view_entry entry);
/* Opens each view whose needs may be met. Call it after the first pass, before rows_assign(). */
void views_open(struct model *model);
/* Draws tracks as unknown on the CPUs where they were not recorded. Call it after sched_start(). */
void views_start(struct model *model);
/* Call it after the last event of all nodes. */
void views_finish(struct model *model);
void views_free(struct model *model);

#define RELAY_SIZE 48 /* bytes, at most */

/* Passes a payload about the step's thread to the view's take_relayed(). It holds no pointer. */
void view_relay(const struct step *step, const void *payload, size_t size);

/* Where that goes from a node that is converted apart. */
struct relay {
	void (*send)(struct relay *self, const struct view_instance *view,
		     const struct thread *thread, const void *payload, size_t size);
};

/* Whether any of the view's own tracks has a record. */
bool view_has_drawn(const struct view_instance *instance);

/* One of the tracks of the hook's view, by its place in TRACKS(). */
static inline struct track *view_track(const struct step *step, size_t index)
{
	return step->binding->view->tracks[index];
}

/* The private state of the hook's view. */
static inline void *view_state(const struct step *step)
{
	return step->binding->view->state;
}
