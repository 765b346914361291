#include "report/analysis/noise/crowding.h"

/* If threads are bound, a CPU is the program's once it has run there for both of these. */
#define USED_DIVISOR 10 /* this part of its time on the busiest CPU */
#define FIRST_STEPS_NS (5 * NS_PER_MS) /* more than a launcher takes */

struct crowded_cpu {
	u64 program_ns;
	u64 since; /* its latest change of owner */
	bool is_taken;
	double lost_each_then;
};

void crowding_start(struct crowding *c, const struct trace *trace)
{
	const struct node *node = trace->model->nodes.at[0];

	*c = (struct crowding){ trace, trace_array_by_cpu(trace, sizeof(*c->by_row)),
				.thefts = thefts_new(trace) };
	/* One process was followed from its start, so every change of affinity shows as a call. */
	c->shares_affinity = trace->model->nodes.n == 1 && node->program.endings.n == 1 &&
			     node->program.endings.at->rank < 0 && !trace->model->selection->from &&
			     node_class(node, "raw_syscalls:sys_enter", true);
}

void crowding_advance(struct crowding *c, u64 now)
{
	const struct elapsed *e = c->trace->rows.elapsed;

	if (c->n_taken && e->n[WORKS_RUNNABLE]) {
		/* The work of that time would have gone faster by the CPUs that it gained. */
		unsigned gained = MIN(c->n_taken, e->n[WORKS_RUNNABLE]);
		double lost = (double)(now - c->since) * gained / (gained + e->n[WORKS_RUNNING]);

		c->lost += lost;
		c->lost_each += lost / c->n_taken;
	}
	c->since = now;
}

static bool is_programs(const struct crowding *c, const struct crowded_cpu *its)
{
	if (c->shares_affinity)
		return its->program_ns;
	return its->program_ns > MAX(c->most_program_ns / USED_DIVISOR, FIRST_STEPS_NS);
}

static void give_back(struct crowding *c, const struct tracked_cpu *cpu, u64 now)
{
	struct crowded_cpu *its = &c->by_row[cpu->row];

	if (its->is_taken)
		thefts_add(&c->thefts, cpu->row, cpu->owner, cpu_tid_until(cpu, now),
			   (u64)(c->lost_each - its->lost_each_then));
	c->n_taken -= its->is_taken;
	its->is_taken = false;
}

void crowding_forget(struct crowding *c, u64 now)
{
	crowding_advance(c, now);
	c->shares_affinity = false;
	c->most_program_ns = 0;
	c->forgot_at = now;
	vec_each(cpu, &c->used) {
		give_back(c, *cpu, now);
		c->by_row[(*cpu)->row].program_ns = 0;
	}
	c->used.n = 0;
}

void crowding_change_owner(struct crowding *c, const struct owner_change *change)
{
	const struct tracked_cpu *cpu = change->cpu;
	struct crowded_cpu *its = &c->by_row[cpu->row];
	u64 ns = change->time - MAX(its->since, c->forgot_at);

	crowding_advance(c, change->time);
	if (cpu->owner == OWNER_PROGRAM && ns) {
		if (!its->program_ns)
			vec_push(&c->used, cpu);
		its->program_ns += ns;
		c->most_program_ns = MAX(c->most_program_ns, its->program_ns);
	}
	give_back(c, cpu, change->time);
	its->is_taken =
		change->owner > OWNER_UNKNOWN && !cpu->throttling->is_on && is_programs(c, its);
	c->n_taken += its->is_taken;
	its->lost_each_then = c->lost_each;
	its->since = change->time;
}

void crowding_free(struct crowding *c)
{
	thefts_free(&c->thefts);
	vec_free(&c->used);
	free(c->by_row);
}
