#include "model/dispatch.h"

#include <fnmatch.h>

#include "lib/diag.h"
#include "model/sched.h"

/* The model keeps itself up to date through hook tables, which run before those of any view. */
extern const struct view model_gaps, model_tasks, model_sched, model_sleep, model_runtime,
	model_marks;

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

/* Answers that hold for a whole node. Working them out for each class would take quadratic time. */
struct node_facts {
	struct map names; /* of its classes */
	struct map suited; /* by hook: 1 + whether its conditions hold */
};

static bool suits_node(struct node_facts *facts, const struct hook *hook, const struct node *node)
{
	if (!map_get(&facts->suited, (uintptr_t)hook)) {
		bool suited = (!hook->if_recorded || node_class(node, hook->if_recorded, false)) &&
			      (!hook->when || node_class(node, hook->when, true)) &&
			      !(hook->unless && node_class(node, hook->unless, true));

		map_put(&facts->suited, (uintptr_t)hook, 1 + suited);
	}
	return map_get(&facts->suited, (uintptr_t)hook) - 1;
}

/* Says once for each class, and only where it matters, why it is not drawn. */
static void complain(struct event_class *class, const char *why, const char *what)
{
	if (class->occurs && !(class->flags & CLASS_COMPLAINED))
		diag_warn("%s is not drawn: %s %s", class->name, why, what);
	class->flags |= CLASS_COMPLAINED;
}

static bool applies(struct node_facts *facts, const struct hook *hook, struct event_class *class)
{
	bool is_model_event = class->flags & CLASS_MODEL_EVENT;

	if (is_model_event ? !streq(hook->event, class->name) : !class_fits(class, hook->event))
		return false;
	if (hook->suits && !hook->suits(class))
		return false;
	if (!suits_node(facts, hook, class->node))
		return false;
	if (hook->paired && !map_get(&facts->names, (uintptr_t)exit_of(class->name))) {
		/* These have no exit to record: the call never returns. */
		if (fnmatch("*:sys_enter_exit*", class->name, 0) == 0)
			return true;
		complain(class, "the recording lacks", exit_of(class->name) ?: "its exit");
		return false;
	}
	return true;
}

static void bind_hook(binding_list *list, struct view_instance *instance, const struct hook *hook,
		      struct event_class *class)
{
	struct binding binding = { .call = hook->call, .memo = hook->value, .view = instance };
	const char *missing = class_bind(class, hook->fields, HOOK_FIELDS, binding.fields);

	if (instance->entry.view->n_tracks)
		binding.track = instance->tracks[hook->track];
	if (missing)
		complain(class, "its format has no field", missing);
	else
		vec_push(list, binding);
}

static void bind_class(struct node_facts *facts, struct event_class *class)
{
	binding_list list = { 0 };

	vec_each(instance, &class->node->model->views) {
		const struct view *view = (*instance)->entry.view;

		for (size_t i = 0; (*instance)->is_open && i < view->n_hooks; i++)
			if (applies(facts, &view->hooks[i], class))
				bind_hook(&list, *instance, &view->hooks[i], class);
	}
	class->flags |= list.n ? CLASS_HOOKED : 0;
	vec_push(&list, (struct binding){ 0 });
	class->bindings = list.at;
}

static void bind_node(struct node *node)
{
	struct node_facts facts = { 0 };

	vec_each(class, &node->classes)
		map_put(&facts.names, (uintptr_t)(*class)->name, true);
	vec_each(class, &node->classes)
		bind_class(&facts, *class);
	map_free(&facts.names);
	map_free(&facts.suited);
}

void dispatch_add_model_hooks(struct model *model)
{
	static const struct view *const own[] = { &model_gaps,	&model_tasks,	&model_sched,
						  &model_sleep, &model_runtime, &model_marks };

	for (size_t i = 0; i < COUNT(own); i++)
		view_add(model, (struct view_entry){ own[i] });
}

void dispatch_bind_first_pass(struct event_class *class)
{
	binding_list list = { 0 };

	vec_each(instance, &class->node->model->views) {
		const struct view *view = (*instance)->entry.view;

		for (size_t i = 0; i < view->n_first_pass; i++) {
			const struct hook *hook = &view->first_pass[i];
			struct binding binding = { hook->call, .memo = hook->value,
						   .view = *instance };

			/* The second pass warns of a field that is missing. */
			if (class_fits(class, hook->event) &&
			    !class_bind(class, hook->fields, HOOK_FIELDS, binding.fields))
				vec_push(&list, binding);
		}
	}
	if (list.n)
		vec_push(&list, (struct binding){ 0 });
	free(class->first_pass);
	class->first_pass = list.at;
}

void dispatch_first_pass(const struct event *event)
{
	struct step step = { .event = event, .node = event->class->node };

	for (step.binding = event->class->first_pass; step.binding->call; step.binding++)
		step.binding->call(&step);
}

void dispatch_bind(struct model *model)
{
	vec_each(node, &model->nodes)
		bind_node(*node);
}

void dispatch_begin(struct step *step, struct model *model, const struct event *event,
		    u64 trace_time)
{
	struct node *node = event->class->node;
	struct cpu *cpu = node_cpu(node, event->cpu);
	struct thread *current = cpu ? cpu->current : NULL;

	*step = (struct step){ .event = event, .node = node, .cpu = cpu };
	model->now = event->time;
	if (likely(model->timeline.started))
		timeline_advance(&model->timeline, trace_time);

	if (event->thread)
		step->thread = node_touch(node, event->thread);
	else if (event->kernel_tid == NO_ID)
		step->thread = node_thread(node, step->cpu, event->tid);
	else if (likely(current && current->kernel_tid == event->kernel_tid))
		step->thread = current;
	else
		step->thread = node_kernel_thread(node, step->cpu, event->kernel_tid);

	if (unlikely(!step->cpu) && step->thread && !(event->class->flags & CLASS_EVERY_CPU))
		step->cpu = step->thread->cpu;
	else if (unlikely(!current) && (event->class->flags & CLASS_ON_CPU) && event->time)
		sched_learn_current(step);
}

void dispatch_to_every_cpu(struct step step)
{
	vec_each(cpu, &step.node->cpus) {
		step.cpu = *cpu;
		if (step.cpu)
			dispatch_call(&step, step.event->class);
	}
}
