/* CPUs: how long each ran and idled, and at what mean frequency. */
#include "report/analysis/analysis.h"

struct frequency {
	u64 mhz; /* 0 while it is not known */
	u64 since, known_ns;
	double mhz_ns;
};

struct cpus {
	struct frequency *by_row;
};

static void start(void *state, const struct trace *trace)
{
	struct cpus *cpus = state;

	cpus->by_row = trace_array_by_cpu(trace, sizeof(*cpus->by_row));
}

static void set_frequency(struct frequency *frequency, u64 mhz, u64 now)
{
	if (frequency->mhz) {
		frequency->mhz_ns += (double)frequency->mhz * (double)(now - frequency->since);
		frequency->known_ns += now - frequency->since;
	}
	frequency->mhz = mhz;
	frequency->since = now;
}

static void take_frequency(void *state, const struct row_value *value)
{
	struct cpus *cpus = state;

	set_frequency(&cpus->by_row[value->row], value->value, value->time);
}

static const char *frequency_source(const struct node *node)
{
	if (node_class(node, "cbr", true))
		return "PT's CBR";
	if (node_class(node, "power:cpu_frequency", true))
		return "power:cpu_frequency";
	return "APERF/MPERF";
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	struct cpus *cpus = state;
	struct table *table =
		tables_add(results->tables, (struct table){ "cpus", QUESTION_POWER, "CPUs" });

	table_add_columns(table, { "cpu", "CPU", UNIT_TEXT }, { "running_ns", "Running", UNIT_NS },
			  { "idle_ns", "Idle", UNIT_NS }, { "unknown_ns", "Unknown", UNIT_NS },
			  { "mhz", "MHz", UNIT_NUMBER }, { "mhz_known_ns", "Known for", UNIT_NS },
			  { "source", "By", UNIT_TEXT });
	vec_each(cpu, &trace->rows.cpus) {
		struct frequency *frequency = &cpus->by_row[cpu->row];

		set_frequency(frequency, 0, trace->duration);
		/* Otherwise "What each CPU did" says more. */
		if (frequency->known_ns)
			table->shown = 8;
		table_add(table, cell_text(trace_cpu_name(trace, cpu->row)),
			  cell_whole(cpu->in_state[STATE_RUNNING]),
			  cell_whole(cpu->in_state[STATE_IDLE]),
			  cell_whole(cpu->in_state[STATE_UNKNOWN]),
			  cell_ratio(frequency->mhz_ns, (double)frequency->known_ns),
			  cell_whole(frequency->known_ns),
			  cell_text(frequency->known_ns ? frequency_source(cpu->node) : NULL));
	}
}

static void release(void *state)
{
	struct cpus *cpus = state;

	free(cpus->by_row);
}

const struct analysis analysis_cpus = {
	.name = "cpus",
	.gives = GIVES_TABLES,
	.state_size = sizeof(struct cpus),
	.open = start,
	.on = { VALUES({ TYPE_FREQUENCY, take_frequency }) },
	.finish = finish,
	.close = release,
};
