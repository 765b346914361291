/* Preemptions: whether a CPU serves the program, or who has taken it. */
#include "model/hook.h"

enum {
	IDLE,
	PROGRAM,
	IRQ,
	SOFT_IRQ,
	UNKNOWN
};

static struct track preemptions = {
	6400101,
	"preemptions",
	"Kernel Preemptions",
	ON_CPUS | TRACK_MAIN,
	LABELS("Idle", THE_PROGRAM, "IRQ", "Soft IRQ", "Unknown"),
};

static u64 owner(const struct thread *thread)
{
	if (!thread)
		return UNKNOWN;
	if (thread->idle)
		return IDLE;
	if (thread_in_program(thread))
		return PROGRAM;
	return track_value(&preemptions, thread->comm ?: intern_format(":%d", thread->tid));
}

static void show_owner(const struct step *step)
{
	chan_reset(&preemptions, &step->cpu->lane, owner(step->thread));
}

static void enter(const struct step *step, u64 kind)
{
	if (step->cpu && step->node->coverage.sees_switches)
		chan_push(&preemptions, &step->cpu->lane, kind, kind);
}

static void leave(const struct step *step, u64 kind)
{
	if (step->cpu)
		chan_pop(&preemptions, &step->cpu->lane, kind);
}

static void enter_irq(const struct step *step)
{
	enter(step, IRQ);
}

static void leave_irq(const struct step *step)
{
	leave(step, IRQ);
}

static void enter_softirq(const struct step *step)
{
	enter(step, SOFT_IRQ);
}

static void leave_softirq(const struct step *step)
{
	leave(step, SOFT_IRQ);
}

static const struct hook hooks[] = {
	{ ON_SWITCH, show_owner },
	{ "irq:irq_handler_entry", enter_irq, .paired = true },
	{ "irq:irq_handler_exit", leave_irq },
	{ "irq_vectors:*_entry", enter_irq, .paired = true },
	{ "irq_vectors:*_exit", leave_irq },
	{ "ipi:ipi_entry", enter_irq, .paired = true },
	{ "ipi:ipi_exit", leave_irq },
	{ "irq:softirq_entry", enter_softirq, .paired = true },
	{ "irq:softirq_exit", leave_softirq },
};

const struct view view_preemptions = {
	"preemptions",
	"idle, the program, an interrupt, or another command",
	HOOKS(hooks),
	TRACKS(&preemptions),
};
