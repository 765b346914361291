#include "report/analysis/noise/thieves.h"

#include "lib/intern.h"
#include "report/analysis/blame.h"

struct pid_finder pid_finder_new(const struct trace *trace)
{
	struct pid_finder finder = { 0 };

	vec_each(node, &trace->model->nodes) {
		vec_each(thread, &(*node)->threads) {
			u64 key = key_pair((*node)->number, (*thread)->tid);

			if (!map_get(&finder.threads, key))
				map_put_ptr(&finder.threads, key, *thread);
		}
	}
	return finder;
}

s32 pid_finder_find(const struct pid_finder *finder, u32 node, u32 tid, const char *command)
{
	const struct thread *found = NULL;

	for (const struct thread *thread = map_ptr(&finder->threads, key_pair(node, tid)); thread;
	     thread = thread->successor)
		if (!thread_in_program(thread) && (!found || thread->name == command))
			found = thread;
	return found ? MAX(found->process->pid, 0) : 0;
}

void pid_finder_free(struct pid_finder *finder)
{
	map_free(&finder->threads);
}

const char *interrupt_kind_name(const struct trace *trace, u64 value)
{
	static const char *const kinds[] = {
		[INTERRUPT_HARD] = "irq",
		[INTERRUPT_SOFT] = "softirq",
		[INTERRUPT_TICK] = "tick",
	};

	return kinds[trace_value_kind(trace, TYPE_INTERRUPT, value)];
}

static const char *name_in(const struct table *noise, size_t row)
{
	const char *name = table_at(noise, row, "thief")->text;
	const struct cell *pid = table_at(noise, row, "pid");
	u64 processes = table_at(noise, row, "processes")->whole;

	if (processes > 1)
		return intern_format("%llu processes named %s", processes, name);
	return pid->known ? intern_format("%s %llu", name, pid->whole) : name;
}

const char *thieves_describe(const struct tables *tables, enum thieves which, double unnamed)
{
	const struct table *noise = tables_find(tables, "noise");
	struct blame thieves = { 0 };

	for (size_t row = 0; row < table_rows(noise); row++) {
		const char *kind = table_at(noise, row, "kind")->text;

		if (!streq(kind, "quota") && streq(kind, "process") == (which == THIEVES_PROCESSES))
			blame_add(&thieves, name_in(noise, row),
				  (double)table_at(noise, row, "total_ns")->whole);
	}
	blame_add(&thieves, intern("others that were not recorded"), thieves.total * unnamed);
	return blame_take_text(&thieves);
}
