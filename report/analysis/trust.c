/* Can I trust this trace? What it has and lacks, what was lost, and what recording cost. */
#include "report/analysis/parts.h"

#define QUESTION "Can I trust this trace?"
#define SUDO_DEPTH 4

static bool sees_switches(const struct node *node)
{
	return node->coverage.sees_switches;
}

static bool sees_everyone(const struct node *node)
{
	return node->coverage.sees_all_switches;
}

/* Many virtual machines have the tracepoint, and never fire it. */
static bool sees_cstates(const struct node *node)
{
	return node_class(node, "power:cpu_idle", true) || node_class(node, "mwait", true);
}

static const struct evidence {
	const char *name, *classes[3];
	unsigned tells; /* a bit for each item */
	const char *without;
	bool (*test)(const struct node *node); /* in place of classes */
} sources[] = {
	{ "switches",
	  { NULL },
	  BIT(PART_OWN) | BIT(PART_BLOCKED),
	  "nothing tells running from waiting. Record with pt-record -a",
	  sees_switches },
	{ "other processes",
	  { NULL },
	  BIT(PART_PREEMPTED),
	  "who took a CPU is not known. Record with -a",
	  sees_everyone },
	{ "wake-ups",
	  { "sched:sched_wak*" },
	  BIT(PART_QUEUED),
	  "waiting for a CPU after a sleep counts as blocked" },
	{ "system calls",
	  { "*syscalls:sys_*" },
	  BIT(PART_SYSCALL),
	  "their time counts as own code" },
	{ "IRQs",
	  { "irq:irq_handler_entry", "irq_vectors:*" },
	  BIT(PART_IRQ),
	  "their time counts for the code that they hit" },
	{ "soft IRQs", { "irq:softirq_entry" }, BIT(PART_SOFT_IRQ) },
	{ "ticks and IPIs", { "irq_vectors:*", "ipi:*" } },
	{ "page faults", { ROLE_FAULTS, "exceptions:page_fault_*" }, BIT(ITEM_FAULTS) },
	{ "memory stalls", { "vmscan:*_begin", "compaction:*_begin" }, BIT(ITEM_STALL) },
	{ "samples",
	  { ROLE_PROFILE },
	  0,
	  "own code is not split by function. Record with --sample" },
	{ "C-states", .test = sees_cstates },
	{ "Intel PT", { "cbr" } },
	{ "marks", { "mark:begin" } },
	{ "tasks", { "runtime:task_start" } },
};

static size_t nodes_with(const struct model *model, const struct evidence *source)
{
	size_t count = 0;

	vec_each(node, &model->nodes) {
		bool has = source->test && source->test(*node);

		for (const char *const *name = source->classes; *name && !has; name++)
			has = node_class(*node, *name, false);
		count += has;
	}
	return count;
}

bool summary_sees(const struct summary *s, enum item item)
{
	return !(s->unseen & BIT(item));
}

void find_unseen(struct summary *s)
{
	for (size_t i = 0; i < COUNT(sources); i++)
		if (nodes_with(s->model, &sources[i]) < s->model->nodes.n)
			s->unseen |= sources[i].tells;
}

static void add_fact(struct table *table, const char *topic, const char *text)
{
	if (text && *text)
		table_add(table, cell_text(topic), cell_text(intern(text)));
}

static void tabulate_sources(struct summary *s, struct table *facts)
{
	static const struct column columns[] = { { "source", "Source", UNIT_TEXT },
						 { "nodes", "Nodes", UNIT_COUNT } };
	struct table *table = tables_add(
		&s->tables, (struct table){ "sources", QUESTION, "Sources", COLUMNS(columns) });
	buffer present = { 0 }, absent = { 0 };

	for (size_t i = 0; i < COUNT(sources); i++) {
		size_t nodes = nodes_with(s->model, &sources[i]);
		buffer *list = nodes ? &present : &absent;

		table_add(table, cell_text(sources[i].name), cell_whole(nodes));
		buffer_printf(list, "%s%s", list->n ? ", " : "", sources[i].name);
		if (nodes && nodes < s->model->nodes.n)
			buffer_printf(list, " (on %zu node%s)", nodes, plural(nodes));
	}
	add_fact(facts, "present", buffer_text(&present));
	add_fact(facts, "absent", buffer_text(&absent));
	/* With no switches, which come first, all time is unknown whatever else is absent. */
	for (size_t i = 0; i < (table_at(table, 0, "nodes")->whole ? COUNT(sources) : 1); i++)
		if (table_at(table, i, "nodes")->whole < s->model->nodes.n)
			add_fact(facts, intern_format("without %s", sources[i].name),
				 sources[i].without);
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
		missed += (*node)->sched.missed_switches;
	if (missed)
		table_add(table, cell_text("Switches that the kernel did not record"),
			  cell_whole(missed), cell_whole(missed), cell_text(NULL));
	vec_each(input, &s->damaged)
		add_fact(facts, "damage",
			 intern_format("%s is damaged or cut short; see the warnings", *input));
	if (model->damaged)
		add_fact(facts, "damage", "some events contradict each other; see the warnings");
	add_fact(facts, "loss",
		 table->cells.n			  ? "see the table"
		 : s->damaged.n || model->damaged ? "none besides"
						  : "none");
	if (s->unfinished)
		add_fact(facts, "instances",
			 intern_format(
				 "%llu did not end within what was recorded, and %s not counted",
				 s->unfinished, s->unfinished == 1 ? "is" : "are"));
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

/* Others may be running perf too. Between pt-record and its own, there may be sudo's processes. */
static bool records_this(const struct process *process, const struct process *launcher)
{
	if (!is_a_recorder(process))
		return false;
	for (int up = 0; launcher && process && process != launcher && up < SUDO_DEPTH; up++)
		process = process->parent;
	return !launcher || process == launcher;
}

static u64 recorder_time(const struct summary *s, const char *command)
{
	u64 total = 0;

	vec_each(node, &s->model->nodes) {
		const struct process *launcher = launcher_of(*node);

		vec_each(each, &(*node)->threads)
			if (records_this((*each)->process, launcher) &&
			    streq((*each)->process->leader->name, command))
				total += map_get(&s->cpu_times,
						 key_pair((*node)->number, (*each)->tid));
	}
	return total;
}

static void tabulate_recorder(struct summary *s, struct table *facts)
{
	static const struct column columns[] = { { "command", "Command", UNIT_TEXT },
						 { "cpu_ns", "CPU time", UNIT_NS } };
	static const char *const commands[] = { "perf", "pt-record" };
	struct table *table =
		tables_add(&s->tables, (struct table){ "recorder", QUESTION, "The recorder",
						       COLUMNS(columns) });
	const char *text = "its CPU time shows only in a recording with -a";
	u64 total = 0;

	for (size_t i = 0; i < COUNT(commands); i++) {
		u64 ns = recorder_time(s, commands[i]);

		if (ns)
			table_add(table, cell_text(commands[i]), cell_whole(ns));
		total += ns;
	}
	if (summary_sees(s, PART_PREEMPTED))
		text = intern_format(
			"%s of CPU time (%.2f%% of one CPU), besides each event's own cost",
			NS(total), 100.0 * (double)total / (double)s->tables.duration);
	add_fact(facts, "recorder", text);
}

static void tabulate_clocks(struct summary *s, struct table *facts)
{
	static const struct column columns[] = {
		{ "node", "Node", UNIT_TEXT },
		{ "method", "Aligned by", UNIT_TEXT },
		{ "bound_ns", "Off by at most", UNIT_NS },
		{ "offset", "Moved by hand", UNIT_TEXT },
	};
	static const char *const methods[] = {
		[ALIGN_REALTIME] = "calendar",
		[ALIGN_MPI] = "MPI",
		[ALIGN_BY_HAND] = "hand",
		[ALIGN_RUNTIME] = "runtime",
	};
	struct table *table = tables_add(
		&s->tables, (struct table){ "clocks", QUESTION, "Clocks", COLUMNS(columns), 4 });
	size_t doubtful = 0;

	vec_each(node, &s->model->nodes) {
		const struct alignment *a = &(*node)->alignment;

		if (a->method == ALIGN_NONE)
			continue;
		doubtful += !a->bound || a->offset;
		table_add(table, cell_text((*node)->name), cell_text(methods[a->method]),
			  (struct cell){ a->bound, .whole = a->bound },
			  cell_text(a->offset ? intern_format("%c%s", a->offset < 0 ? '-' : '+',
							      NS(a->offset < 0 ? -(u64)a->offset
									       : (u64)a->offset))
					      : NULL));
	}
	table_sort(table, "bound_ns");
	if (doubtful)
		add_fact(facts, "clocks",
			 intern_format("no bound holds for %zu node%s. Record with --mpi", doubtful,
				       plural(doubtful)));
	else if (table_rows(table) > 1)
		add_fact(facts, "clocks",
			 intern_format("any two nodes agree to within %s",
				       NS(table_at(table, 0, "bound_ns")->whole +
					  table_at(table, 1, "bound_ns")->whole)));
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
		coarsest = MAX(coarsest, (*node)->coverage.pt_resolution);
	add_fact(facts, "resolution",
		 coarsest == U64_MAX ? "1 ns, but PT's events have the time of the last TSC packet"
		 : coarsest > 1	     ? intern_format("1 ns, and %s for PT's events", NS(coarsest))
				     : "1 ns");
	tabulate_clocks(s, facts);
	tabulate_loss(s, facts);
	tabulate_recorder(s, facts);
}
