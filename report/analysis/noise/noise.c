/* Noise: the time that interrupts and other processes took from the program. */
#include "report/analysis/analysis.h"
#include "report/analysis/noise/thieves.h"
#include "report/analysis/spread.h"

#define SLICES_KEPT 64
#define SOURCE_QUOTA UINT32_MAX

/* What one row of a table is about. */
union noise_key {
	u64 packed;
	struct {
		u32 source; /* a value of TYPE_INTERRUPT or of TYPE_OWNER, or SOURCE_QUOTA */
		u32 cpu_row : ROW_BITS; /* 0 for all CPUs */
		bool is_interrupt : 1;
		bool hit_waiting : 1; /* the threads that it delayed were only waiting for others */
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
	u32 tid;
};

struct cpu_noise {
	struct detour interrupts[INTERRUPT_DEPTH], preemption;
	u64 uncounted_since;
	u64 n_slices;
	struct time_slice slices[SLICES_KEPT]; /* a ring of the latest */
};

struct noise {
	struct cpu_noise *by_row;
	struct thefts thefts;
	struct sketches detours;
};

static void start(void *state, const struct trace *trace)
{
	struct noise *noise = state;

	noise->by_row = trace_array_by_cpu(trace, sizeof(*noise->by_row));
	noise->thefts = thefts_new(trace);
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
	if (detour->key.packed != key.packed)
		end_detour(noise, detour);
	detour->key = key;
	detour->ns += ns;
}

static void count_interrupt(void *state, const struct cpu_time *time)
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
	bool is_quota = cpu_preemptor(cpu) == WHO_QUOTA;
	union noise_key key = { .source = is_quota ? SOURCE_QUOTA : cpu->owner,
				.cpu_row = cpu->row,
				.hit_waiting = time->all_waiting };

	its->uncounted_since = time->end;
	if (key.source > OWNER_UNKNOWN)
		extend_detour(noise, &its->preemption, key, time->end - time->begin);
	if (key.source > OWNER_UNKNOWN && !is_quota)
		thefts_add(&noise->thefts, cpu->row, cpu->owner, cpu->tid, time->end - time->begin);
}

static void end_preemption(void *state, const struct tracked_cpu *cpu)
{
	struct noise *noise = state;

	end_detour(noise, &noise->by_row[cpu->row].preemption);
}

static void end_slice(struct cpu_noise *its, const struct tracked_cpu *cpu, u64 now)
{
	if (cpu->owner > OWNER_UNKNOWN && its->uncounted_since < now)
		its->slices[its->n_slices++ % SLICES_KEPT] =
			(struct time_slice){ cpu->owner, its->uncounted_since, now,
					     cpu_tid_until(cpu, now) };
	its->uncounted_since = now;
}

static void change_owner(void *state, const struct owner_change *change)
{
	struct noise *noise = state;

	/* One throttle lasts through whatever runs meanwhile. */
	if (cpu_preemptor(change->cpu) != WHO_QUOTA)
		end_preemption(noise, change->cpu);
	end_slice(&noise->by_row[change->cpu->row], change->cpu, change->time);
}

/*
 * Which CPU a woken thread was waiting for is known only once it gets one. The processes that held
 * that CPU since the wake-up are counted then.
 */
static void count_queueing(void *state, const struct wakeup_end *wakeup)
{
	struct noise *noise = state;
	struct cpu_noise *its = &noise->by_row[wakeup->cpu->row];
	u64 since = wakeup->woken_at + wakeup->thread->throttled_ns;
	u32 row = wakeup->cpu->row;

	if (!wakeup->thread->of_program)
		return;
	end_detour(noise, &(struct detour){ { .source = SOURCE_QUOTA, .cpu_row = row },
					    wakeup->thread->throttled_ns });
	end_slice(its, wakeup->cpu, wakeup->time);
	for (u64 back = 1; back <= MIN(its->n_slices, SLICES_KEPT); back++) {
		struct time_slice *slice = &its->slices[(its->n_slices - back) % SLICES_KEPT];
		union noise_key key = { .source = slice->owner, .cpu_row = row };
		u64 from = MAX(slice->begin, since);

		if (slice->end <= since)
			break;
		end_detour(noise, &(struct detour){ key, slice->end - from });
		thefts_add(&noise->thefts, row, slice->owner, slice->tid, slice->end - from);
		slice->end = from;
	}
}

static const char *source_name(const struct trace *trace, union noise_key key)
{
	if (key.source == SOURCE_QUOTA)
		return trace_who_name(trace, item_key(PART_PREEMPTED, WHO_QUOTA));
	return trace_label(trace, key.is_interrupt ? TYPE_INTERRUPT : TYPE_OWNER, key.source);
}

static const char *source_kind(const struct trace *trace, union noise_key key)
{
	if (key.is_interrupt)
		return interrupt_kind_name(trace, key.source);
	return key.source == SOURCE_QUOTA ? "quota" : "process";
}

static void add_pid(struct table *table, const struct map *thieves, union noise_key key)
{
	const struct thief *thief =
		key.is_interrupt ? NULL : map_ptr(thieves, key_pair(key.cpu_row, key.source));
	size_t processes = thief ? thief->ns_by_pid.n : 0;

	table_add(table, cell_whole_if(processes, processes ? thief_top_pid(thief) : 0),
		  cell_whole_if(processes, processes));
}

static void fill_table(struct table *table, const struct trace *trace,
		       const struct sketches *detours, const struct map *processes)
{
	table_add_columns(table, { "thief", "Thief", UNIT_TEXT }, { "pid", "Pid", UNIT_COUNT },
			  { "processes", "Processes", UNIT_COUNT }, { "kind", "Kind", UNIT_TEXT },
			  { "victim", "From a thread", UNIT_TEXT });
	table_add_spread_columns(table);
	vec_each(each, &detours->all) {
		union noise_key key = { (*each)->key };

		if (key.cpu_row)
			table_add(table, cell_text(trace_cpu_name(trace, key.cpu_row)));
		table_add(table, cell_text(source_name(trace, key)));
		add_pid(table, processes, key);
		table_add(table, cell_text(source_kind(trace, key)),
			  cell_text(key.hit_waiting ? "waiting" : "working"));
		table_add_spread(table, &(*each)->sketch);
	}
	table_sort(table, "total_ns");
}

static void add_tables(struct tables *tables, const struct trace *trace,
		       const struct sketches *overall, const struct noise *noise)
{
	struct map processes = thieves_of(&noise->thefts, trace);
	bool sees_processes = trace_meets(trace, NEED_OTHER_PROCESSES);
	const char *title = intern_format(
		"Time taken from %s%s", trace_subject(trace),
		sees_processes || !overall->all.n ? "" : "; other processes show only with -a");
	const char *if_empty = sees_processes ? "None was seen."
					      : "Not known. Record with -a, which takes privilege.";
	struct table *table =
		tables_add(tables, (struct table){ "noise", QUESTION_NOISE, title, .shown = 6,
						   .if_empty = if_empty });

	fill_table(table, trace, overall, &processes);
	table = tables_add(tables,
			   (struct table){ "noise_by_cpu", QUESTION_NOISE, "The same by CPU",
					   .shown = sees_processes ? 4 : 0 });
	table_add_columns(table, { "cpu", "CPU", UNIT_TEXT });
	fill_table(table, trace, &noise->detours, &processes);
	thieves_free(&processes);
}

/* contention.c has the finding on processes. */
static void add_finding(struct results *results, const struct trace *trace,
			const struct sketches *overall)
{
	double cost = trace_elapsed_in(trace, PART_IRQ) + trace_elapsed_in(trace, PART_SOFT_IRQ);
	struct blame interrupts = { 0 };

	/* Those that hit a thread that only waits for others cost nothing. */
	vec_each(each, &overall->all) {
		union noise_key key = { (*each)->key };

		if (key.is_interrupt && !key.hit_waiting)
			blame_add(&interrupts, intern(source_name(trace, key)),
				  (double)(*each)->sketch.total);
	}

	const char *names = blame_take_text(&interrupts);

	if (names)
		findings_add(
			&results->findings,
			(struct finding){
				FINDING_INTERRUPTS, cost,
				intern_format("interrupts took %s from %s: %s",
					      trace_part_of_run(trace, cost), trace_subject(trace),
					      names),
				"Unless they are the program's own I/O or timers, steer them to other CPUs" });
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
	add_tables(results->tables, trace, &overall, noise);
	add_finding(results, trace, &overall);
	sketches_free(&overall);
}

static void release(void *state)
{
	struct noise *noise = state;

	sketches_free(&noise->detours);
	thefts_free(&noise->thefts);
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
