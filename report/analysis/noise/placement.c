/* Placement: the program's threads that migrated, and those that shared a CPU or a core. */
#include "report/analysis/analysis.h"

struct core {
	u32 first_row; /* of its CPUs */
	unsigned busy; /* how many of its CPUs run the program */
	u64 since, shared_ns;
};

/* For a thread's row, or for a CPU's. */
struct row_placement {
	u64 migrations;
	u64 shared_ns; /* for which one thread of the program was preempted by another */
	struct core *core; /* NULL if it is not known */
};

struct placement {
	struct row_placement *by_row;
	struct map cores;
};

static struct core *core_of(struct placement *placement, const struct tracked_cpu *cpu)
{
	u64 key = key_pair(cpu->node->number << 16 | (u16)cpu->cpu->socket, cpu->cpu->core);
	struct core *core = map_ptr(&placement->cores, key);

	if (!core) {
		core = xcalloc_apart(1, sizeof(*core));
		core->first_row = cpu->row;
		map_put_ptr(&placement->cores, key, core);
	}
	return core;
}

static void start(void *state, const struct trace *trace)
{
	struct placement *placement = state;

	placement->by_row = trace_array_by_row(trace, sizeof(*placement->by_row));
	vec_each(cpu, &trace->rows.cpus)
		if (cpu->cpu->core >= 0)
			placement->by_row[cpu->row].core = core_of(placement, cpu);
}

static bool is_of_program(const struct tracked_thread *thread)
{
	return thread && thread->of_program;
}

static void count_switch(void *state, const struct cpu_switch *change)
{
	struct placement *placement = state;
	const struct tracked_thread *next = change->next;
	struct core *core = placement->by_row[change->cpu->row].core;

	if (next && next->last_cpu && next->last_cpu != change->cpu)
		placement->by_row[next->row].migrations++;
	if (!core)
		return;
	if (core->busy > 1)
		core->shared_ns += change->time - core->since;
	core->since = change->time;
	core->busy += is_of_program(next) - is_of_program(change->cpu->current);
}

static void count_thread_sharing(void *state, const struct time_spent *time)
{
	struct placement *placement = state;

	if (time->who == OWNER_PROGRAM)
		placement->by_row[time->thread->row].shared_ns += time->ns;
}

static void count_cpu_sharing(void *state, const struct preempted_time *time)
{
	struct placement *placement = state;

	if (time->cpu->owner == OWNER_PROGRAM)
		placement->by_row[time->cpu->row].shared_ns += time->end - time->begin;
}

static void tabulate_threads(const struct placement *placement, const struct trace *trace,
			     struct tables *tables)
{
	struct table *table = tables_add(
		tables, (struct table){ "placement", QUESTION_NOISE, "Placement", .shown = 4 });

	table_add_columns(table, { "thread", "Thread", UNIT_TEXT },
			  { "migrations", "Migrations", UNIT_COUNT },
			  { "behind_own_ns", "Preempted by its own threads", UNIT_NS });
	vec_each(thread, &trace->rows.threads) {
		const struct row_placement *its = &placement->by_row[thread->row];

		if (thread->of_program && (its->migrations || its->shared_ns))
			table_add(table, cell_text(trace_row_name(trace, thread->row)),
				  cell_whole(its->migrations), cell_whole(its->shared_ns));
	}
	table_sort(table, "migrations");
	table_sort(table, "behind_own_ns");
}

static void tabulate_sharing(const struct placement *placement, const struct trace *trace,
			     struct tables *tables)
{
	struct table *table = tables_add(
		tables, (struct table){ "sharing", QUESTION_NOISE,
					"Busy threads that shared a CPU or a core", .shown = 4 });

	table_add_columns(table, { "place", "Place", UNIT_TEXT }, { "kind", NULL, UNIT_TEXT },
			  { "shared_ns", "Time", UNIT_NS });
	vec_each(cpu, &trace->rows.cpus) {
		const struct row_placement *its = &placement->by_row[cpu->row];
		const char *name = trace_cpu_name(trace, cpu->row);

		if (its->shared_ns)
			table_add(table, cell_text(name), cell_text("cpu"),
				  cell_whole(its->shared_ns));
		if (its->core && its->core->first_row == cpu->row && its->core->shared_ns)
			table_add(table, cell_text(intern_format("the core of %s", name)),
				  cell_text("core"), cell_whole(its->core->shared_ns));
	}
	table_sort(table, "shared_ns");
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	tabulate_threads(state, trace, results->tables);
	tabulate_sharing(state, trace, results->tables);
}

static void release(void *state)
{
	struct placement *placement = state;

	map_free_all(&placement->cores);
	free(placement->by_row);
}

const struct analysis analysis_placement = {
	.name = "placement",
	.gives = GIVES_TABLES,
	.state_size = sizeof(struct placement),
	.open = start,
	.on = {
		.cpu_switch = count_switch,
		.time_spent = count_thread_sharing,
		.parts = BIT(PART_PREEMPTED),
		.preempted_time = count_cpu_sharing,
	},
	.finish = finish,
	.close = release,
};
