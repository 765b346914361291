/* Blocking: at which lines the program's threads slept, in what, and where their wakers were. */
#include "report/analysis/analysis.h"
#include "report/analysis/code/profile.h"
#include "report/analysis/spread.h"

/* The sleeps in one system call: first for each stack, and in the end for each site. */
struct sleeps {
	u32 stack;
	u64 call;
	struct sketch lengths;
	u64 queued_ns; /* after them, for a CPU */
	u64 cpu_ns; /* that their calls ran for */
	struct map threads; /* by row */
	struct map ns_by_futex, ns_by_waker, ns_by_waker_stack, ns_by_stack;
};

struct sleep_set {
	struct map by_key;
	VEC(struct sleeps *) all;
};

/* A waker's stack may come after the wake-up, so a sleep is counted once its thread runs again. */
struct latest_sleep {
	u64 begin, end; /* the end is 0 if it has been counted */
	u64 call, waker;
	u32 futex;
	enum state next_state;
	struct sleeps *counted_in; /* until the call returns */
};

struct blocking {
	struct latest_sleep *by_row;
	struct sleep_set by_stack;
};

static void start(void *state, const struct trace *trace)
{
	((struct blocking *)state)->by_row = trace_array_by_row(trace, sizeof(struct latest_sleep));
}

static struct sleeps *sleeps_at(struct sleep_set *set, u64 key, u32 stack, u64 call)
{
	struct sleeps *sleeps = map_ptr(&set->by_key, key);

	if (!sleeps) {
		sleeps = NEW(struct sleeps);
		*sleeps = (struct sleeps){ stack, call };
		map_put_ptr(&set->by_key, key, sleeps);
		vec_push(&set->all, sleeps);
	}
	return sleeps;
}

static void count(struct blocking *blocking, const struct tracked_thread *thread, u64 now)
{
	struct latest_sleep *sleep = &blocking->by_row[thread->row];
	struct sleeps *sleeps =
		sleeps_at(&blocking->by_stack, key_pair(sleep->call, thread->left_at),
			  thread->left_at, sleep->call);
	u64 ns = sleep->end - sleep->begin;

	sketch_add(&sleeps->lengths, ns);
	sleeps->queued_ns += now - sleep->end;
	map_put(&sleeps->threads, thread->row, true);
	map_add(&sleeps->ns_by_futex, item_key(0, sleep->futex), ns);
	map_add(&sleeps->ns_by_waker, item_key(PART_BLOCKED, sleep->waker), ns);
	map_add(&sleeps->ns_by_waker_stack, thread->woken_from, ns);
	sleep->end = 0;
	sleep->counted_in = sleep->call ? sleeps : NULL;
}

static void count_call(void *state, const struct call *call)
{
	struct latest_sleep *sleep = &((struct blocking *)state)->by_row[call->thread->row];

	if (sleep->counted_in && sleep->begin >= call->begin)
		sleep->counted_in->cpu_ns += call->thread->call.cpu_ns;
	sleep->counted_in = NULL;
}

static void follow_state(void *state, const struct thread_state_change *change)
{
	struct blocking *blocking = state;
	struct latest_sleep *sleep = &blocking->by_row[change->thread->row];

	sleep->next_state = change->state;
	if (sleep->end)
		count(blocking, change->thread, change->time);
}

static void keep_sleep(void *state, const struct sleep_end *end)
{
	struct blocking *blocking = state;
	const struct tracked_thread *thread = end->thread;
	struct latest_sleep *sleep = &blocking->by_row[thread->row];

	if (!thread->of_program || end->end == end->begin)
		return;
	*sleep = (struct latest_sleep){ end->begin,    end->end,	   thread->syscall,
					thread->waker, thread->call.futex, sleep->next_state };
	if (sleep->next_state != STATE_RUNNABLE)
		count(blocking, thread, end->end);
}

static void merge(struct sleeps *into, const struct sleeps *from)
{
	sketch_merge(&into->lengths, &from->lengths);
	into->queued_ns += from->queued_ns;
	into->cpu_ns += from->cpu_ns;
	map_add_all(&into->threads, &from->threads);
	map_add_all(&into->ns_by_futex, &from->ns_by_futex);
	map_add_all(&into->ns_by_waker, &from->ns_by_waker);
	map_add_all(&into->ns_by_waker_stack, &from->ns_by_waker_stack);
	map_add(&into->ns_by_stack, from->stack, from->lengths.total);
}

static void free_set(struct sleep_set *set)
{
	vec_each(each, &set->all) {
		struct sleeps *sleeps = *each;

		sketch_free(&sleeps->lengths);
		map_free(&sleeps->threads);
		map_free(&sleeps->ns_by_futex);
		map_free(&sleeps->ns_by_waker);
		map_free(&sleeps->ns_by_waker_stack);
		map_free(&sleeps->ns_by_stack);
	}
	map_free_all(&set->by_key);
	vec_free(&set->all);
}

/* The library's function that the site called, if it has a name. */
static u32 library_call(const struct stacks *stacks, u32 stack)
{
	u32 site = stack_site(stacks, stack), called = 0;

	for (; site && stack != site; stack = stack_caller(stacks, stack))
		if (!stack_frame(stacks, stack)->is_inlined)
			called = stack;
	return called && stack_frame(stacks, called)->owner < OWNED_BY_KERNEL ? called : 0;
}

static const struct stack_frame *most_of(const struct stacks *stacks, const struct map *by_stack,
					 u32 (*pick)(const struct stacks *stacks, u32 stack))
{
	struct top_frame top = top_frame(stacks, by_stack, pick);

	return top.amount >= top.all / 3 ? top.frame : NULL;
}

static struct cell cell_function(const struct stacks *stacks, const struct stack_frame *frame)
{
	return cell_text(frame ? function_label(stacks, frame->function) : NULL);
}

static void add_row(struct table *table, const struct trace *trace, const struct sleeps *sleeps)
{
	const struct stacks *stacks = trace->model->stacks;
	const struct stack_frame *site = sleeps->stack ? stack_frame(stacks, sleeps->stack) : NULL;
	const struct stack_frame *called = most_of(stacks, &sleeps->ns_by_stack, library_call);
	u64 woken_by = ledger_top_key(&sleeps->ns_by_waker, PART_BLOCKED);
	/* Beside an interrupt's name, a site would read as if that had come from there. */
	const struct stack_frame *waker =
		who_of(woken_by) && !(woken_by & WHO_IS_THREAD)
			? NULL
			: most_of(stacks, &sleeps->ns_by_waker_stack, stack_site);
	u64 futex = ledger_top_key(&sleeps->ns_by_futex, 0);
	bool has_one_futex = map_get(&sleeps->ns_by_futex, futex) > sleeps->lengths.total / 2;

	table_add(table, cell_function(stacks, site), cell_text(site ? site->line : NULL),
		  cell_text(site ? stacks->functions.at[site->function].object : NULL),
		  cell_text(called ? stacks->functions.at[called->function].name : NULL),
		  cell_text(sleeps->call ? trace_label(trace, TYPE_SYSCALL, sleeps->call) : NULL),
		  cell_text(has_one_futex ? timeline_name(&trace->model->timeline, futex) : NULL),
		  cell_whole(sleeps->threads.n));
	table_add_spread(table, &sleeps->lengths);
	table_add(table, cell_whole(sleeps->queued_ns), cell_whole_if(sleeps->call, sleeps->cpu_ns),
		  cell_text(trace_who_name(trace, woken_by)), cell_function(stacks, waker),
		  cell_text(waker ? waker->line : NULL));
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	const struct blocking *blocking = state;
	const struct stacks *stacks = trace->model->stacks;
	struct sleep_set by_site = { 0 };
	struct table *table = tables_add(
		results->tables,
		(struct table){
			"blocking", QUESTION_SLOW, "Where the code blocked, summed over threads",
			.shown = 6,
			.note = "A row without a function is of sleeps that have no stack, such as those that began before the recording." });

	table_add_columns(table, { "function", "Function", UNIT_TEXT, .is_function = true },
			  { "source", "Line", UNIT_TEXT }, { "object", NULL, UNIT_TEXT },
			  { "library_call", "Calls", UNIT_TEXT, .is_function = true },
			  { "call", "In", UNIT_TEXT }, { "futex", "On", UNIT_TEXT },
			  { "threads", NULL, UNIT_COUNT });
	table_add_spread_columns(table);
	table_add_columns(table, { "queued_ns", "Then queued", UNIT_NS },
			  { "cpu_ns", NULL, UNIT_NS }, { "woken_by", "Mostly woken by", UNIT_TEXT },
			  { "waker_function", "From", UNIT_TEXT, .is_function = true },
			  { "waker_source", "Line", UNIT_TEXT });
	vec_each(each, &blocking->by_stack.all) {
		u32 site = (*each)->stack ? stack_site(stacks, (*each)->stack) : 0;
		u64 key = key_pair((*each)->call, site ? stacks->all.at[site].frame : 0);

		merge(sleeps_at(&by_site, key, site, (*each)->call), *each);
	}
	vec_each(each, &by_site.all)
		add_row(table, trace, *each);
	table_sort(table, "total_ns");
	free_set(&by_site);
}

static void release(void *state)
{
	struct blocking *blocking = state;

	free_set(&blocking->by_stack);
	free(blocking->by_row);
}

const struct analysis analysis_blocking = {
	.name = "blocking",
	.gives = GIVES_TABLES,
	.needs = NEED(SWITCH_STACKS),
	.state_size = sizeof(struct blocking),
	.open = start,
	.on = { .thread_state_change = follow_state,
		.sleep_end = keep_sleep,
		.call_end = count_call },
	.finish = finish,
	.close = release,
};
