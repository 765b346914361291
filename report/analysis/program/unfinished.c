/*
 * Unfinished: the regions, tasks and system calls that were open when their thread or the trace
 * ended, and a finding if the program did nothing else by then.
 */
#include "report/analysis/analysis.h"
#include "report/analysis/blame.h"
#include "report/analysis/code/profile.h"

#define NAMED 4 /* threads in the finding */
#define DYING_NS (10 * NS_PER_MS) /* how long a killed thread takes to end, as a rule */

struct open_instance {
	const struct tracked_thread *thread;
	const char *kind;
	u32 name;
	bool is_wait;
	u64 begin;
};

struct last_sleep {
	u64 begin, end;
	u64 workless_ns; /* how much of it no thread worked */
	u64 call, calls; /* that it slept in; how many it had made by then */
	u32 futex, stack;
	bool is_cut;
};

struct thread_end {
	struct last_sleep sleep;
	u64 workless_then; /* when its latest wait for others began */
	u64 workless_in_wait;
};

struct unfinished {
	const struct elapsed *elapsed;
	struct thread_end *by_row;
	VEC(struct open_instance) instances; /* that were given up at @given_up_at */
	u64 given_up_at;
};

static void start(void *state, const struct trace *trace)
{
	struct unfinished *u = state;

	u->elapsed = trace->rows.elapsed;
	u->by_row = trace_array_by_row(trace, sizeof(*u->by_row));
}

static void keep_sleep(void *state, const struct sleep_end *sleep)
{
	const struct tracked_thread *thread = sleep->thread;
	struct last_sleep *last = &((struct unfinished *)state)->by_row[thread->row].sleep;

	/* On its way out of a call, a killed thread may sleep again briefly. */
	if (!thread->syscall && last->calls == thread->call.count &&
	    sleep->end - sleep->begin < MIN(last->end - last->begin, DYING_NS))
		return;
	*last = (struct last_sleep){ sleep->begin,    sleep->end,	  sleep->meanwhile.workless,
				     thread->syscall, thread->call.count, thread->call.futex,
				     thread->left_at, sleep->is_cut };
}

static void keep_wait(void *state, const struct wait_change *change)
{
	struct unfinished *u = state;
	struct thread_end *its = &u->by_row[change->thread->row];

	if (change->waits && !change->thread->waiting)
		its->workless_then = u->elapsed->totals.workless;
	else if (!change->waits && change->thread->waiting)
		its->workless_in_wait = u->elapsed->totals.workless - its->workless_then;
}

/* Those that a gap cut are given up earlier than those that are open at the end. */
static void keep_instance(void *state, const struct instance *instance)
{
	struct unfinished *u = state;
	const struct frame *frame = instance->frame;
	const char *kind = instance->kind == INSTANCE_TASK ? "task" : "region";

	if (instance->end != u->given_up_at)
		u->instances.n = 0;
	u->given_up_at = instance->end;
	vec_push(&u->instances,
		 (struct open_instance){ instance->thread, frame->is_wait ? "waiting" : kind,
					 frame->name, frame->is_wait, frame->begin });
}

/* One row of the table. */
struct open_item {
	const struct tracked_thread *thread;
	const char *name, *kind;
	u64 begin, end;
	u64 stuck_ns; /* for a wait or a sleep, how much of it no thread worked */
	bool is_wait;
};

typedef VEC(struct open_item) item_list;

static u64 end_of(const struct trace *trace, const struct tracked_thread *thread)
{
	return thread->thread ? thread->exited_at : trace->duration;
}

static void list_instances(item_list *items, const struct unfinished *u, const struct trace *trace)
{
	if (u->given_up_at != trace->duration)
		return;
	vec_each(open, &u->instances) {
		const struct tracked_thread *thread = open->thread;

		/* Its end may be among the marks that were lost. */
		if (thread->thread && thread->thread->lane.losses)
			continue;
		vec_push(items,
			 (struct open_item){
				 thread, timeline_name(&trace->model->timeline, open->name),
				 open->kind, open->begin, MAX(end_of(trace, thread), open->begin),
				 open->is_wait ? u->by_row[thread->row].workless_in_wait : 0,
				 open->is_wait });
	}
}

static bool is_fault(const char *signal)
{
	return strstr("SIGSEGV SIGBUS SIGFPE SIGILL SIGABRT SIGTRAP SIGSYS", signal);
}

/* Whether a signal that it did not cause itself is known to have ended a process. */
static bool was_signalled(const struct process *process)
{
	vec_each(ending, &process->node->program.endings)
		if (ending->pid == process->pid)
			return ending->signal && !is_fault(ending->signal);
	return false;
}

/* A fatal signal ends a thread's call, and the thread makes no further one. */
static bool died_asleep(const struct trace *trace, const struct tracked_thread *thread,
			const struct last_sleep *sleep)
{
	if (!sleep->end || sleep->calls != thread->call.count)
		return false;
	if (sleep->is_cut)
		return sleep->end == trace->duration;
	if (sleep->call)
		return thread->call.was_interrupted &&
		       thread->exited_at < trace->duration + was_signalled(thread->thread->process);
	return was_signalled(thread->thread->process) && thread->exited_at - sleep->end < DYING_NS;
}

/* How the program's first processes ended. */
struct endings {
	size_t all, exits, successes;
	const struct program_ending *crash; /* of a rank, or NULL */
};

static struct endings count_endings(const struct trace *trace)
{
	struct endings endings = { 0 };

	vec_each(node, &trace->model->nodes) {
		vec_each(ending, &(*node)->program.endings) {
			endings.all++;
			if (ending->rank >= 0 && ending->signal && is_fault(ending->signal))
				endings.crash = ending;
			endings.exits += !ending->signal;
			endings.successes += !ending->exit_status;
		}
	}
	return endings;
}

/* What is known of a process as a whole. */
enum {
	EXITED = 1, /* of its own will, so nobody cares what its other threads were in */
	WENT_ON = 2, /* some thread was at work to the end */
	HAS_CHILD = 4, /* that outlived the start of its last sleep, and that it may wait for */
	WAITS = 8, /* in a waiting region, which says more than the call that it sleeps in */
};

static void note(struct map *processes, const struct process *process, u64 bits)
{
	map_put(processes, (uintptr_t)process, map_get(processes, (uintptr_t)process) | bits);
}

static void study_thread(struct map *processes, const struct unfinished *u,
			 const struct trace *trace, const struct tracked_thread *thread)
{
	const struct process *process = thread->thread->process, *parent = process->parent;
	enum syscall_kind last = trace_value_kind(trace, TYPE_SYSCALL, thread->call.last);

	if (last == SYSCALL_EXIT_GROUP)
		note(processes, process, EXITED);
	else if (last != SYSCALL_EXIT && thread->in_state[STATE_RUNNING] &&
		 !died_asleep(trace, thread, &u->by_row[thread->row].sleep))
		note(processes, process, WENT_ON);
	if (parent && parent->leader && parent->leader->lane.row &&
	    thread->exited_at > u->by_row[parent->leader->lane.row].sleep.begin)
		note(processes, parent, HAS_CHILD);
}

static const char *call_name(const struct trace *trace, const struct last_sleep *sleep)
{
	return sleep->call ? trace_label(trace, TYPE_SYSCALL, sleep->call) : "sleep";
}

static void list_calls(item_list *items, const struct unfinished *u, const struct trace *trace)
{
	struct map processes = { 0 };
	/* What sleeps on after the program's exit was left behind in the background. */
	bool has_exited = count_endings(trace).exits;

	vec_each(item, items)
		if (item->is_wait && item->thread->thread)
			note(&processes, item->thread->thread->process, WAITS);
	vec_each(thread, &trace->rows.threads)
		if (thread->of_program && thread->thread)
			study_thread(&processes, u, trace, thread);
	vec_each(thread, &trace->rows.threads) {
		const struct last_sleep *sleep = &u->by_row[thread->row].sleep;
		u64 known = thread->thread ? map_get(&processes, (uintptr_t)thread->thread->process)
					   : 0;

		if (!thread->of_program || !thread->thread || (known & EXITED) ||
		    !died_asleep(trace, thread, sleep))
			continue;
		vec_push(items,
			 (struct open_item){
				 thread, call_name(trace, sleep), sleep->call ? "syscall" : "sleep",
				 sleep->begin, sleep->end,
				 known || (sleep->is_cut && has_exited) ? 0 : sleep->workless_ns });
	}
	map_free(&processes);
}

static int by_interest(const void *pa, const void *pb)
{
	const struct open_item *a = pa, *b = pb;
	int order = COMPARE(!a->stuck_ns, !b->stuck_ns) ?: COMPARE(b->is_wait, a->is_wait);

	order = order ?: COMPARE(b->end - b->begin, a->end - a->begin);
	return order ?: COMPARE(a->thread->row, b->thread->row) ?: strcmp(a->name, b->name);
}

/* A process is stuck only from the moment at which the last of its threads went to sleep. */
static u64 stuck_ns(const item_list *items)
{
	struct map least = { 0 };
	u64 most = 0;

	vec_each(item, items) {
		uintptr_t process = item->stuck_ns ? (uintptr_t)item->thread->thread->process : 0;

		if (process)
			map_put(&least, process,
				MIN(map_get(&least, process) ?: U64_MAX, item->stuck_ns));
	}
	map_each(slot, &least)
		most = MAX(most, slot->value);
	map_free(&least);
	return most;
}

static const char *describe(const struct unfinished *u, const struct trace *trace,
			    const struct open_item *item)
{
	const struct last_sleep *sleep = &u->by_row[item->thread->row].sleep;
	const char *thread = trace_row_name(trace, item->thread->row);
	const char *futex =
		item->is_wait ? NULL : timeline_name(&trace->model->timeline, sleep->futex);
	const char *site = item->is_wait ? "" : stack_clause(trace, " at ", sleep->stack);

	if (!item->is_wait && !sleep->call)
		return intern_format("%s slept%s for %s", thread, site,
				     NS(item->end - item->begin));
	return intern_format("%s was in %s%s%s%s for %s", thread, item->name, futex ? " on " : "",
			     futex ?: "", site, NS(item->end - item->begin));
}

static void add_finding(struct findings *findings, const struct unfinished *u,
			const struct trace *trace, const item_list *items)
{
	u64 cost = stuck_ns(items);
	size_t count = 0, named = 0;
	buffer text = { 0 };

	vec_each(item, items)
		count += item->stuck_ns >= cost / 2;
	if (!cost)
		return;
	buffer_printf(&text, "nothing moved for %s, in waits that never ended: ",
		      trace_part_of_run(trace, (double)cost));
	vec_each(item, items)
		if (item->stuck_ns >= cost / 2 && named < NAMED)
			buffer_printf(&text, "%s%s", list_joint(named++, MIN(count, NAMED + 1)),
				      describe(u, trace, item));
	if (count > named)
		buffer_printf(&text, " and %zu more", count - named);

	const struct program_ending *crash = count_endings(trace).crash;

	findings_add(
		findings,
		(struct finding){
			FINDING_UNFINISHED,
			(double)cost,
			intern(buffer_text(&text)),
			crash ? intern_format("Rank %d was killed by %s, so mend that first",
					      crash->rank, crash->signal)
			      : "Unless it was meant to be idle, look for a deadlock: \"Still open at the end\" has every thread",
			BIT(FINDING_BLOCKED) | BIT(FINDING_WAITING),
			{ items->at->begin, items->at->end, items->at->thread->row } });
	vec_free(&text);
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	struct endings endings = count_endings(trace);
	item_list items = { 0 };
	struct table *table =
		tables_add(results->tables, (struct table){ "unfinished", QUESTION_SLOW,
							    "Still open at the end", .shown = 6 });

	list_instances(&items, state, trace);
	/* On a whole machine, most threads are asleep at any time. */
	if (trace->program)
		list_calls(&items, state, trace);
	vec_sort(&items, by_interest);
	table_add_columns(table, { "name", "Name", UNIT_TEXT }, { "kind", "Kind", UNIT_TEXT },
			  { "thread", "Thread", UNIT_TEXT }, { "begin_ns", "Since", UNIT_NS },
			  { "duration_ns", "For", UNIT_NS });
	vec_each(item, &items)
		table_add(table, cell_text(item->name), cell_text(item->kind),
			  cell_text(trace_row_name(trace, item->thread->row)),
			  cell_whole(item->begin), cell_whole(item->end - item->begin));
	/* What is open at the end of a part may end later, and a run that succeeded did not hang.
	 */
	if (!trace->model->timeline.ended && (!endings.all || endings.successes < endings.all))
		add_finding(&results->findings, state, trace, &items);
	vec_free(&items);
}

static void release(void *state)
{
	struct unfinished *u = state;

	vec_free(&u->instances);
	free(u->by_row);
}

const struct analysis analysis_unfinished = {
	.name = "unfinished",
	.gives = GIVES_TABLES | GIVES_FINDING,
	.state_size = sizeof(struct unfinished),
	.open = start,
	.on = {
		.sleep_end = keep_sleep,
		.wait_change = keep_wait,
		.instance_unfinished = keep_instance,
	},
	.finish = finish,
	.close = release,
};
