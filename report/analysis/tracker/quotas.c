#include "report/analysis/tracker/quotas.h"

#include "report/analysis/tracker/booking.h"

#define LEAST_WAIT_NS NS_PER_MS /* a woken thread's shorter wait is no throttle */

void quotas_init(struct quotas *quotas, const struct model *model, struct tracked_cpu *cpus)
{
	*quotas = (struct quotas){ xcalloc_apart(model->nodes.n, sizeof(*quotas->by_node)),
				   model->nodes.n, U64_MAX };
	for (u32 row = 1; row <= layout_cpus(&model->timeline.layout); row++) {
		cpus[row].throttling = &quotas->by_node[cpus[row].node->number - 1];
		vec_push(&cpus[row].throttling->cpus, &cpus[row]);
	}
}

void quotas_free(struct quotas *quotas)
{
	for (size_t i = 0; i < quotas->n_nodes; i++)
		vec_free(&quotas->by_node[i].cpus);
	free(quotas->by_node);
}

static void spend(struct throttling *throttling, u64 now)
{
	throttling->left_ns -=
		MIN(throttling->left_ns, (now - throttling->since) * throttling->n_stopped);
	throttling->since = now;
}

static u64 used_up_at(const struct throttling *throttling)
{
	if (!throttling->is_blamed || (throttling->left_ns && !throttling->n_stopped))
		return U64_MAX;
	return throttling->since + throttling->left_ns / MAX(throttling->n_stopped, 1);
}

static void follow(struct tracked_cpu *cpu)
{
	bool is_stopped = cpu->owner != OWNER_PROGRAM && preempted_any_of_program(&cpu->preempted);

	cpu->throttling->n_stopped += is_stopped - cpu->is_stopped;
	cpu->is_stopped = is_stopped;
}

void quotas_follow(struct quotas *quotas, struct tracked_cpu *cpu, u64 now)
{
	spend(cpu->throttling, now);
	follow(cpu);
	quotas->due = MIN(quotas->due, used_up_at(cpu->throttling));
}

/* Books what has passed under the present blame, and sets how much is left from now on. */
static void set_left(const struct subscribers *to, struct throttling *throttling, u64 left_ns,
		     u64 now)
{
	vec_each(cpu, &throttling->cpus) {
		book_turn(to, *cpu, now);
		follow(*cpu);
	}
	throttling->left_ns = left_ns;
	throttling->since = now;
	throttling->is_blamed = left_ns;
}

void quotas_take(struct quotas *quotas, const struct subscribers *to, struct throttling *throttling,
		 const struct record *annotation)
{
	spend(throttling, annotation->time);
	throttling->is_on = annotation->what == ANNOTATION_THROTTLED;
	set_left(to, throttling,
		 throttling->is_on ? MIN(throttling->left_ns + annotation->value, U64_MAX / 4) : 0,
		 annotation->time);
	quotas->due = MIN(quotas->due, used_up_at(throttling));
}

u64 quotas_claim(struct quotas *quotas, struct throttling *throttling, u64 waited_ns, u64 now)
{
	if (waited_ns < LEAST_WAIT_NS)
		return 0;
	spend(throttling, now);

	u64 ns = MIN(waited_ns, throttling->left_ns);

	throttling->left_ns -= ns;
	quotas->due = MIN(quotas->due, used_up_at(throttling));
	return ns;
}

void quotas_catch_up(struct quotas *quotas, const struct subscribers *to, u64 now)
{
	quotas->due = U64_MAX;
	for (struct throttling *each = quotas->by_node; each < quotas->by_node + quotas->n_nodes;
	     each++) {
		if (used_up_at(each) <= now)
			set_left(to, each, 0, used_up_at(each));
		quotas->due = MIN(quotas->due, used_up_at(each));
	}
}
