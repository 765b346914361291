/* The users of each CPU: everything that ran on it, whether or not the program wanted it. */
#include "report/analysis/analysis.h"
#include "report/analysis/noise/thieves.h"

#define IS_INTERRUPT BIT(63) /* in a key, with a value of TYPE_INTERRUPT */

enum use {
	USE_PROGRAM,
	USE_PROCESS,
	USE_INTERRUPT,
	USE_IDLE,
	USE_UNKNOWN,
	USES
};

struct cpu_users {
	struct map *by_row; /* ns by a key: the owner and the tid, or the interrupt */
	size_t n_cpus;
};

static void start(void *state, const struct trace *trace)
{
	struct cpu_users *users = state;

	users->by_row = trace_array_by_cpu(trace, sizeof(*users->by_row));
	users->n_cpus = trace->rows.cpus.n;
}

static void count_time(void *state, const struct cpu_time *time)
{
	const struct tracked_cpu *cpu = time->cpu;
	u64 key = cpu->depth ? IS_INTERRUPT | innermost_interrupt(cpu)
			     : key_pair(cpu->owner, cpu->owner > OWNER_UNKNOWN ? cpu->tid : 0);

	map_add(&((struct cpu_users *)state)->by_row[cpu->row], key, time->end - time->begin);
}

struct user {
	enum use use;
	const char *name, *kind;
	s32 pid;
	u64 ns;
};

typedef VEC(struct user) user_list;

static struct user user_of(const struct trace *trace, const struct pid_finder *pids,
			   const struct tracked_cpu *cpu, u64 key)
{
	u64 owner = key >> 32;

	if (key & IS_INTERRUPT)
		return (struct user){ USE_INTERRUPT, trace_label(trace, TYPE_INTERRUPT, (u32)key),
				      interrupt_kind_name(trace, (u32)key) };
	if (owner == OWNER_PROGRAM)
		return (struct user){ USE_PROGRAM, trace->program ?: "the program", "program" };
	if (owner == OWNER_IDLE)
		return (struct user){ USE_IDLE, "idle", "idle" };
	if (owner <= OWNER_UNKNOWN)
		return (struct user){ USE_UNKNOWN, "unknown", "unknown" };

	const char *command = trace_label(trace, TYPE_OWNER, owner);

	return (struct user){ USE_PROCESS, command, "process",
			      pid_finder_find(pids, cpu->node->number, (u32)key, command) };
}

static int by_identity(const void *pa, const void *pb)
{
	const struct user *a = pa, *b = pb;

	return COMPARE(a->use, b->use) ?: COMPARE(a->pid, b->pid) ?: strcmp(a->name, b->name);
}

static int by_time(const void *pa, const void *pb)
{
	const struct user *a = pa, *b = pb;

	return COMPARE(b->ns, a->ns) ?: by_identity(a, b);
}

/* The threads of a process that have one name become one user. The largest is first. */
static user_list list_users(const struct trace *trace, const struct pid_finder *pids,
			    const struct tracked_cpu *cpu, const struct map *times)
{
	user_list users = { 0 };
	size_t kept = 0;

	map_each(slot, times) {
		vec_push(&users, user_of(trace, pids, cpu, slot->key));
		vec_last(&users)->ns = slot->value;
	}
	vec_sort(&users, by_identity);
	vec_each(user, &users)
		if (kept && !by_identity(user, &users.at[kept - 1]))
			users.at[kept - 1].ns += user->ns;
		else
			users.at[kept++] = *user;
	users.n = kept;
	vec_sort(&users, by_time);
	return users;
}

static void add_cpu(struct table *use, struct table *all, const struct trace *trace,
		    const char *cpu, const user_list *users)
{
	u64 totals[USES] = { 0 };
	const struct user *top = NULL;

	vec_each(user, users) {
		totals[user->use] += user->ns;
		if (!top && user->use == USE_PROCESS)
			top = user;
		table_add(all, cell_text(cpu), cell_text(user->name), cell_text(user->kind),
			  cell_whole_if(user->pid, user->pid), cell_whole(user->ns),
			  cell_ratio((double)user->ns, (double)trace->duration));
	}
	table_add(use, cell_text(cpu));
	for (enum use each = 0; each < USES; each++)
		table_add(use, cell_whole_if(totals[each] ||
						     totals[USE_UNKNOWN] < trace->duration / 100 ||
						     each == USE_PROGRAM,
					     totals[each]));
	table_add(use, cell_text(top ? top->name : NULL),
		  cell_whole_if(top && top->pid, top ? top->pid : 0),
		  cell_whole_if(top, top ? top->ns : 0));
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	const struct cpu_users *users = state;
	struct pid_finder pids = pid_finder_new(trace);
	struct table *use = tables_add(
		results->tables,
		(struct table){ "cpu_use", QUESTION_NOISE, "What each CPU did",
				.shown = trace_meets(trace, NEED_OTHER_PROCESSES) ? 8 : 0 });
	struct table *all =
		tables_add(results->tables, (struct table){ "cpu_users", QUESTION_NOISE,
							    "Everything that used each CPU" });

	table_add_columns(
		use, { "cpu", "CPU", UNIT_TEXT }, { "program_ns", "The program", UNIT_NS },
		{ "processes_ns", "Others", UNIT_NS }, { "interrupts_ns", "Interrupts", UNIT_NS },
		{ "idle_ns", "Idle", UNIT_NS }, { "unknown_ns", "Unknown", UNIT_NS },
		{ "top_process", "Largest other", UNIT_TEXT }, { "top_pid", "Pid", UNIT_COUNT },
		{ "top_ns", "Its time", UNIT_NS });
	table_add_columns(all, { "cpu", "CPU", UNIT_TEXT }, { "user", "User", UNIT_TEXT },
			  { "kind", "Kind", UNIT_TEXT }, { "pid", "Pid", UNIT_COUNT },
			  { "ns", "Time", UNIT_NS }, { "share", "Share", UNIT_SHARE });
	vec_each(cpu, &trace->rows.cpus) {
		user_list list = list_users(trace, &pids, cpu, &users->by_row[cpu->row]);

		add_cpu(use, all, trace, trace_cpu_name(trace, cpu->row), &list);
		vec_free(&list);
	}
	table_sort(use, "program_ns");
	pid_finder_free(&pids);
}

static void release(void *state)
{
	struct cpu_users *users = state;

	for (size_t row = 1; row <= users->n_cpus; row++)
		map_free(&users->by_row[row]);
	free(users->by_row);
}

const struct analysis analysis_cpu_users = {
	.name = "users of CPUs",
	.gives = GIVES_TABLES,
	.state_size = sizeof(struct cpu_users),
	.open = start,
	.on = { .cpu_time = count_time },
	.finish = finish,
	.close = release,
};
