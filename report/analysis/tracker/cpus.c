#include "report/analysis/tracker/cpus.h"

#include "report/analysis/tracker/booking.h"
#include "report/analysis/tracker/outsiders.h"

void cpu_take_state(struct tracker *t, struct tracked_cpu *cpu, enum state state, u64 now)
{
	tell(&t->to, cpu_state_change, &(struct cpu_state_change){ cpu, now, state });
	cpu->in_state[cpu->state] += now - cpu->state_since;
	cpu->state_since = now;
	cpu->previous_state = cpu->state;
	cpu->state = state;
}

void cpu_follow_quota(struct tracker *t, struct tracked_cpu *cpu, u64 now)
{
	if (unlikely(cpu->throttling->is_on))
		quotas_follow(&t->quotas, cpu, now);
}

static void set_owner(struct tracker *t, struct tracked_cpu *cpu, u64 owner, u64 now)
{
	cpu->serving = owner == OWNER_IRQ || owner == OWNER_SOFT_IRQ ? owner : 0;
	if (cpu->serving || owner == cpu->owner)
		return;
	book_turn(&t->to, cpu, now);
	tell(&t->to, owner_change, &(struct owner_change){ cpu, now, owner });
	cpu->owner = owner;
	cpu_follow_quota(t, cpu, now);
}

/* The view draws only the innermost interrupt. A return to an outer one ends those inside it. */
static void set_interrupt(struct tracker *t, struct tracked_cpu *cpu, u64 value)
{
	unsigned depth = value ? cpu->depth : 0;

	while (depth && cpu->interrupts[depth - 1] != value)
		depth--;
	if (value && !depth && cpu->depth < INTERRUPT_DEPTH) {
		cpu->interrupts[cpu->depth++] = value;
		return;
	}
	for (; cpu->depth > depth; cpu->depth--)
		tell(&t->to, interrupt_end, &(struct interrupt_end){ cpu, cpu->depth - 1 });
}

void cpu_set_current(struct tracker *t, struct tracked_cpu *cpu, struct tracked_thread *next,
		     u64 now)
{
	tell(&t->to, cpu_switch, &(struct cpu_switch){ cpu, now, next });
	cpu->current = next;
}

static void set_tid(struct tracked_cpu *cpu, u32 tid, u64 now)
{
	cpu->previous_tid = cpu->tid;
	cpu->tid = tid;
	cpu->tid_since = now;
}

static void follow_gap(struct tracker *t, struct tracked_cpu *cpu, u64 kind, u64 now)
{
	bool is_in_gap = kind == LOSS_RECORDS || kind == LOSS_PAUSED;

	elapsed_change_blindness(&t->elapsed, is_in_gap - cpu->is_in_gap, now);
	cpu->is_in_gap = is_in_gap;
}

void cpu_take_value(struct tracker *t, struct tracked_cpu *cpu, const struct record *r)
{
	switch (r->type) {
	case TYPE_OWNER:
		book_cpu(&t->to, cpu, r->time);
		set_owner(t, cpu, r->value, r->time);
		break;
	case TYPE_TID:
		book_cpu(&t->to, cpu, r->time);
		set_tid(cpu, r->value, r->time);
		break;
	case TYPE_LOSS:
		follow_gap(t, cpu, r->value, r->time);
		break;
	case TYPE_INTERRUPT:
		book_cpu(&t->to, cpu, r->time);
		set_interrupt(t, cpu, r->value == INTERRUPT_UNKNOWN ? 0 : r->value);
		break;
	case TYPE_FREQUENCY:
		book_cpu(&t->to, cpu, r->time);
		cpu->mhz = r->value;
		break;
	}
}

void cpus_note_types(struct tracker *t)
{
	static const u32 types[] = { TYPE_OWNER, TYPE_TID, TYPE_LOSS, TYPE_INTERRUPT,
				     TYPE_FREQUENCY };

	for (size_t i = 0; i < COUNT(types); i++)
		t->readers[types[i] % TYPE_SLOTS] |= TRACKED_ON_CPUS;
}

void cpu_take_annotation(struct tracker *t, struct tracked_cpu *cpu, const struct record *r)
{
	if (r->what == ANNOTATION_THROTTLED || r->what == ANNOTATION_THROTTLED_END) {
		quotas_take(&t->quotas, &t->to, cpu->throttling, r);
	} else if (r->what == ANNOTATION_STEAL) {
		tell(&t->to, steal,
		     &(struct steal){ cpu, (r->value >> 32) * 1000, (u32)r->value * 1000ULL });
	} else if (r->what >= ANNOTATION_OUTSIDER_STATE && r->what <= ANNOTATION_OUTSIDER_WOKEN) {
		outsiders_take(t->links, cpu, r);
	}
}

void cpu_finish(struct tracker *t, struct tracked_cpu *cpu, u64 end)
{
	book_cpu(&t->to, cpu, end);
	set_interrupt(t, cpu, 0);
	tell(&t->to, preemption_end, cpu);
	cpu_set_current(t, cpu, NULL, end);
	cpu_take_state(t, cpu, STATE_UNKNOWN, end);
}
