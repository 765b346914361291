#include "model/dispatch.h"

#include <fnmatch.h>

#include "lib/diag.h"
#include "model/parts.h"

typedef VEC(struct binding) binding_list;

/* The name of the class that ends what @name begins, or NULL. */
static const char *exit_of(const char *name)
{
	const char *enter = strstr(name, "sys_enter");

	if (enter)
		return intern_format("%.*ssys_exit%s", (int)(enter - name), name,
				     enter + strlen("sys_enter"));
	if (ends_with(name, "_entry"))
		return intern_format("%.*s_exit", (int)(strlen(name) - strlen("_entry")), name);
	if (ends_with(name, "_begin"))
		return intern_format("%.*s_end", (int)(strlen(name) - strlen("_begin")), name);
	return NULL;
}

/* What is known of a node's classes, which are too many to go through for each of them. */
struct survey {
	struct map names, suited; /* by hook: 1 + whether its conditions hold */
};

static bool suits_node(struct survey *survey, const struct hook *hook, const struct node *node)
{
	if (!map_get(&survey->suited, (uintptr_t)hook)) {
		bool suited = (!hook->needs || node_class(node, hook->needs, false)) &&
			      (!hook->when || node_class(node, hook->when, true)) &&
			      !(hook->unless && node_class(node, hook->unless, true));

		map_put(&survey->suited, (uintptr_t)hook, 1 + suited);
	}
	return map_get(&survey->suited, (uintptr_t)hook) - 1;
}

/* Says once for each class, and only where it matters, why it is not drawn. */
static void complain(struct event_class *class, const char *why, const char *what)
{
	if (class->occurs && !(class->flags & CLASS_COMPLAINED))
		diag_warn("%s is not drawn: %s %s", class->name, why, what);
	class->flags |= CLASS_COMPLAINED;
}

static bool applies(struct survey *survey, const struct hook *hook, struct event_class *class)
{
	bool is_model_event = class->flags & CLASS_MODEL_EVENT;

	if (is_model_event ? !streq(hook->event, class->name) : !class_fits(class, hook->event))
		return false;
	if (hook->suits && !hook->suits(class))
		return false;
	if (!suits_node(survey, hook, class->node))
		return false;
	if (hook->paired && !map_get(&survey->names, (uintptr_t)exit_of(class->name))) {
		/* These have no exit to record: the call never returns. */
		if (fnmatch("*:sys_enter_exit*", class->name, 0) == 0)
			return true;
		complain(class, "the recording lacks", exit_of(class->name) ?: "its exit");
		return false;
	}
	return true;
}

static void bind_view(struct survey *survey, binding_list *list, const struct view *view,
		      struct event_class *class)
{
	for (const struct hook *hook = view->hooks; hook < view->hooks + view->n_hooks; hook++) {
		struct binding binding = { .call = hook->call,
					   .context = hook->context,
					   .memo = hook->value };

		if (!applies(survey, hook, class))
			continue;

		const char *missing = class_bind(class, hook->fields, HOOK_FIELDS, binding.fields);

		if (missing)
			complain(class, "its format has no field", missing);
		else
			vec_push(list, binding);
	}
}

static void bind_class(struct survey *survey, struct event_class *class, const view_list *views)
{
	binding_list list = { 0 };

	for (const struct view *const *part = model_before; *part; part++)
		bind_view(survey, &list, *part, class);
	vec_each(view, views)
		bind_view(survey, &list, *view, class);
	vec_push(&list, (struct binding){ 0 });
	class->bindings = list.at;
}

static void bind_node(struct node *node, const view_list *views)
{
	struct survey survey = { 0 };

	vec_each(class, &node->classes)
		map_put(&survey.names, (uintptr_t)(*class)->name, true);
	vec_each(class, &node->classes)
		bind_class(&survey, *class, views);
	map_free(&survey.names);
	map_free(&survey.suited);
}

/* Every lane has room for every track, so a view that no event can reach gets none. */
static bool can_draw(const struct model *model, const struct view *view)
{
	vec_each(node, &model->nodes)
		if (!view->needs || node_class(*node, view->needs, false))
			return true;
	return false;
}

void dispatch_bind(struct model *model, const view_list *views)
{
	view_list useful = { 0 };

	vec_each(view, views) {
		if (!can_draw(model, *view))
			continue;
		vec_push(&useful, *view);
		for (struct track *const *track = (*view)->tracks; track && *track; track++)
			timeline_add_track(&model->timeline, *track);
	}
	vec_each(node, &model->nodes)
		bind_node(*node, &useful);
	vec_free(&useful);
}

void dispatch_begin(struct step *step, struct model *model, const struct event *event,
		    u64 trace_time)
{
	struct node *node = event->class->node;
	struct cpu *cpu = node_cpu(node, event->cpu);
	struct thread *current = cpu ? cpu->current : NULL;

	*step = (struct step){ .event = event, .node = node, .cpu = cpu };
	model->now = event->time;
	if (likely(model->timeline.started) ||
	    (event->time && !(event->class->flags & CLASS_SETUP)))
		timeline_advance(&model->timeline, trace_time);

	if (event->thread)
		step->thread = node_in_play(node, event->thread);
	else if (event->kernel_tid == NO_ID)
		step->thread = node_thread(node, step->cpu, event->tid);
	else if (likely(current && current->kernel_tid == event->kernel_tid))
		step->thread = current;
	else
		step->thread = node_kernel_thread(node, step->cpu, event->kernel_tid);

	if (unlikely(!step->cpu) && step->thread && !(event->class->flags & CLASS_EVERY_CPU))
		step->cpu = step->thread->cpu;
	else if (unlikely(!current) && (event->class->flags & CLASS_ON_CPU) && event->time)
		sched_glimpse(step);
}

void dispatch_to_every_cpu(struct step step)
{
	vec_each(cpu, &step.node->cpus) {
		step.cpu = *cpu;
		if (step.cpu)
			dispatch_call(&step, step.event->class);
	}
}
