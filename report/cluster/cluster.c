#include "report/cluster/cluster.h"

#include <sys/stat.h>

#include "lib/heap.h"
#include "model/program.h"
#include "report/cluster/slices.h"
#include "report/cluster/stages.h"
#include "report/cluster/weave.h"

#define TEAM_WITH_FREE_ROOT 5 /* from this size on, a busy root leaves the nodes to the others */
#define OPENING_BYTES (256 * KIB) /* an input costs as much as so many bytes in it */

struct cluster {
	struct crew crew;
	struct pass *whole;
};

static int run_stage(struct cluster *c, enum stage_name name)
{
	buffer command = { 0 };
	struct wire w = command_begin(&command, COMMAND_STAGE);

	carry_number(&w, name);
	command_send(c->crew.team, &command);
	return crew_run(&c->crew, &stages[name]);
}

static struct member *add_member(struct cluster *c, struct node *node)
{
	struct member *member = NEW(struct member);

	*member = (struct member){ c->crew.members.n, 0, &c->crew, c->whole, node };
	vec_push(&c->crew.members, member);
	return member;
}

static int by_size(const void *pa, const void *pb)
{
	const struct member *a = *(struct member *const *)pa, *b = *(struct member *const *)pb;

	return COMPARE(b->size, a->size) ?: COMPARE(a->id, b->id);
}

/* The largest nodes are dealt first, each to the process that has least so far. */
static void open_crew(struct cluster *c)
{
	const struct team *team = c->crew.team;
	VEC(struct member *) members = { 0 };
	buffer command = { 0 };
	struct wire w = command_begin(&command, COMMAND_OPEN);
	heap loads = { 0 };

	for (unsigned rank = c->crew.first_worker; rank < team->size; rank++)
		heap_push(&loads, (struct heap_entry){ 0, team->size - rank });
	vec_each(member, &c->crew.members)
		vec_push(&members, *member);
	vec_sort(&members, by_size);
	for (size_t i = 0; loads.n && i < members.n; i++) {
		struct heap_entry least = *loads.at;

		members.at[i]->owner = team->size - least.rank;
		least.time += members.at[i]->size + OPENING_BYTES;
		heap_replace(&loads, least);
	}
	vec_free(&members);
	vec_free(&loads);
	crew_open(&c->crew, &w);
	command_send(team, &command);
}

static void close_crew(struct cluster *c)
{
	buffer command = { 0 };

	command_begin(&command, COMMAND_CLOSE);
	command_send(c->crew.team, &command);
	crew_close(&c->crew);
}

struct input {
	struct node_identity identity;
	u64 size;
};

/*
 * Returns what each input says of itself, or NULL unless all can be read alone. Where each node has
 * one input, that is dealt to the process that will get the node.
 */
static struct input *identify(struct cluster *c)
{
	const strings *paths = &c->whole->settings.inputs;
	struct input *inputs = xcalloc(paths->n, sizeof(*inputs));

	vec_each(path, paths) {
		struct member *member = add_member(c, NULL);
		struct stat st;

		member->size = stat(*path, &st) ? 0 : st.st_size;
		vec_push(&member->inputs, *path);
	}
	open_crew(c);

	bool are_known = !run_stage(c, STAGE_IDENTIFY);

	vec_each(member, &c->crew.members) {
		if (are_known && (*member)->is_absent && (*member)->size)
			diag_warn("process %u does not find %s, so only one process converts\n"
				  "  Put the inputs where all processes see them.",
				  (*member)->owner, (*member)->inputs.at[0]);
		are_known &= (*member)->is_identified;
		inputs[(*member)->id] = (struct input){ (*member)->identity, (*member)->size };
	}
	close_crew(c);
	if (are_known)
		return inputs;
	free(inputs);
	return NULL;
}

static bool are_of_one_node(const struct input *inputs, size_t count)
{
	struct model trial = { 0 };

	for (size_t i = 0; i < count && trial.nodes.n < 2; i++)
		model_recorded_node(&trial, &inputs[i].identity);

	bool is_one = trial.nodes.n == 1;

	model_free(&trial);
	return is_one;
}

struct cluster *cluster_new(struct pass *whole, const struct team *team, unsigned jobs,
			    bool root_is_busy)
{
	const strings *paths = &whole->settings.inputs;
	struct cluster *c = NEW(struct cluster);

	*c = (struct cluster){ { team, jobs, root_is_busy && team->size >= TEAM_WITH_FREE_ROOT,
				 .whole = &whole->model.timeline },
			       whole };

	struct input *inputs = paths->n > 1 ? identify(c) : NULL;

	if (!inputs || are_of_one_node(inputs, paths->n)) {
		free(inputs);
		free(c);
		return NULL;
	}
	for (size_t i = 0; i < paths->n; i++) {
		struct node *node = model_recorded_node(&whole->model, &inputs[i].identity);
		struct member *member = node->serial > c->crew.members.n
						? add_member(c, node)
						: c->crew.members.at[node->serial - 1];

		vec_push(&member->inputs, paths->at[i]);
		member->size += inputs[i].size;
	}
	free(inputs);
	open_crew(c);
	return c;
}

int cluster_open(struct cluster *c)
{
	const struct pass_settings *settings = &c->whole->settings;

	c->whole->model.date = source_date(settings->inputs.at[0]);
	return run_stage(c, STAGE_OPEN) ?: program_find(&c->whole->model, &settings->programs);
}

static int by_node(const void *pa, const void *pb)
{
	const struct member *a = *(struct member *const *)pa, *b = *(struct member *const *)pb;

	return COMPARE(a->node->number, b->node->number);
}

int cluster_open_views(struct cluster *c)
{
	vec_sort(&c->crew.members, by_node);
	return run_stage(c, STAGE_OPEN_VIEWS);
}

static void carry_whole(struct wire *w, struct crew *crew)
{
	carry_layout(w, &crew->whole->layout);
	if (!carry_number(w, !!crew->types))
		return;
	crew->types = crew->types ?: xcalloc(TYPE_SLOTS, 1);
	carry_bytes(w, crew->types, TYPE_SLOTS);
}

static void share_rows(struct cluster *c, const output_list *outputs)
{
	buffer command = { 0 };
	struct wire w = command_begin(&command, COMMAND_LAYOUT);

	timeline_take_rows(c->crew.whole);
	c->crew.types = types_read_by(outputs);
	if (c->crew.team->size > 1)
		carry_whole(&w, &c->crew);
	command_send(c->crew.team, &command);
}

/* The root draws states only on the rows that belong to no node. */
static void keep_other_rows(struct cluster *c)
{
	row_list *own = &c->crew.whole->own_rows;
	size_t kept = 0;

	vec_each(member, &c->crew.members)
		vec_each(row, &(*member)->rows)
			own->at[*row - 1] = 0;
	vec_each(row, own)
		if (*row)
			own->at[kept++] = *row;
	own->n = kept;
}

static int draw_across_nodes(struct cluster *c, struct kept_stream *own)
{
	struct model *model = &c->whole->model;
	VEC(const struct journal *) relayed = { 0 };

	vec_each(member, &c->crew.members)
		vec_push(&relayed, vec_last(&(*member)->journals));
	keep_other_rows(c);
	own->types = c->crew.types;
	vec_push(&model->timeline.stream.outputs, &own->output);
	pass_open_timeline(c->whole, false);
	timeline_advance(&model->timeline, c->whole->origin);
	model->timeline.stream.own_origin = model->timeline.stream.origin;
	relays_take(model, relayed.at, c->whole->reached);
	views_finish(model);
	timeline_close(&model->timeline);
	journal_flush(&own->records);
	vec_free(&relayed);
	return c->crew.store.error ? store_failed(c->crew.store.error) : 0;
}

int cluster_convert(struct cluster *c)
{
	struct stream *stream = &c->whole->model.timeline.stream;
	output_list outputs = stream->outputs;
	struct kept_stream own;

	stream->outputs = (output_list){ 0 };
	kept_stream_init(&own, &c->crew.store, ROOT_RUN);
	share_rows(c, &outputs);
	pass_fix_origin(c->whole);

	int err = run_stage(c, STAGE_RUN);

	vec_each(member, &c->crew.members)
		(*member)->end = c->whole->reached;
	err = err ?: run_stage(c, STAGE_END) ?: run_stage(c, STAGE_RENUMBER);
	err = err ?: draw_across_nodes(c, &own) ?: slices_merge(&c->crew, &own, &outputs);
	kept_stream_free(&own);
	vec_free(&outputs);
	return err;
}

void cluster_free(struct cluster *c)
{
	if (c)
		close_crew(c);
	free(c);
}

/* Returns false if the command is to quit. */
static bool obey(struct crew *crew, struct wire *command)
{
	switch ((enum command)carry_number(command, 0)) {
	case COMMAND_QUIT:
		return false;
	case COMMAND_OPEN:
		crew_open(crew, command);
		break;
	case COMMAND_STAGE:
		crew_run(crew, &stages[carry_number(command, 0)]);
		break;
	case COMMAND_LAYOUT:
		carry_whole(command, crew);
		timeline_take_rows(crew->whole);
		break;
	case COMMAND_MERGE:
		slices_serve(crew, command);
		break;
	case COMMAND_CLOSE:
		crew_close(crew);
		timeline_free(crew->whole);
		*crew->whole = (struct timeline){ 0 };
		break;
	}
	return true;
}

void cluster_serve(const struct team *team)
{
	struct timeline whole = { 0 };
	struct crew crew = { team, .whole = &whole };
	buffer command = { 0 };
	struct wire w;

	do {
		team->broadcast(&command);
		w = wire_from(&command);
	} while (obey(&crew, &w));
	vec_free(&command);
	pool_close();
}

void cluster_dismiss(const struct team *team)
{
	buffer command = { 0 };

	command_begin(&command, COMMAND_QUIT);
	command_send(team, &command);
}
