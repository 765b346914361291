/* When a CPU that PT saw going to sleep, or stopping, is running again. */
#include "model/dispatch.h"

/*
 * PT's time is that of the last timing packet, so a tracepoint on the way into sleep can seem to
 * follow the PWRE by up to an MTC period. PWRX ends such a sleep, and is never late.
 */
#define COARSEST_MTC_NS 200000

static void wake(const struct step *step)
{
	struct cpu *cpu = step->cpu;

	if (!cpu || !cpu->halting)
		return;
	cpu->halting = false;
	cpu->asleep_since = 0;
	dispatch_model_event(step->node, MODEL_AWAKE, cpu, NULL);
}

static void halt(const struct step *step)
{
	if (step->cpu)
		step->cpu->halting = true;
}

static void halt_anew(const struct step *step)
{
	wake(step);
	halt(step);
}

static void fall_asleep(const struct step *step)
{
	halt(step);
	if (step->cpu && !step->cpu->asleep_since)
		step->cpu->asleep_since = step->node->model->now;
}

/* A stop for a change of frequency ends with the new ratio. */
static void change_ratio(const struct step *step)
{
	if (step->cpu && !step->cpu->asleep_since && !step->event->silent)
		wake(step);
}

static void see_running(const struct step *step)
{
	const struct cpu *cpu = step->cpu;

	if (cpu && cpu->halting && (step->event->class->flags & CLASS_ON_CPU) &&
	    (!cpu->asleep_since || step->node->model->now - cpu->asleep_since > COARSEST_MTC_NS))
		wake(step);
}

static void lose(const struct step *step)
{
	if (step_lost_pt(step))
		wake(step);
}

static const struct hook hooks[] = {
	{ "mwait", halt_anew }, { "pwre", fall_asleep },
	{ "exstop", halt },	{ "pwrx", wake },
	{ "ptwrite", wake },	{ "cbr", change_ratio },
	{ "lost", lose },	{ "*", see_running, .if_recorded = "exstop" },
};

const struct view model_sleep = { HOOKS(hooks) };
