#include "report/analysis/findings.h"

#include "report/analysis/analysis.h"

#define LISTED 5
#define NOTABLE_SHARE 0.1
#define NOTABLE_SHARE_OF_INSTANCE 0.01 /* the user's own marks say that this one matters */
#define EXPLAINED_SHARE (2.0 / 3)

static const char *const keys[FINDING_KINDS] = {
	[FINDING_UNFINISHED] = "unfinished",
	[FINDING_SLOW_INSTANCE] = "slow_instance",
	[FINDING_CPU_QUOTA] = "cpu_quota",
	[FINDING_CPU_CONTENTION] = "cpu_contention",
	[FINDING_STEAL] = "steal",
	[FINDING_WAKEUP_LATENCY] = "wakeup_latency",
	[FINDING_INTERRUPTS] = "interrupts",
	[FINDING_MEMORY_STALL] = "memory_stall",
	[FINDING_PAGE_FAULTS] = "page_faults",
	[FINDING_IMBALANCE] = "imbalance",
	[FINDING_WAITING] = "waiting",
	[FINDING_BLOCKED] = "blocked",
	[FINDING_SERIAL] = "serial",
	[FINDING_SYSCALL] = "syscall",
	[FINDING_FUNCTION] = "function",
	[FINDING_NONE] = "none",
};

void findings_add(struct findings *findings, struct finding finding)
{
	vec_push(&findings->all, finding);
}

struct table *findings_add_table(struct tables *tables)
{
	struct table *table =
		tables_add(tables, (struct table){ "findings", QUESTION_SLOW, "Findings" });

	table_add_columns(table, { "kind", NULL, UNIT_TEXT }, { "text", "Finding", UNIT_TEXT },
			  { "cost_ns", "Cost", UNIT_NS }, { "share", "Share", UNIT_SHARE },
			  { "next_step", "Next step", UNIT_TEXT });
	return table;
}

static bool is_notable(const struct finding *finding, const struct trace *trace)
{
	double least =
		finding->kind == FINDING_SLOW_INSTANCE ? NOTABLE_SHARE_OF_INSTANCE : NOTABLE_SHARE;

	return finding->cost_ns >= least * (double)trace_elapsed_ns(trace);
}

static bool is_explained(const struct finding *finding, const struct findings *findings,
			 const struct trace *trace)
{
	vec_each(other, &findings->all)
		if (other != finding && (other->explains & BIT(finding->kind)) &&
		    other->cost_ns >= EXPLAINED_SHARE * finding->cost_ns &&
		    is_notable(other, trace))
			return true;
	return false;
}

static int by_cost(const void *pa, const void *pb)
{
	const struct finding *a = pa, *b = pb;

	return COMPARE(b->cost_ns, a->cost_ns) ?: COMPARE(a->kind, b->kind) ?: strcmp(a->text, b->text);
}

static const char *way_to_see_more(const struct trace *trace)
{
	if (!trace_meets(trace, NEED_SWITCHES))
		return "Record with pt-record, which tells running from waiting";
	return "See \"Can I trust this trace?\" for what is missing, and how to record it";
}

static struct finding nothing(const struct trace *trace)
{
	double all = (double)trace_elapsed_ns(trace),
	       unknown = trace_elapsed_in(trace, PART_UNKNOWN);
	const char *running = trace_meets(trace, NEED_SYSCALLS) ? "its own code" : "on a CPU";

	if (unknown >= NOTABLE_SHARE * all)
		return (struct finding){
			FINDING_NONE, 0,
			intern_format(
				"this recording cannot tell where %s went, and nothing %sstands out",
				trace_part_of_run(trace, unknown), unknown < all ? "else " : ""),
			way_to_see_more(trace)
		};
	return (struct finding){
		FINDING_NONE, 0,
		intern_format("nothing stands out: %s ran %s for %s", trace_subject(trace), running,
			      trace_part_of_run(trace, trace_elapsed_in(trace, PART_OWN))),
		trace_meets(trace, NEED_SAMPLES)
			? "No function has a tenth of the time; the view of samples shows them all"
			: "Record with --sample 1000 to see which functions take the time"
	};
}

static void add_row(struct table *table, const struct trace *trace, struct finding finding)
{
	u64 all = trace_elapsed_ns(trace), cost = MIN(whole_ns(finding.cost_ns), all);

	table_add(table, cell_text(keys[finding.kind]), cell_text(finding.text), cell_whole(cost),
		  cell_ratio((double)cost, (double)all), cell_text(finding.next_step));
}

void findings_tabulate(struct findings *findings, const struct trace *trace, struct table *table)
{
	vec_sort(&findings->all, by_cost);
	vec_each(finding, &findings->all)
		if (table_rows(table) < LISTED && is_notable(finding, trace) &&
		    !is_explained(finding, findings, trace))
			add_row(table, trace, *finding);
	if (!table_rows(table))
		add_row(table, trace, nothing(trace));
}

void findings_free(struct findings *findings)
{
	vec_free(&findings->all);
}
