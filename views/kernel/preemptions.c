/* Preemptions: whether a CPU serves the program, or who has taken it. */
#include "model/timeline/palette.h"
#include "model/view.h"

static const struct track_spec preemptions = {
	TYPE_OWNER,
	"preemptions",
	"Kernel Preemptions",
	ON_CPUS | TRACK_MAIN,
	LABELS("Idle", THE_PROGRAM, "IRQ", "Soft IRQ", "Unknown"),
	COLORS([OWNER_PROGRAM] = COLOR_BLUE, [OWNER_IRQ] = COLOR_PLUM,
	       [OWNER_SOFT_IRQ] = COLOR_PINK),
	.unknown = OWNER_UNKNOWN,
};

static u64 owner(const struct step *step)
{
	const struct thread *thread = step->thread;

	if (!thread)
		return OWNER_UNKNOWN;
	if (thread->idle)
		return OWNER_IDLE;
	if (thread_in_program(thread))
		return OWNER_PROGRAM;
	return track_value(step_track(step), thread->comm ?: intern_format(":%d", thread->tid));
}

static void show_owner(const struct step *step)
{
	chan_reset(step_track(step), &step->cpu->lane, owner(step));
	if (unlikely(step->cpu->softirq))
		chan_push(step_track(step), &step->cpu->lane, OWNER_SOFT_IRQ, OWNER_SOFT_IRQ);
}

static void enter(const struct step *step, u64 kind)
{
	if (step->cpu && step->node->coverage.sees_switches)
		chan_push(step_track(step), &step->cpu->lane, kind, kind);
}

static void leave(const struct step *step, u64 kind)
{
	if (step->cpu)
		chan_pop(step_track(step), &step->cpu->lane, kind);
}

static void enter_irq(const struct step *step)
{
	enter(step, OWNER_IRQ);
}

static void leave_irq(const struct step *step)
{
	leave(step, OWNER_IRQ);
}

static void enter_softirq(const struct step *step)
{
	enter(step, OWNER_SOFT_IRQ);
}

static void leave_softirq(const struct step *step)
{
	leave(step, OWNER_SOFT_IRQ);
}

static const struct hook hooks[] = {
	{ ON_SWITCH, show_owner },
	{ "irq:irq_handler_entry", enter_irq, .paired = true },
	{ "irq:irq_handler_exit", leave_irq },
	{ "irq_vectors:*_entry", enter_irq, .paired = true },
	{ "irq_vectors:*_exit", leave_irq },
	{ "ipi:ipi_entry", enter_irq, .paired = true },
	{ "ipi:ipi_exit", leave_irq },
	{ "powerpc:timer_interrupt_entry", enter_irq, .paired = true },
	{ "powerpc:timer_interrupt_exit", leave_irq },
	{ "powerpc:doorbell_entry", enter_irq, .paired = true },
	{ "powerpc:doorbell_exit", leave_irq },
	{ "irq:softirq_entry", enter_softirq, .paired = true },
	{ "irq:softirq_exit", leave_softirq },
};

const struct view view_preemptions = {
	"idle, the program, an interrupt, or another command",
	HOOKS(hooks),
	TRACK(preemptions),
};
