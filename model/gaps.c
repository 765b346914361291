/* Where data is missing, and how much in all. */
#include "model/sched.h"
#include "model/view.h"

/* No two nodes' recordings end together. Nothing is lost by that where the program has exited. */
static bool has_exited(struct node *node)
{
	struct node_program *program = &node->program;

	if (program->fate != FATE_OPEN)
		return program->fate == FATE_EXITED;
	program->fate = program->name ? FATE_EXITED : FATE_UNKNOWN;
	vec_each(thread, &node->threads)
		if (thread_in_program(*thread) && (*thread)->state != STATE_NOT_ALIVE &&
		    !(*thread)->exiting)
			program->fate = FATE_UNKNOWN;
	return program->fate == FATE_EXITED;
}

static void open_gap(const struct step *step)
{
	const struct loss_payload *loss = step_payload(step, struct loss_payload);
	struct model *model = step->node->model;
	struct cpu *cpu = step->cpu;
	struct loss_total *total =
		&(model->timeline.muted ? cpu->early_loss : model->loss)[loss->kind];
	bool counts = !loss->is_ending || !has_exited(step->node);

	/* A gap on every CPU comes here once for each CPU, and counts once. */
	if (counts && !model->timeline.ended &&
	    (step->event->cpu >= 0 || cpu == *vec_last(&step->node->cpus))) {
		total->gaps++;
		total->records += loss->records;
	}
	if (!cpu->gaps[loss->kind]++)
		cpu->gap_start[loss->kind] = counts ? timeline_moment(&model->timeline) : U64_MAX;
	step->node->open_gaps.all++;
	if (step_lost_records(step)) {
		step->node->open_gaps.in_records++;
		sched_begin_gap(step->node, cpu);
	}
}

static void add_up(struct model *model, struct cpu *cpu, enum loss_kind kind)
{
	u64 now = timeline_moment(&model->timeline);

	if (now) {
		model->loss[kind].gaps += cpu->early_loss[kind].gaps;
		model->loss[kind].records += cpu->early_loss[kind].records;
		model->loss[kind].ns += now - MIN(now, cpu->gap_start[kind]);
	}
	cpu->early_loss[kind] = (struct loss_total){ 0 };
}

static void close_gap(const struct step *step)
{
	enum loss_kind kind = step_payload(step, struct loss_payload)->kind;

	if (!step->cpu->gaps[kind])
		return;
	if (!--step->cpu->gaps[kind])
		add_up(step->node->model, step->cpu, kind);
	step->node->open_gaps.all--;
	step->node->open_gaps.in_records -= step_lost_records(step);
}

/* Adds the gaps that are still open to the totals. */
static void finish(const struct step *step)
{
	struct node *node = step->node;

	vec_each(cpu, &node->cpus)
		for (enum loss_kind kind = LOSS_RECORDS; *cpu && kind < LOSS_KINDS; kind++)
			if ((*cpu)->gaps[kind])
				add_up(node->model, *cpu, kind);
}

static const struct hook hooks[] = {
	{ "lost", open_gap },
	{ "resumed", close_gap },
	{ ON_END, finish },
};

const struct view model_gaps = { HOOKS(hooks) };
