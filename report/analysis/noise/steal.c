/* Steal time: what a hypervisor took from each virtual CPU, which passes for running time. */
#include "report/analysis/analysis.h"

#define TICK_NS 1e7 /* the unit of /proc/stat */

struct cpu_steal {
	u64 ns, busy_ns;
	u64 program_ns; /* for which it ran the program */
	u64 since; /* its latest switch */
};

struct steal_times {
	struct cpu_steal *by_row;
};

static void start(void *state, const struct trace *trace)
{
	struct steal_times *times = state;

	times->by_row = trace_array_by_cpu(trace, sizeof(*times->by_row));
}

static void count_steal(void *state, const struct steal *steal)
{
	struct cpu_steal *its = &((struct steal_times *)state)->by_row[steal->cpu->row];

	its->ns += steal->ns;
	its->busy_ns += MAX(steal->busy_ns, steal->ns);
}

static void count_switch(void *state, const struct cpu_switch *change)
{
	struct cpu_steal *its = &((struct steal_times *)state)->by_row[change->cpu->row];

	if (change->cpu->current && change->cpu->current->of_program)
		its->program_ns += change->time - its->since;
	its->since = change->time;
}

/* The kernel does not say whom it hit, so the program is taken to bear its share. */
static double from_program(const struct cpu_steal *its)
{
	return its->ns ? (double)its->ns * MIN((double)its->program_ns / (double)its->busy_ns, 1)
		       : 0;
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	const struct steal_times *times = state;
	struct table *table =
		tables_add(results->tables,
			   (struct table){ "steal", QUESTION_NOISE,
					   "Steal time, which the hypervisor took", .shown = 4 });
	double stolen = 0, running = 0, cpu_ns = (double)trace_running_ns(trace);

	table_add_columns(table, { "cpu", "CPU", UNIT_TEXT }, { "steal_ns", "Stolen", UNIT_NS },
			  { "share", "Of its busy time", UNIT_SHARE },
			  { "program_ns", "From the program, about", UNIT_NS });
	vec_each(cpu, &trace->rows.cpus) {
		const struct cpu_steal *its = &times->by_row[cpu->row];

		stolen += from_program(its);
		if (its->ns)
			table_add(table, cell_text(trace_cpu_name(trace, cpu->row)),
				  cell_whole(its->ns),
				  cell_ratio((double)its->ns, (double)its->busy_ns),
				  cell_whole(whole_ns(from_program(its))));
	}
	table_sort(table, "steal_ns");
	/* The count grows by whole ticks, so one of them proves nothing about a short run. */
	if (stolen <= 2 * TICK_NS || !cpu_ns)
		return;
	for (enum item part = PART_OWN; part <= PART_SOFT_IRQ; part++)
		running += trace_elapsed_in(trace, part);

	double cost = (running + trace_elapsed_in(trace, ITEM_WAITING)) * stolen / cpu_ns;

	findings_add(
		&results->findings,
		(struct finding){
			FINDING_STEAL, cost,
			intern_format(
				"the hypervisor took about %s as steal time, while %s seemed to run",
				trace_part_of_run(trace, cost), trace_subject(trace)),
			"Move to a virtual machine with dedicated CPUs, or to a less busy host" });
}

static void release(void *state)
{
	free(((struct steal_times *)state)->by_row);
}

const struct analysis analysis_steal = {
	.name = "steal",
	.gives = GIVES_TABLES | GIVES_FINDING,
	.state_size = sizeof(struct steal_times),
	.open = start,
	.on = { .steal = count_steal, .cpu_switch = count_switch },
	.finish = finish,
	.close = release,
};
