#include "report/analysis/quality/recorder.h"

#define SUDO_DEPTH 4

struct tid_on_cpu {
	u32 tid;
	u64 since;
};

void recorder_clock_start(struct recorder_clock *clock, const struct trace *trace)
{
	clock->trace = trace;
	clock->by_row = trace_array_by_cpu(trace, sizeof(*clock->by_row));
}

void recorder_clock_free(struct recorder_clock *clock)
{
	map_free(&clock->ns_by_tid);
	free(clock->by_row);
}

static void set_tid(struct recorder_clock *clock, const struct tracked_cpu *cpu, u32 tid, u64 now)
{
	struct tid_on_cpu *running = &clock->by_row[cpu->row];

	if (running->tid)
		map_add(&clock->ns_by_tid, key_pair(cpu->node->number, running->tid),
			now - running->since);
	*running = (struct tid_on_cpu){ tid, now };
}

void recorder_clock_take(struct recorder_clock *clock, const struct row_value *tid)
{
	const struct tracked_cpu *cpu = trace_cpu(clock->trace, tid->row);

	if (cpu)
		set_tid(clock, cpu, tid->value, tid->time);
}

void recorder_clock_stop(struct recorder_clock *clock)
{
	vec_each(cpu, &clock->trace->rows.cpus)
		set_tid(clock, cpu, 0, clock->trace->duration);
}

static bool is_a_recorder(const struct process *process)
{
	const char *name = process && process->leader ? process->leader->name : NULL;

	return name && !process->in_program && (streq(name, "perf") || streq(name, "pt-record"));
}

/* The recorder that started the program, or NULL. */
static const struct process *launcher_of(const struct node *node)
{
	vec_each(process, &node->processes)
		if ((*process)->in_program && is_a_recorder((*process)->parent))
			return (*process)->parent;
	return NULL;
}

/* Other users may be running perf too. Between pt-record and its perf there may be sudo. */
static bool records_this(const struct process *process, const struct process *launcher)
{
	if (!is_a_recorder(process))
		return false;
	for (int up = 0; launcher && process && process != launcher && up < SUDO_DEPTH; up++)
		process = process->parent;
	return !launcher || process == launcher;
}

u64 recorder_clock_read(const struct recorder_clock *clock, const char *command)
{
	u64 total = 0;

	vec_each(node, &clock->trace->model->nodes) {
		const struct process *launcher = launcher_of(*node);

		vec_each(each, &(*node)->threads)
			if (records_this((*each)->process, launcher) &&
			    streq((*each)->process->leader->name, command))
				total += map_get(&clock->ns_by_tid,
						 key_pair((*node)->number, (*each)->tid));
	}
	return total;
}
