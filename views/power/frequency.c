/* CPU frequency: from PT's core-to-bus ratio, else what cpufreq asks for, else APERF/MPERF. */
#include "model/polled.h"
#include "model/view.h"

static const struct track_spec frequency = {
	TYPE_FREQUENCY,
	"frequency",
	"CPU frequency (MHz)",
	ON_CPUS | TRACK_QUANTITY | TRACK_REPEATS | TRACK_MAIN,
};

static void show_khz(const struct step *step, struct cpu *cpu, u64 khz)
{
	if (cpu)
		chan_set(step_track(step), &cpu->lane, (khz + 500) / 1000);
}

static void from_ratio(const struct step *step)
{
	show_khz(step, step->cpu, step_number(step, 0));
}

static void from_cpufreq(const struct step *step)
{
	show_khz(step, node_cpu(step->node, step_number(step, 1)), (u32)step_number(step, 0));
}

static void lose_ratio(const struct step *step)
{
	if (step_lost_pt(step))
		show_khz(step, step->cpu, 0);
}

/* The lost record may have been about any CPU. */
static void lose_cpufreq(const struct step *step)
{
	if (step_lost_records(step))
		vec_each(cpu, &step->node->cpus)
			show_khz(step, *cpu, 0);
}

/* PT that follows only the program stops when the program leaves the CPU. */
static void leave_cpu(const struct step *step)
{
	const struct thread *left = step->cpu->previous, *next = step->thread;

	if (step->node->coverage.pt_follows_program && left &&
	    (!next || next->process != left->process))
		show_khz(step, step->cpu, 0);
}

static void end_interval(const struct step *step)
{
	show_khz(step, step->cpu, 0);
}

static bool lacks_cpufreq(const struct event_class *class)
{
	return !node_class(class->node, "power:cpu_frequency", true);
}

static const struct hook hooks[] = {
	{ "cbr", from_ratio, FIELDS("khz") },
	{ "lost", lose_ratio, .when = "cbr" },
	{ ON_SWITCH, leave_cpu, .when = "cbr" },
	{ "power:cpu_frequency", from_cpufreq, FIELDS("state", "cpu_id"), .unless = "cbr" },
	{ "lost", lose_cpufreq, .when = "power:cpu_frequency", .unless = "cbr" },
	{ POLLED_FREQUENCY_BEGIN, from_ratio, FIELDS("khz"), .unless = "cbr",
	  .suits = lacks_cpufreq },
	{ POLLED_FREQUENCY_END, end_interval, .unless = "cbr", .suits = lacks_cpufreq },
};

const struct view view_frequency = {
	"each CPU's clock, in MHz",
	HOOKS(hooks),
	TRACK(frequency),
};
