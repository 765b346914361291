/* Noise: the time that interrupts and other processes took from the program. */
#include "report/analysis/analysis.h"
#include "report/analysis/spread.h"

#define SLICES_KEPT 64

/* What one row of a table is about. */
union noise_key {
	u64 packed;
	struct {
		u32 source; /* a value of TYPE_INTERRUPT or of TYPE_OWNER */
		u16 cpu_row; /* 0 for all CPUs */
		bool is_interrupt;
		bool hit_waiting; /* the threads that it delayed were only waiting for others */
	};
};

/* One interrupt or preemption that is under way, and how much it has taken so far. */
struct detour {
	union noise_key key;
	u64 ns;
};

/* The part of another process's time on a CPU that has not been counted as noise. */
struct time_slice {
	u64 owner, begin, end;
};

struct cpu_noise {
	struct detour interrupts[INTERRUPT_DEPTH], preemption;
	u64 uncounted_since;
	u64 n_slices;
	struct time_slice slices[SLICES_KEPT]; /* a ring of the latest */
};

struct noise {
	struct cpu_noise *by_row;
	struct sketches detours;
};

static void start(void *state, const struct trace *trace)
{
	struct noise *noise = state;

	noise->by_row = trace_array_by_cpu(trace, sizeof(*noise->by_row));
}

static void end_detour(struct noise *noise, struct detour *detour)
{
	if (detour->ns)
		sketch_add(sketches_at(&noise->detours, detour->key.packed), detour->ns);
	detour->ns = 0;
}

/* A detour counts as two if the threads that it delays begin or cease to wait for others. */
static void extend_detour(struct noise *noise, struct detour *detour, union noise_key key, u64 ns)
{
	if (detour->key.hit_waiting != key.hit_waiting)
		end_detour(noise, detour);
	detour->key = key;
	detour->ns += ns;
}

static void count_interrupt(void *state, const struct interrupt_time *time)
{
	struct noise *noise = state;
	const struct tracked_cpu *cpu = time->cpu;

	if (!cpu->current || !cpu->current->of_program)
		return;

	union noise_key key = { .source = innermost_interrupt(cpu),
				.cpu_row = cpu->row,
				.is_interrupt = true,
				.hit_waiting = cpu->current->waiting };

	extend_detour(noise, &noise->by_row[cpu->row].interrupts[cpu->depth - 1], key,
		      time->end - time->begin);
}

static void end_interrupt(void *state, const struct interrupt_end *end)
{
	struct noise *noise = state;

	end_detour(noise, &noise->by_row[end->cpu->row].interrupts[end->level]);
}

/*
 * If several threads wait for one CPU, the time that another process holds it is counted once.
 * Interrupts that hit that process count as its time.
 */
static void count_preemption(void *state, const struct preempted_time *time)
{
	struct noise *noise = state;
	const struct tracked_cpu *cpu = time->cpu;
	struct cpu_noise *its = &noise->by_row[cpu->row];
	union noise_key key = { .source = cpu->owner,
				.cpu_row = cpu->row,
				.hit_waiting = time->all_waiting };

	its->uncounted_since = time->end;
	if (cpu->owner > OWNER_UNKNOWN)
		extend_detour(noise, &its->preemption, key, time->end - time->begin);
}

static void end_preemption(void *state, const struct tracked_cpu *cpu)
{
	struct noise *noise = state;

	end_detour(noise, &noise->by_row[cpu->row].preemption);
}

static void end_slice(struct cpu_noise *its, u64 owner, u64 now)
{
	if (owner > OWNER_UNKNOWN && its->uncounted_since < now)
		its->slices[its->n_slices++ % SLICES_KEPT] =
			(struct time_slice){ owner, its->uncounted_since, now };
	its->uncounted_since = now;
}

static void change_owner(void *state, const struct owner_change *change)
{
	struct noise *noise = state;

	end_preemption(noise, change->cpu);
	end_slice(&noise->by_row[change->cpu->row], change->cpu->owner, change->time);
}

/*
 * Which CPU a woken thread was waiting for is known only once it gets one. The processes that held
 * that CPU since the wake-up are counted then.
 */
static void count_queueing(void *state, const struct wakeup_end *wakeup)
{
	struct noise *noise = state;
	struct cpu_noise *its = &noise->by_row[wakeup->cpu->row];

	if (!wakeup->thread->of_program)
		return;
	end_slice(its, wakeup->cpu->owner, wakeup->time);
	for (u64 back = 1; back <= MIN(its->n_slices, SLICES_KEPT); back++) {
		struct time_slice *slice = &its->slices[(its->n_slices - back) % SLICES_KEPT];
		union noise_key key = { .source = slice->owner, .cpu_row = wakeup->cpu->row };
		u64 from = MAX(slice->begin, wakeup->woken_at);

		if (slice->end <= wakeup->woken_at)
			break;
		end_detour(noise, &(struct detour){ key, slice->end - from });
		slice->end = from;
	}
}

static const char *source_name(const struct trace *trace, union noise_key key)
{
	return trace_label(trace, key.is_interrupt ? TYPE_INTERRUPT : TYPE_OWNER, key.source);
}

static const char *source_kind(const struct trace *trace, union noise_key key)
{
	static const char *const kinds[] = {
		[INTERRUPT_HARD] = "irq",
		[INTERRUPT_SOFT] = "softirq",
		[INTERRUPT_TICK] = "tick",
	};

	if (!key.is_interrupt)
		return "process";
	return kinds[trace_value_kind(trace, TYPE_INTERRUPT, key.source)];
}

static void fill_table(struct table *table, const struct trace *trace,
		       const struct sketches *detours)
{
	table_add_columns(table, { "thief", "Thief", UNIT_TEXT }, { "kind", "Kind", UNIT_TEXT },
			  { "victim", "From a thread", UNIT_TEXT });
	table_add_spread_columns(table);
	vec_each(each, &detours->all) {
		union noise_key key = { (*each)->key };

		if (key.cpu_row)
			table_add(table, cell_text(trace_cpu_name(trace, key.cpu_row)));
		table_add(table, cell_text(source_name(trace, key)),
			  cell_text(source_kind(trace, key)),
			  cell_text(key.hit_waiting ? "waiting" : "working"));
		table_add_spread(table, &(*each)->sketch);
	}
	table_sort(table, "total_ns");
}

static void add_tables(struct tables *tables, const struct trace *trace,
		       const struct sketches *overall, const struct sketches *by_cpu)
{
	bool sees_processes = trace_meets(trace, NEED_OTHER_PROCESSES);
	bool only_interrupts = !sees_processes && trace_meets(trace, NEED_IRQS);
	const char *title = intern_format(
		"Time taken from %s%s", trace_subject(trace),
		only_interrupts ? " by interrupts; for processes, record with -a" : "");
	const char *if_empty = sees_processes ? "None was seen."
					      : "Not known. Record with -a, which takes privilege.";
	struct table *table =
		tables_add(tables, (struct table){ "noise", QUESTION_NOISE, title, .shown = 8,
						   .if_empty = if_empty });

	fill_table(table, trace, overall);
	table = tables_add(tables, (struct table){ "noise_by_cpu", QUESTION_NOISE,
						   "The same by CPU", .shown = 6 });
	table_add_columns(table, { "cpu", "CPU", UNIT_TEXT });
	fill_table(table, trace, by_cpu);
}

/* Time that is taken from a thread that only waits for others costs nothing. */
static void add_finding(struct findings *findings, const struct trace *trace,
			const struct sketches *overall)
{
	union noise_key worst = { 0 };
	u64 ns = 0;

	vec_each(each, &overall->all) {
		union noise_key key = { (*each)->key };

		if (!key.hit_waiting && (*each)->sketch.total > ns) {
			worst = key;
			ns = (*each)->sketch.total;
		}
	}
	if (!ns)
		return;

	const char *text =
		intern_format("%s took the most from %s: %s, against %s that %s ran",
			      source_name(trace, worst), trace_subject(trace), NS(ns),
			      NS(trace_running_ns(trace)), trace->program ? "it" : "they");

	findings_add(findings, (struct finding){ FINDING_NOISE, ns, text });
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	const struct noise *noise = state;
	struct sketches overall = { 0 };

	vec_each(each, &noise->detours.all) {
		union noise_key key = { (*each)->key };

		key.cpu_row = 0;
		sketch_merge(sketches_at(&overall, key.packed), &(*each)->sketch);
	}
	add_tables(results->tables, trace, &overall, &noise->detours);
	add_finding(&results->findings, trace, &overall);
	sketches_free(&overall);
}

static void release(void *state)
{
	struct noise *noise = state;

	sketches_free(&noise->detours);
	free(noise->by_row);
}

const struct analysis analysis_noise = {
	.name = "noise",
	.gives = GIVES_TABLES | GIVES_FINDING,
	.state_size = sizeof(struct noise),
	.open = start,
	.on = {
		.interrupt_time = count_interrupt,
		.interrupt_end = end_interrupt,
		.preempted_time = count_preemption,
		.preemption_end = end_preemption,
		.owner_change = change_owner,
		.wakeup_end = count_queueing,
	},
	.finish = finish,
	.close = release,
};
