#include "model/rows.h"

#include <assert.h>

#include "lib/diag.h"
#include "lib/intern.h"

#define SHARED_ROWS 8192 /* at most, over all nodes */
#define FIBERS_APPLICATION "Ranks and fibers"

typedef VEC(struct thread *) thread_list;

static int in_node_order(const void *pa, const void *pb)
{
	const struct node *a = *(struct node *const *)pa, *b = *(struct node *const *)pb;
	int order = COMPARE(a->lowest_rank, b->lowest_rank);

	return order ?: strverscmp(a->host ?: "", b->host ?: "") ?: COMPARE(a->number, b->number);
}

static u32 lowest_rank(const struct node *node)
{
	u32 lowest = NO_ID;

	vec_each(root, &node->program.roots)
		lowest = MIN(lowest, (u32)root->rank);
	vec_each(process, &node->processes)
		lowest = MIN(lowest, (u32)(*process)->rank);
	return lowest;
}

void rows_order_nodes(struct model *model)
{
	struct map namesakes = { 0 };

	vec_each(node, &model->nodes)
		(*node)->lowest_rank = lowest_rank(*node);
	vec_sort(&model->nodes, in_node_order);
	vec_each(each, &model->nodes) {
		struct node *node = *each;

		node->number = each - model->nodes.at + 1;

		const char *host = node->host ?: intern_format("node %u", node->number);
		u64 count = map_get(&namesakes, (uintptr_t)host) + 1;

		map_put(&namesakes, (uintptr_t)host, count);
		node->name = count > 1 ? intern_format("%s#%llu", host, count) : host;
	}
	map_free(&namesakes);
}

static const char *host_prefix(const struct node *node)
{
	if (node->model->nodes.n == 1)
		return "";
	return intern_format("%s ", node->name);
}

static const char *cpu_name(const struct node *node, const struct cpu *cpu)
{
	const struct {
		const char *what;
		s32 id;
	} places[] = { { "socket", cpu->socket }, { "core", cpu->core }, { "NUMA", cpu->numa } };
	buffer where = { 0 };

	for (size_t i = 0; i < COUNT(places); i++)
		if (places[i].id >= 0)
			buffer_printf(&where, "%s%s %d", where.n ? ", " : " (", places[i].what,
				      places[i].id);

	const char *name = intern_format("%sCPU %d%s%s", host_prefix(node), cpu->number,
					 buffer_text(&where), where.n ? ")" : "");

	vec_free(&where);
	return name;
}

static void add_cpus(struct layout *layout, struct node *node)
{
	/* Paraver cannot load a node without a CPU. */
	if (!node->cpus.n)
		node_add_cpu(node, 0);
	vec_push(&layout->nodes, (struct layout_group){ .name = node->name });
	layout_add_task(layout, intern_format("%s CPUs", node->name), node->number);
	vec_each(cpu, &node->cpus) {
		if (!*cpu || !selection_has(&node->model->selection->cpus, (*cpu)->number))
			continue;
		(*cpu)->lane.row = layout_add_row(layout, cpu_name(node, *cpu), layout->rows.n + 1);
		vec_last(&layout->nodes)->members++;
	}
}

const char *rows_process_prefix(const struct process *process)
{
	return process->rank < 0
		       ? host_prefix(process->node)
		       : intern_format("rank %d %s", process->rank, host_prefix(process->node));
}

static const char *process_name(const struct process *process, const struct thread *first)
{
	if (process->pid < 0)
		return intern_format("%sunknown processes", rows_process_prefix(process));
	return intern_format("%s%s %d", rows_process_prefix(process),
			     (process->leader ?: first)->name ?: "process", process->pid);
}

const char *rows_thread_name(const struct thread *thread)
{
	return intern_format("%s%s %d%s", rows_process_prefix(thread->process),
			     thread->name ?: "thread", thread->tid,
			     thread->outside ? " (outside the namespace)" : "");
}

/* The program first and by rank; within a process, the main thread and then by age. */
static int in_display_order(const void *pa, const void *pb)
{
	const struct thread *a = *(struct thread *const *)pa, *b = *(struct thread *const *)pb;
	const struct process *p = a->process, *q = b->process;
	int order = COMPARE(q->in_program, p->in_program) ?: COMPARE((u32)p->rank, (u32)q->rank);

	order = order ?: COMPARE(p->node->number, q->node->number);
	order = order ?: COMPARE((u32)p->pid, (u32)q->pid) ?: COMPARE(p->serial, q->serial);
	order = order ?: COMPARE(b == p->leader, a == p->leader) ?: COMPARE(a->born, b->born);
	return order ?: COMPARE(a->tid, b->tid) ?: COMPARE(a->outside, b->outside);
}

static int by_claim_to_a_row(const void *pa, const void *pb)
{
	const struct thread *a = *(struct thread *const *)pa, *b = *(struct thread *const *)pb;
	int order = COMPARE(thread_in_program(b), thread_in_program(a));

	order = order ?: COMPARE(a->born, b->born);
	/*
	 * Threads of one age are taken from all nodes alike, since each node has its own shared
	 * rows.
	 */
	return order ?: COMPARE(a->process->serial, b->process->serial) ?: in_display_order(pa, pb);
}

static void add_threads(struct layout *layout, thread_list *threads)
{
	vec_sort(threads, in_display_order);
	vec_each(each, threads) {
		struct thread *thread = *each;

		if (each == threads->at || thread->process != each[-1]->process)
			layout_add_task(layout, process_name(thread->process, thread),
					thread->process->node->number);
		thread->lane.row = layout_add_row(layout, rows_thread_name(thread), 0);
		thread->is_linked =
			thread_in_program(thread) || !thread->process->node->program.name;
		thread->process->lane.row = thread->process->lane.row ?: thread->lane.row;
	}
}

static void add_shared_rows(struct layout *layout, struct node *node, u32 count)
{
	layout_add_task(layout, intern_format("%sfolded threads", host_prefix(node)), node->number);
	for (u32 i = 1; i <= count; i++)
		layout_add_row(layout, intern_format("%sfolded threads %u", host_prefix(node), i),
			       0);
	node->shared_rows.first = layout->rows.n - count + 1;
	for (u32 i = 0; i < count; i++)
		vec_push(&node->shared_rows.free, layout->rows.n - i);
}

static void fold(struct model *model, thread_list *threads, size_t room)
{
	struct layout *layout = &model->timeline.layout;
	u32 per_node = MIN(SHARED_ROWS, room / 2) / model->nodes.n;
	size_t all = threads->n;

	vec_sort(threads, by_claim_to_a_row);
	threads->n = room - per_node * model->nodes.n;
	for (size_t i = threads->n; i < all; i++)
		threads->at[i]->folded = true;
	add_threads(layout, threads);
	vec_each(node, &model->nodes)
		if (per_node)
			add_shared_rows(layout, *node, per_node);
	diag_warn("Paraver holds %d rows, and there are %zu threads: the %zu that began last take "
		  "turns on the rows named \"folded threads\"\n"
		  "  Choose fewer with --program.",
		  PARAVER_ROWS, all, all - threads->n);
}

static struct extra_row *new_extra(struct node *node, const char *application, const char *task,
				   const char *name)
{
	struct extra_row *extra = NEW(struct extra_row);

	*extra = (struct extra_row){
		.lane.kind = LANE_THREAD,
		.node = node,
		.application = intern(application),
		.task = intern(task),
		.name = intern(name),
		.rank = node->model->extra_rows.n,
	};
	vec_push(&node->model->extra_rows, extra);
	return extra;
}

struct lane *rows_add_extra(struct node *node, const char *application, const char *task,
			    const char *name)
{
	/* A row that is asked for too late would silently draw nothing. */
	assert(!node->model->timeline.layout.rows.n);
	return &new_extra(node, application, task, name)->lane;
}

struct lane *rows_add_fiber(struct node *node, const char *task, const char *name)
{
	struct lane *lane = rows_add_extra(node, FIBERS_APPLICATION, task, name);

	(*vec_last(&node->model->extra_rows))->is_fiber = true;
	return lane;
}

/* Counts from 1. */
static u32 rank_of(struct map *ranks, u64 key)
{
	if (!map_get(ranks, key))
		map_put(ranks, key, ranks->n + 1);
	return map_get(ranks, key);
}

static int in_order_of_naming(const void *pa, const void *pb)
{
	const struct extra_row *a = *(struct extra_row *const *)pa;
	const struct extra_row *b = *(struct extra_row *const *)pb;
	int order = COMPARE(a->application_rank, b->application_rank);

	order = order ?: COMPARE(a->node->number, b->node->number);
	return order ?: COMPARE(a->task_rank, b->task_rank) ?: COMPARE(a->rank, b->rank);
}

static void sort_extras(struct model *model)
{
	struct map applications = { 0 }, names = { 0 }, tasks = { 0 };

	vec_each(each, &model->extra_rows) {
		struct extra_row *extra = *each;
		u32 name = rank_of(&names, (uintptr_t)extra->task);

		extra->application_rank = rank_of(&applications, (uintptr_t)extra->application);
		extra->task_rank = rank_of(&tasks, key_pair(extra->node->number, name));
	}
	vec_sort(&model->extra_rows, in_order_of_naming);
	map_free(&applications);
	map_free(&names);
	map_free(&tasks);
}

/* The threads' application must keep its number, and Paraver refuses an empty one. */
static void stand_in_for_threads(struct layout *layout)
{
	layout_add_application(layout, "Threads");
	layout_add_task(layout, "no process", 1);
	layout_add_row(layout, "no thread", 0);
}

static void add_extra(struct layout *layout, struct extra_row *extra, const struct extra_row *last)
{
	bool first = !last || extra->application != last->application;
	const char *host = host_prefix(extra->node);

	if (layout->applications.n < APPLICATION_THREADS)
		stand_in_for_threads(layout);
	if (first)
		layout_add_application(layout, extra->application);
	if (first || extra->task_rank != last->task_rank)
		layout_add_task(layout, intern_format("%s%s", host, extra->task),
				extra->node->number);
	extra->lane.row = layout_add_row(layout, intern_format("%s%s", host, extra->name), 0);
}

void rows_add_shared_fibers(struct node *node, size_t count)
{
	struct node_marks *marks = &node->marks;

	marks->has_folded_fibers = true;
	if (!count)
		return;
	/* Fibers take from the end of the list. */
	vec_reserve(&marks->free_lanes, count);
	marks->free_lanes.n = count;
	for (size_t i = 1; i <= count; i++) {
		struct extra_row *extra = new_extra(node, FIBERS_APPLICATION, "folded fibers",
						    intern_format("folded fibers %zu", i));

		extra->is_fiber = true;
		marks->free_lanes.at[count - i] = &extra->lane;
	}
}

/*
 * Fits @all fibers into @room rows. Half of those are shared, since nobody knows yet how many
 * fibers will have regions open at once. Each node's part of them follows its number of folded
 * fibers.
 */
static void fold_fibers(struct model *model, size_t all, size_t room)
{
	size_t shared = room / 2, kept = room - shared - MIN(model->nodes.n, room - shared);
	size_t seen = 0, left = room - kept;
	struct map folded = { 0 };

	vec_each(extra, &model->extra_rows) {
		(*extra)->is_folded = (*extra)->is_fiber && seen++ >= kept;
		if ((*extra)->is_folded)
			map_add(&folded, (uintptr_t)(*extra)->node, 1);
	}
	vec_each(node, &model->nodes) {
		size_t fibers = map_get(&folded, (uintptr_t)*node);
		size_t count = MIN(fibers * shared / (all - kept) + 1, left);

		if (!fibers)
			continue;
		rows_add_shared_fibers(*node, count);
		left -= count;
	}
	map_free(&folded);
	diag_warn("Paraver holds %d rows, and there are %zu fibers: the last %zu take turns on the "
		  "rows named \"folded fibers\"",
		  PARAVER_ROWS, all, all - kept);
}

/* Returns how many rows are left for what is not a fiber. */
static size_t make_room_for_fibers(struct model *model, size_t limit)
{
	const struct layout *layout = &model->timeline.layout;
	size_t taken = layout->rows.n + (layout->applications.n < APPLICATION_THREADS);
	size_t room = limit - MIN(taken, limit), fibers = 0;

	vec_each(extra, &model->extra_rows)
		fibers += (*extra)->is_fiber;

	/* Fibers can be folded, so they yield up to half of the room. */
	size_t theirs = room - MIN(model->extra_rows.n - fibers, room / 2);

	if (fibers > theirs)
		fold_fibers(model, fibers, theirs);
	return room - MIN(fibers, theirs);
}

static void add_extras(struct model *model, size_t limit)
{
	size_t room = make_room_for_fibers(model, limit), left_out = 0;
	const struct extra_row *last = NULL, *first_left_out = NULL;

	sort_extras(model);
	vec_each(each, &model->extra_rows) {
		struct extra_row *extra = *each;

		if (extra->is_folded)
			continue;
		if ((!extra->is_fiber && !room) ||
		    APPLICATION_THREADS + extra->application_rank > APPLICATIONS_LIMIT) {
			first_left_out = first_left_out ?: extra;
			left_out++;
			continue;
		}
		add_extra(&model->timeline.layout, extra, last);
		room -= !extra->is_fiber;
		last = extra;
	}
	if (!first_left_out)
		return;
	model->rowless += left_out;
	diag_warn("Paraver holds %d rows: the last %zu, from \"%s\" on, are not drawn\n"
		  "  Convert fewer inputs at a time.",
		  PARAVER_ROWS, left_out, first_left_out->name);
}

static bool draws_only_program(const struct model *model, bool all_threads)
{
	bool has_program = false;

	vec_each(node, &model->nodes)
		has_program |= !!(*node)->program.name;
	return has_program && !all_threads && !model->selection->pids.n;
}

void rows_check_program(const struct model *model, bool all_threads)
{
	const struct node *lacking = NULL;
	size_t n_lacking = 0;

	vec_each(node, &model->nodes)
		if (!(*node)->program.name && (*node)->threads.n && !n_lacking++)
			lacking = *node;
	if (lacking && draws_only_program(model, all_threads))
		diag_warn("no program is known on %s%s, so the threads there are left out\n"
			  "  Name the program with --program, or give --all-threads.",
			  lacking->name,
			  n_lacking > 1 ? intern_format(" and %zu more", n_lacking - 1) : "");
}

static thread_list threads_to_draw(const struct model *model, bool all_threads)
{
	const struct map *pids = &model->selection->pids;
	bool only_program = draws_only_program(model, all_threads);
	thread_list threads = { 0 };

	vec_each(node, &model->nodes)
		vec_each(thread, &(*node)->threads)
			if (pids->n ? selection_has(pids, (*thread)->process->pid)
				    : !only_program || thread_in_program(*thread))
				vec_push(&threads, *thread);
	return threads;
}

size_t rows_wanted(const struct model *model, bool all_threads)
{
	thread_list threads = threads_to_draw(model, all_threads);
	size_t rows = MAX(threads.n, !!model->extra_rows.n) + model->extra_rows.n;

	vec_each(node, &model->nodes) {
		rows += !(*node)->cpus.n;
		vec_each(cpu, &(*node)->cpus)
			rows += *cpu && selection_has(&model->selection->cpus, (*cpu)->number);
	}
	vec_free(&threads);
	return rows;
}

int rows_assign(struct model *model, bool all_threads, bool for_paraver)
{
	struct layout *layout = &model->timeline.layout;
	size_t limit = for_paraver ? PARAVER_ROWS : LAST_ROW;

	if (!for_paraver && rows_wanted(model, all_threads) >= limit)
		return fail(
			"the inputs need more than %u rows\n"
			"  Convert fewer nodes at a time, or choose fewer threads with --program.",
			LAST_ROW - 1);
	layout_add_application(layout, "CPUs");
	vec_each(node, &model->nodes)
		add_cpus(layout, *node);
	if (layout->rows.n >= limit)
		return fail(
			"the inputs have %zu CPUs, and Paraver holds %d\n"
			"  Choose fewer with --cpu, or convert fewer nodes at a time. --summary and the\n"
			"  other formats have no such limit.",
			layout->rows.n, PARAVER_ROWS - 1);

	thread_list threads = threads_to_draw(model, all_threads);
	size_t room = limit - layout->rows.n;

	/* Threads can be folded, so they yield up to half of the room. */
	room -= MIN(model->extra_rows.n, room / 2);
	if (threads.n)
		layout_add_application(layout, "Threads");
	if (threads.n > room)
		fold(model, &threads, room);
	else
		add_threads(layout, &threads);
	add_extras(model, limit);
	vec_free(&threads);
	return 0;
}

void rows_share(struct thread *thread)
{
	struct node *node = thread->process->node;

	/*
	 * A thread gets only this one chance, since its earlier values would be missing from a
	 * later row.
	 */
	thread->folded = false;
	if (node->shared_rows.free.n) {
		thread->lane.row = node->shared_rows.free.at[--node->shared_rows.free.n];
	} else {
		node->shared_rows.turned_away++;
		node->model->rowless++;
	}
}

void rows_release(struct node *node, struct thread *thread)
{
	if (!node->shared_rows.first || thread->lane.row < node->shared_rows.first)
		return;
	vec_push(&node->shared_rows.free, thread->lane.row);
	thread->lane.row = 0;
}
