#include "model/view.h"

#include "model/coverage.h"

struct view_instance *view_add(struct model *model, struct view_entry entry)
{
	struct view_instance *instance =
		xcalloc(1, sizeof(*instance) + entry.view->n_tracks * sizeof(*instance->tracks));

	instance->entry = entry;
	instance->index = model->views.n;
	if (entry.view->state_size)
		instance->state = xcalloc(1, entry.view->state_size);
	vec_push(&model->views, instance);
	return instance;
}

void views_open(struct model *model)
{
	vec_each(each, &model->views) {
		struct view_instance *instance = *each;
		const struct view *view = instance->entry.view;

		/* Every lane has room for every track, so a view that no event can reach gets none.
		 */
		if (instance->entry.needs && !(model->survey.may_meet & instance->entry.needs))
			continue;
		if (view->draw_due && model->relay)
			continue;
		instance->is_open = true;
		for (size_t i = 0; i < view->n_tracks; i++)
			instance->tracks[i] = timeline_add_track(&model->timeline, view->tracks[i]);
		if (view->open)
			view->open(instance->state, model);
	}
}

static void start_track(struct model *model, struct track *track, need_set needs_of_view)
{
	if (!(model->survey.has_events & needs_of_view))
		return;
	vec_each(node, &model->nodes) {
		bool is_recorded = node_meets_any(*node, needs_of_view);

		vec_each(cpu, &(*node)->cpus)
			if (*cpu && !(is_recorded && (*cpu)->active))
				chan_set(track, &(*cpu)->lane, track->spec.unknown);
	}
}

void views_start(struct model *model)
{
	vec_each(each, &model->views)
		for (size_t i = 0; (*each)->is_open && i < (*each)->entry.view->n_tracks; i++)
			if ((*each)->tracks[i]->spec.unknown)
				start_track(model, (*each)->tracks[i], (*each)->entry.needs);
}

void view_relay(const struct step *step, const void *payload, size_t size)
{
	struct model *model = step->node->model;
	struct view_instance *instance = step->binding->view;

	if (unlikely(model->relay))
		model->relay->send(model->relay, instance, step->thread, payload, size);
	else
		instance->entry.view->take_relayed(instance->state, step->thread, payload);
}

void views_finish(struct model *model)
{
	vec_each(each, &model->views)
		if ((*each)->is_open && (*each)->entry.view->finish)
			(*each)->entry.view->finish((*each)->state);
}

void views_free(struct model *model)
{
	vec_each(each, &model->views) {
		if ((*each)->entry.view->close)
			(*each)->entry.view->close((*each)->state);
		free((*each)->state);
		free(*each);
	}
	vec_free(&model->views);
}

bool view_has_drawn(const struct view_instance *instance)
{
	for (size_t i = 0; instance->is_open && i < instance->entry.view->n_tracks; i++)
		if (instance->tracks[i]->drawn)
			return true;
	return false;
}
