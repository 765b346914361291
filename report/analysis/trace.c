#include "report/analysis/trace.h"

#include "lib/intern.h"
#include "report/analysis/table.h"

/* calloc() spends no memory on the pages of a large array that are never used. */
void *trace_array_by_row(const struct trace *trace, size_t size)
{
	size_t rows = 1 + trace->rows.cpus.n + trace->rows.threads.n;

	return rows * size < 128 * KIB ? xcalloc_apart(rows, size) : xcalloc(rows, size);
}

void *trace_array_by_cpu(const struct trace *trace, size_t size)
{
	return xcalloc_apart(1 + trace->rows.cpus.n, size);
}

static const struct label *find_label(const struct trace *trace, u32 type, u64 value)
{
	const struct track *track = timeline_track(&trace->model->timeline, type);

	return track ? track_find_label(track, value) : NULL;
}

const char *trace_label(const struct trace *trace, u32 type, u64 value)
{
	const struct label *label = find_label(trace, type, value);

	return label ? label->text : "unknown";
}

unsigned trace_value_kind(const struct trace *trace, u32 type, u64 value)
{
	const struct label *label = find_label(trace, type, value);

	return label ? label->kind : 0;
}

const char *trace_row_name(const struct trace *trace, u32 row)
{
	return trace->model->timeline.layout.rows.at[row - 1].name;
}

const char *trace_cpu_name(const struct trace *trace, u32 row)
{
	return layout_short_name(&trace->model->timeline.layout.rows.at[row - 1]);
}

static const char *thread_name(const struct thread *thread)
{
	if (thread->idle)
		return "the idle task";
	return intern_format("%s %d", thread->name ?: "thread", thread->tid);
}

const char *trace_who_name(const struct trace *trace, u64 key)
{
	enum item item = item_of(key);
	u32 type = item_info(item).who_type;
	u64 who = who_of(key);

	if (!who)
		return NULL;
	if (item == PART_BLOCKED && (who & WHO_IS_THREAD))
		return thread_name(model_thread(trace->model, who & ~WHO_IS_THREAD));
	if (item == PART_PREEMPTED && who == OWNER_PROGRAM)
		return WHO_OWN_THREADS;
	if (item == PART_PREEMPTED && who == WHO_QUOTA)
		return intern("its CPU quota");
	if (item == ITEM_WAITING)
		return trace_row_name(trace, who);
	return type ? trace_label(trace, type, who) : NULL;
}

const char *trace_waker_in_words(const struct trace *trace, u64 key)
{
	const char *name = trace_who_name(trace, key);

	if (!name || (who_of(key) & WHO_IS_THREAD))
		return name;

	switch (trace_value_kind(trace, TYPE_INTERRUPT, who_of(key))) {
	case INTERRUPT_TICK:
	case INTERRUPT_SOFT_TIMER:
		return "a timer";
	case INTERRUPT_SOFT_DISK:
	case INTERRUPT_HARD_DISK:
		return intern_format("a disk (%s)", name);
	case INTERRUPT_SOFT_NETWORK:
		return intern_format("the network (%s)", name);
	case INTERRUPT_SOFT:
		return name;
	default:
		return intern_format("the interrupt %s", name);
	}
}

const char *trace_command(const struct thread *thread)
{
	return (thread->process->leader ?: thread)->name ?: intern("unknown");
}

const char *trace_subject(const struct trace *trace)
{
	return trace->shows_program ? "the program" : "the threads shown";
}

bool trace_lacks_mpi_waits(const struct trace *trace)
{
	bool has_ranks = false;

	vec_each(thread, &trace->rows.threads) {
		if (thread->has_waited)
			return false;
		has_ranks |=
			thread->of_program && thread->thread && thread->thread->process->rank > 0;
	}
	return has_ranks;
}

u64 trace_running_ns(const struct trace *trace)
{
	u64 total = 0;

	vec_each(thread, &trace->rows.threads)
		if (thread->of_program)
			total += thread->in_state[STATE_RUNNING];
	return total;
}

u64 trace_elapsed_ns(const struct trace *trace)
{
	return trace->rows.elapsed->totals.alive ?: trace->duration;
}

double trace_elapsed_in(const struct trace *trace, enum item item)
{
	const struct elapsed_totals *totals = &trace->rows.elapsed->totals;
	double sum = 0;

	if (item == PART_BLOCKED)
		return (double)totals->stalled;
	if (item == PART_UNKNOWN)
		sum = (double)(totals->alive ? totals->unknown : trace->duration);
	vec_each(thread, &trace->rows.threads)
		sum += thread->share.by_item[item] +
		       (item == PART_QUEUED ? thread->share.hidden_wait : 0);
	return sum;
}

double trace_weight(const struct tracked_thread *thread, enum item part)
{
	u64 totals[ITEMS];

	if (!thread->share.by_item[part])
		return 0;
	ledger_totals(lifetime_ledger(thread), totals);
	return thread->share.by_item[part] / (double)totals[part];
}

const char *trace_part_of_run(const struct trace *trace, double ns)
{
	u64 all = trace_elapsed_ns(trace);

	return intern_format("%s of %s", NS(MIN(whole_ns(ns), all)), NS(all));
}
