/* Binds hooks to classes once, and calls them for each event. */
#pragma once

#include "model/hook.h"

typedef VEC(const struct view *) view_list;

/* Binds the model's hooks and those of @views, and adds the views' tracks to the timeline. */
void dispatch_bind(struct model *model, const view_list *views);

/*
 * Sets @step to who an event is about. Valid until the next one. The timeline moves to
 * @trace_time, and the model to the event's own.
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

	/* What has no time has no place on the timeline. */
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
