#include "decode/perf/pt/cpu_threads.h"

void cpu_threads_init(struct cpu_threads *t, const struct event_class *sw,
		      const struct event_class *pt_start, const struct event_class *lost,
		      bool cpu_wide)
{
	*t = (struct cpu_threads){
		.sw = sw, .pt_start = pt_start, .lost = lost, .cpu_wide = cpu_wide
	};
	while (t->by_cpu.n < sw->node->cpus.n)
		vec_push(&t->by_cpu, (struct cpu_thread){ .known = false });
}

void cpu_threads_free(struct cpu_threads *t)
{
	vec_free(&t->by_cpu);
}

void cpu_threads_note(struct cpu_threads *t, const struct event *event)
{
	if ((size_t)event->cpu >= t->by_cpu.n)
		return;

	struct cpu_thread *running = &t->by_cpu.at[event->cpu];
	const struct switch_payload *sw = event->class == t->sw ? (const void *)event->data : NULL;

	if (event->class == t->pt_start || (sw && !sw->out))
		*running = (struct cpu_thread){ event->pid, event->tid, true };
	else if (sw && t->cpu_wide)
		*running = (struct cpu_thread){ sw->other_pid, sw->other_tid, true };
	else if (event->class == t->lost)
		*running = (struct cpu_thread){ NO_ID, NO_ID, true };
}

void cpu_threads_name(const struct cpu_threads *t, struct event *event)
{
	/* Without switch records, the model may know better from the sched_switch tracepoint. */
	event->unresolved = t->sw->occurs ? 0 : UNRESOLVED_THREAD;
	if ((size_t)event->cpu < t->by_cpu.n && t->by_cpu.at[event->cpu].known) {
		event->pid = t->by_cpu.at[event->cpu].pid;
		event->tid = t->by_cpu.at[event->cpu].tid;
	} else if (event->pid == NO_ID) {
		event->unresolved |= UNRESOLVED_PID;
	}
}
