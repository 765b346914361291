/* Can I trust this trace? What it has and lacks, what was lost, and what recording cost. */
#include "views/summary/parts.h"

#define QUESTION "Can I trust this trace?"

static const struct {
	const char *name, *classes[3];
} sources[] = {
	{ "switches", { "sched:sched_switch", "task:switch" } },
	{ "wake-ups", { "sched:sched_wak*" } },
	{ "system calls", { "*syscalls:sys_*" } },
	{ "IRQs", { "irq:irq_handler_entry" } },
	{ "soft IRQs", { "irq:softirq_entry" } },
	{ "ticks and IPIs", { "irq_vectors:*", "ipi:*" } },
	{ "page faults", { ROLE_FAULTS } },
	{ "samples", { ROLE_PROFILE } },
	{ "C-states", { "power:cpu_idle", "mwait" } },
	{ "Intel PT", { "cbr" } },
	{ "marks", { "mark:begin" } },
	{ "tasks", { "runtime:task_start" } },
};

static size_t nodes_with(const struct model *model, const char *const *classes)
{
	size_t count = 0;

	vec_each(node, &model->nodes) {
		bool has = false;

		/* The class of switch records is always there, recorded or not. */
		for (const char *const *class = classes; *class && !has; class ++)
			has = node_class(*node, *class, streq(*class, "task:switch"));
		count += has;
	}
	return count;
}

static void add_fact(struct table *table, const char *topic, const char *text)
{
	if (text && *text)
		table_add(table, cell_text(topic), cell_text(name_of(text)));
}

static void tabulate_sources(struct summary *s, struct table *facts)
{
	static const struct column columns[] = { { "source", "Source", UNIT_TEXT },
						 { "nodes", "Nodes", UNIT_COUNT } };
	struct table *table = tables_add(
		&s->tables, (struct table){ "sources", QUESTION, "Sources", COLUMNS(columns) });
	buffer present = { 0 }, absent = { 0 };

	for (size_t i = 0; i < COUNT(sources); i++) {
		size_t nodes = nodes_with(s->model, sources[i].classes);
		buffer *list = nodes ? &present : &absent;

		table_add(table, cell_text(sources[i].name), cell_whole(nodes));
		buffer_printf(list, "%s%s", list->n ? ", " : "", sources[i].name);
		if (nodes && nodes < s->model->nodes.n)
			buffer_printf(list, " (on %zu node%s)", nodes, plural(nodes));
	}
	add_fact(facts, "present", buffer_text(&present));
	add_fact(facts, "absent", buffer_text(&absent));
	vec_free(&present);
	vec_free(&absent);
}

static void tabulate_loss(struct summary *s, struct table *facts)
{
	static const struct column columns[] = {
		{ "kind", "Kind", UNIT_TEXT },
		{ "gaps", "Gaps", UNIT_COUNT },
		{ "records", "Records", UNIT_COUNT },
		{ "total_ns", "CPU time", UNIT_NS },
	};
	struct table *table =
		tables_add(&s->tables, (struct table){ "loss", QUESTION, "Loss", COLUMNS(columns),
						       LOSS_KINDS });
	const struct model *model = s->model;
	u64 missed = 0;

	for (enum loss_kind kind = LOSS_RECORDS; kind < LOSS_KINDS; kind++)
		if (model->loss[kind].gaps)
			table_add(table, cell_text(loss_names[kind]),
				  cell_whole(model->loss[kind].gaps),
				  cell_whole(model->loss[kind].records),
				  cell_whole(model->loss[kind].ns));
	vec_each(node, &model->nodes)
		missed += (*node)->missed_switches;
	if (missed)
		table_add(table, cell_text("Switches that the kernel did not record"),
			  cell_whole(missed), cell_whole(missed), cell_text(NULL));
	add_fact(facts, "loss",
		 model->damaged	  ? "the input is damaged or incomplete; see the warnings"
		 : table->cells.n ? "see the table"
				  : "none");
	if (s->unfinished)
		add_fact(
			facts, "instances",
			name_format("%llu did not end within what was recorded, and %s not counted",
				    s->unfinished, s->unfinished == 1 ? "is" : "are"));
}

static void tabulate_recorder(struct summary *s, struct table *facts)
{
	static const struct column columns[] = { { "command", "Command", UNIT_TEXT },
						 { "cpu_ns", "CPU time", UNIT_NS } };
	struct table *table =
		tables_add(&s->tables, (struct table){ "recorder", QUESTION, "The recorder",
						       COLUMNS(columns) });
	struct map owned = { 0 };
	bool seen = false;
	u64 total = 0;

	for (const struct seen_cpu *c = s->cpus + 1; c <= s->cpus + s->n_cpus; c++) {
		seen |= c->node->sees_all_switches;
		map_add_all(&owned, &c->owned);
	}
	map_each(slot, &owned) {
		const char *owner = summary_label(s, TYPE_OWNER, slot->key);

		if (streq(owner, "perf") || streq(owner, "pt-record")) {
			table_add(table, cell_text(owner), cell_whole(slot->value));
			total += slot->value;
		}
	}
	table_sort(table, "cpu_ns");
	map_free(&owned);
	add_fact(
		facts, "recorder",
		!seen ? "its CPU time shows only in a recording with -a"
		      : name_format(
				"%s of CPU time, %.2f%% of one CPU, besides what each event costs where it fires",
				NS(total), 100.0 * (double)total / (double)s->tables.duration));
}

void tabulate_trust(struct summary *s)
{
	static const struct column columns[] = { { "topic", "Topic", UNIT_TEXT },
						 { "text", "Answer", UNIT_TEXT } };
	struct table *facts =
		tables_add(&s->tables, (struct table){ "trust", QUESTION, "The recording",
						       COLUMNS(columns), SIZE_MAX });
	u64 coarsest = 1;

	tabulate_sources(s, facts);
	vec_each(node, &s->model->nodes)
		coarsest = MAX(coarsest, (*node)->pt_resolution);
	add_fact(facts, "resolution",
		 coarsest == U64_MAX ? "1 ns, but PT's events have the time of the last TSC packet"
		 : coarsest > 1	     ? name_format("1 ns, and %s for PT's events", NS(coarsest))
				     : "1 ns");
	tabulate_loss(s, facts);
	tabulate_recorder(s, facts);
}
