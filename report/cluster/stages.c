#include "report/cluster/stages.h"

#include <unistd.h>

#include "lib/intern.h"
#include "model/anonymous.h"
#include "model/survey.h"
#include "views/registry.h"
#include "views/runtime/links.h"

static struct part *part_of(struct member *member)
{
	return container_of(member, struct part, member);
}

static void order_input(struct wire *w, struct member *member)
{
	carry_strings(w, &member->inputs);
}

/* What is wrong with an input is said when it is opened. */
static int identify(struct part *part)
{
	struct member *member = &part->member;

	member->is_identified = source_identify(member->inputs.at[0], &member->identity);
	member->is_absent = access(member->inputs.at[0], F_OK);
	rewind(part->context.diag.stream);
	return 0;
}

static void report_identity(struct wire *w, struct member *member)
{
	carry(w, member->is_identified);
	carry(w, member->is_absent);
	carry_name(w, &member->identity.host);
	carry_name(w, &member->identity.boot);
	carry(w, member->identity.clock);
	carry(w, member->identity.date);
}

/* The one view that the registry lacks has the place of its end. */
static void carry_view(struct wire *w, struct view_entry *entry)
{
	size_t place = 0;

	while (!wire_reads(w) && all_views[place].view && all_views[place].view != entry->view)
		place++;
	*entry = all_views[carry_number(w, place)];
	entry->view = entry->view ?: &view_runtime_links;
}

static void order_opening(struct wire *w, struct member *member)
{
	struct pass_settings *settings = &member->pass->settings;

	carry_strings(w, &member->inputs);
	carry_strings(w, &settings->programs);
	carry_name(w, &settings->sources.formats);
	carry_name(w, &settings->sources.perf);
	carry(w, settings->sources.needs_program);
	carry(w, settings->selection.from);
	carry(w, settings->selection.to);
	carry_map(w, &settings->selection.cpus);
	carry_map(w, &settings->selection.pids);
	carry_name(w, &settings->symfs);
	carry(w, settings->keeps_mangling);
	carry(w, settings->anonymize);
	carry(w, settings->has_events);
	carry_length(w, &settings->views);
	vec_each(entry, &settings->views)
		carry_view(w, entry);
}

static int open_part(struct part *part)
{
	struct member *member = &part->member;
	struct pass *pass = &part->pass;

	pass->settings.inputs = member->inputs;
	relay_open(&part->relay, pass, &member->crew->store);
	pass_init(pass);
	if (pass_open(pass, &member->crew->checked))
		return -1;
	if (pass->model.nodes.n != 1)
		return fail("%s changed while it was being read\n"
			    "  Convert it once nothing else writes to it.",
			    member->inputs.at[0]);
	member->node = pass->model.nodes.at[0];
	vec_each(source, &pass->sources)
		vec_push(&member->journals, steps_keep(*source, &member->crew->store));
	return 0;
}

/* What the root has of a source. It yields no events. */
struct source_outline {
	struct source source;
	const struct member *member;
	size_t index; /* among that member's sources, and of the journal with its steps */
};

static struct step_reader *read_kept_steps(const struct source *source)
{
	const struct source_outline *outline = container_of(source, struct source_outline, source);
	const struct journal *steps = &outline->member->journals.at[outline->index];

	return steps->stored ? steps_read(steps, source->node) : NULL;
}

static void close_outline(struct source *source)
{
	free(container_of(source, struct source_outline, source));
}

static struct source *add_outline(struct member *member)
{
	struct source_outline *outline = NEW(struct source_outline);

	*outline = (struct source_outline){
		{ .close = close_outline, .read_steps = read_kept_steps, .node = member->node },
		member,
		member->sources.n
	};
	vec_push(&member->sources, &outline->source);
	vec_push(&member->pass->sources, &outline->source);
	return &outline->source;
}

static void carry_source(struct wire *w, const struct member *member, struct source *source)
{
	size_t input = 0;

	while (!wire_reads(w) && member->inputs.at[input] != source->path)
		input++;
	source->path = member->inputs.at[carry_number(w, input)];
	carry_name(w, &source->name);
	carry_name(w, &source->untimed);
	carry(w, source->timed_events);
	carry(w, source->first_time);
	carry(w, source->last_time);
	carry(w, source->first_pt_time);
	carry_vec(w, &source->ranks.list);
	carry_name(w, &source->ranks.job);
	carry(w, source->ranks.session);
}

static void report_opening(struct wire *w, struct member *member)
{
	struct pass *pass = member->pass;
	const struct pass_settings *settings = &pass->settings;
	struct survey own = { 0 };

	carry_node(w, member->node,
		   settings->has_events || settings->programs.n || settings->anonymize);
	carry_extras(w, member->node, &member->extras);
	for (size_t i = 0, n = carry_number(w, pass->sources.n); i < n; i++)
		carry_source(w, member, wire_reads(w) ? add_outline(member) : pass->sources.at[i]);
	carry_survey(w, wire_reads(w) ? &own : &pass->model.survey);
	survey_add(&pass->model.survey, &own);
	survey_free(&own);
}

static void order_views(struct wire *w, struct member *member)
{
	struct pass *pass = member->pass;

	carry(w, member->node->number);
	carry_name(w, &member->node->name);
	if (wire_reads(w))
		survey_free(&pass->model.survey);
	carry_survey(w, &pass->model.survey);
	if (pass->settings.anonymize)
		carry_name_map(w, anonymous_pseudonyms(&pass->model));
	carry_length(w, &pass->settings.events);
	vec_each(event, &pass->settings.events) {
		carry_name(w, &event->wanted);
		carry_name(w, &event->pattern);
		carry_name(w, &event->field);
		carry(w, event->is_named);
	}
}

static int open_views(struct part *part)
{
	if (part->pass.settings.anonymize)
		anonymous_start(&part->pass.model);
	pass_open_views(&part->pass);
	return 0;
}

static void report_extras(struct wire *w, struct member *member)
{
	carry_extras(w, member->node, &member->extras);
}

static void order_run(struct wire *w, struct member *member)
{
	struct pass *pass = member->pass;
	struct timeline *timeline = &pass->model.timeline;

	carry_rows(w, member->node, &member->extras, &member->rows);
	carry(w, pass->origin);
	carry(w, member->node->alignment.offset);
	carry(w, pass->aligner.offset);
	if (carry_number(w, pass->aligner.reference == member->node)) {
		pass->aligner.reference = member->node;
	} else {
		carry_curve(w, &member->node->alignment.common);
		carry_curve(w, &pass->aligner.to_trace);
	}
	carry(w, timeline->takes_annotations);
	carry(w, timeline->takes_schedule);
	carry(w, timeline->takes_links);
}

static int by_number(const void *a, const void *b)
{
	return COMPARE(*(const u32 *)a, *(const u32 *)b);
}

static int run_part(struct part *part)
{
	struct member *member = &part->member;
	struct timeline *timeline = &part->pass.model.timeline;

	vec_sort(&member->rows, by_number);
	timeline_share_rows(timeline, member->crew->whole, member->rows);
	member->rows = (row_list){ 0 };
	kept_stream_init(&part->stream, &member->crew->store, member->node->number);
	part->stream.types = member->crew->types;
	vec_push(&timeline->stream.outputs, &part->stream.output);
	pass_open_timeline(&part->pass, false);
	pass_run(&part->pass);
	stream_suspend(&timeline->stream);
	journal_flush(&part->stream.records);
	journal_flush(&part->relay.journal);
	return 0;
}

static void report_reached(struct wire *w, struct member *member)
{
	u64 reached = carry_number(w, member->pass->reached);

	member->pass->reached = MAX(member->pass->reached, reached);
}

static void order_end(struct wire *w, struct member *member)
{
	carry(w, member->end);
}

static int end_part(struct part *part)
{
	struct timeline *timeline = &part->pass.model.timeline;

	stream_resume(&timeline->stream);
	pass_end(&part->pass, part->member.end);

	int err = timeline_close(timeline);

	journal_flush(&part->stream.records);
	journal_flush(&part->relay.journal);
	vec_push(&part->member.journals, part->relay.journal);
	part->relay.journal = (struct journal){ 0 };
	return err;
}

static void report_outcome(struct wire *w, struct member *member)
{
	time_list own = { 0 }, *samples = wire_reads(w) ? &own : &part_of(member)->stream.samples;

	carry_outcome(w, member->node);
	vec_each(source, wire_reads(w) ? &member->sources : &member->pass->sources)
		carry(w, (*source)->damaged);
	carry_vec(w, samples);
	vec_each(sample, &own)
		vec_push(&member->crew->samples, *sample);
	vec_free(&own);
	if (wire_reads(w))
		labels_join(w, &member->pass->model, &member->numbers);
	else
		labels_tell(w, &member->pass->model);
}

static void order_numbers(struct wire *w, struct member *member)
{
	renumbering_carry(w, &member->numbers);
}

/* From here on, only the kept stream is needed. */
static int close_pass(struct part *part)
{
	part->number = part->member.node->number;
	pass_free(&part->pass);
	part->pass = (struct pass){ part->pass.settings };
	return 0;
}

const struct stage stages[STAGES] = {
	[STAGE_IDENTIFY] = { NULL, order_input, identify, report_identity },
	[STAGE_OPEN] = { "reading", order_opening, open_part, report_opening, .uses_store = true },
	[STAGE_OPEN_VIEWS] = { NULL, order_views, open_views, report_extras },
	[STAGE_RUN] = { "converting", order_run, run_part, report_reached },
	[STAGE_END] = { NULL, order_end, end_part, report_outcome },
	[STAGE_RENUMBER] = { NULL, order_numbers, close_pass },
};
