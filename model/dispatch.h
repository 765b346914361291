/* Binds hooks to classes once, and calls them for each event. */
#pragma once

#include "model/view.h"

/* Adds the model's own hooks. Call it before any view is added, so that they run first. */
void dispatch_add_model_hooks(struct model *model);

/* Binds the views' first-pass hooks to a class that has its fields, and calls them for an event. */
void dispatch_bind_first_pass(struct event_class *class);
void dispatch_first_pass(const struct event *event);

/* Binds the hooks of every open view to every class. */
void dispatch_bind(struct model *model);

/*
 * Fills in @step with the event's node, CPU and thread. The timeline, once it has started, moves to
 * @trace_time, and the model to the event's own time.
 */
void dispatch_begin(struct step *step, struct model *model, const struct event *event,
		    u64 trace_time);

static inline void dispatch_call(struct step *step, const struct event_class *class)
{
	for (step->binding = class->bindings; step->binding->call; step->binding++)
		step->binding->call(step);
}

void dispatch_to_every_cpu(struct step step);

static inline void dispatch_run(struct step *step)
{
	const struct event_class *class = step->event->class;

	/* An event without a time has no place on the timeline. */
	if (unlikely(!step->event->time) && !(class->flags & CLASS_SETUP))
		return;
	if (unlikely(!step->cpu) && (class->flags & CLASS_EVERY_CPU))
		dispatch_to_every_cpu(*step);
	else
		dispatch_call(step, class);
}

static inline void dispatch_model_event(struct node *node, enum model_event model_event,
					struct cpu *cpu, struct thread *thread)
{
	dispatch_call(&(struct step){ .node = node, .cpu = cpu, .thread = thread },
		      node->model_events[model_event]);
}
