#include "report/cluster/outline.h"

#include "model/mpi.h"
#include "model/rows.h"
#include "model/runtime.h"

/* The reader's own element number @index, or NULL. The writer's pointer says which. */
#define carry_place(w, pointer, index, list)                                           \
	({                                                                             \
		u64 place_ = carry_number(w, (pointer) ? (pointer)->index + 1ULL : 0); \
                                                                                       \
		(pointer) = place_ ? (list)->at[place_ - 1] : NULL;                    \
	})

/* The reader adds the writer's value to its own. */
static void carry_sum(struct wire *w, u64 *sum)
{
	u64 more = carry_number(w, *sum);

	*sum += wire_reads(w) ? more : 0;
}

static void carry_fields(struct wire *w, struct event_class *class)
{
	carry_length(w, &class->fields);
	vec_each(field, &class->fields) {
		carry_name(w, &field->name);
		carry(w, field->kind);
		carry_length(w, &field->meanings);
	}
}

/* Both ends have the classes of the model's own events already. */
static void carry_classes(struct wire *w, struct node *node, bool in_detail)
{
	for (size_t i = MODEL_EVENTS, n = carry_number(w, node->classes.n); i < n; i++) {
		struct event_class *class =
			wire_reads(w) ? class_new(node, "", 0) : node->classes.at[i];

		carry_name(w, &class->name);
		carry_name(w, &class->role);
		carry(w, class->flags);
		carry(w, class->occurs);
		if (in_detail)
			carry_fields(w, class);
	}
}

static void carry_cpus(struct wire *w, struct node *node)
{
	for (size_t i = 0, n = carry_number(w, node->cpus.n); i < n; i++) {
		if (!carry_number(w, !!node_cpu(node, (s64)i)))
			continue;

		struct cpu *cpu = node_add_cpu(node, (s32)i);

		carry(w, cpu->socket);
		carry(w, cpu->core);
		carry(w, cpu->numa);
		carry(w, cpu->active);
	}
}

static void carry_idle_table(struct wire *w, idle_table *table)
{
	carry_length(w, table);
	vec_each(state, table) {
		carry(w, state->index);
		carry(w, state->hint);
		carry_name(w, &state->name);
	}
}

static void carry_mpi(struct wire *w, struct mpi_process *mpi)
{
	size_t count = carry_number(w, mpi->communicators.n);

	carry(w, mpi->rank);
	if (!wire_reads(w)) {
		map_each(slot, &mpi->communicators) {
			carry_number(w, slot->key);
			carry_bytes(w, slot->ptr, sizeof(struct membership));
		}
		return;
	}
	while (count--) {
		struct membership *membership = NEW(struct membership);

		map_put_ptr(&mpi->communicators, carry_number(w, 0), membership);
		carry(w, *membership);
	}
}

static void carry_process(struct wire *w, struct process *process)
{
	carry(w, process->pid);
	carry(w, process->rank);
	carry(w, process->in_program);
	carry(w, process->has_openmp);
	carry_place(w, process->parent, serial, &process->node->processes);
	carry_place(w, process->leader, index, &process->node->threads);
	if (carry_number(w, !!process->mpi))
		carry_mpi(w, mpi_process_of(process));
}

static void carry_thread(struct wire *w, struct node *node, struct thread *thread)
{
	carry(w, thread->tid);
	carry(w, thread->outside);
	carry(w, thread->born);
	carry_name(w, &thread->name);
	carry_place(w, thread->process, serial, &node->processes);
	carry_place(w, thread->successor, index, &node->threads);
}

/* They point at each other, so the reader first makes them all. */
static void carry_tasks(struct wire *w, struct node *node)
{
	for (size_t n = carry_number(w, node->processes.n); node->processes.n < n;)
		node_add_process(node, NO_ID);
	for (size_t n = carry_number(w, node->threads.n); node->threads.n < n;)
		node_add_thread(node, NULL, NO_ID);
	vec_each(process, &node->processes)
		carry_process(w, *process);
	vec_each(thread, &node->threads)
		carry_thread(w, node, *thread);
}

static void carry_program(struct wire *w, struct node *node, bool in_detail)
{
	struct node_program *program = &node->program;

	carry_name(w, &program->name);
	carry_name(w, &program->command);
	carry_length(w, &program->roots);
	vec_each(root, &program->roots) {
		carry(w, root->pid);
		carry(w, root->rank);
	}
	carry_length(w, &program->endings);
	vec_each(ending, &program->endings) {
		carry(w, ending->pid);
		carry(w, ending->rank);
		carry(w, ending->exit_status);
		carry_name(w, &ending->signal);
	}
	if (!in_detail)
		return;
	carry_length(w, &program->namings);
	vec_each(naming, &program->namings) {
		carry_name(w, &naming->name);
		carry_place(w, naming->process, serial, &node->processes);
	}
}

static void carry_accounts(struct wire *w, struct node_accounts *accounts)
{
	carry(w, accounts->has_run_delays);
	carry(w, accounts->has_steal);
	carry(w, accounts->has_quotas);
	carry_name(w, &accounts->quota.cgroup);
	carry(w, accounts->quota.quota_ns);
	carry(w, accounts->quota.period_ns);
	carry(w, accounts->quota.throttled_ns);
}

static void carry_clock(struct wire *w, struct node_clock *clock)
{
	carry(w, clock->id);
	carry(w, clock->dated);
	carry(w, clock->ntp);
	carry_vec(w, &clock->readings);
	carry_vec(w, &clock->barriers);
}

void carry_node(struct wire *w, struct node *node, bool in_detail)
{
	carry_name(w, &node->arch);
	carry_name(w, &node->cpu_model);
	carry_name(w, &node->kernel);
	carry_name_map(w, &node->facts);
	carry(w, node->coverage);
	carry_clock(w, &node->clock);
	carry_accounts(w, &node->accounts);
	carry_idle_table(w, &node->idle_states);
	carry_classes(w, node, in_detail);
	carry_cpus(w, node);
	carry_tasks(w, node);
	carry_program(w, node, in_detail);
}

static void carry_totals(struct wire *w, struct model *model)
{
	struct timeline *timeline = &model->timeline;

	for (enum loss_kind kind = LOSS_RECORDS; kind < LOSS_KINDS; kind++) {
		carry_sum(w, &model->loss[kind].gaps);
		carry_sum(w, &model->loss[kind].ns);
		carry_sum(w, &model->loss[kind].records);
	}
	for (enum arrow_tag tag = TAG_THREAD_WAKEUP; tag < ARROW_TAGS; tag++)
		carry_sum(w, &timeline->arrows[tag]);
	carry_sum(w, &model->rowless);
	carry_sum(w, &timeline->too_deep);
	model->damaged |= carry_number(w, model->damaged);
	timeline->stated |= carry_number(w, timeline->stated);
}

void carry_outcome(struct wire *w, struct node *node)
{
	carry_totals(w, node->model);
	carry(w, node->coverage);
	carry(w, node->sched);
	carry(w, node->marks.fibers_turned_away);
	carry(w, node->marks.cut_threads);
	carry(w, node->shared_rows.turned_away);
	for (size_t i = 0, n = carry_number(w, node->classes.n); i < n; i++) {
		struct event_class later = { 0 };
		struct event_class *class = i < node->classes.n ? node->classes.at[i] : &later;

		carry(w, class->flags);
		carry(w, class->occurs);
	}
	vec_each(each, &node->processes) {
		struct process *process = *each;

		carry(w, process->maps_spinning_runtime);
		if (carry_number(w, !!process->runtime) && wire_reads(w))
			process->runtime = NEW(struct runtime);
	}
}

void carry_extras(struct wire *w, struct node *node, extra_list *known)
{
	const struct model *model = node->model;

	for (size_t n = carry_number(w, model->extra_rows.n); known->n < n;) {
		struct extra_row told =
			wire_reads(w) ? (struct extra_row){ 0 } : *model->extra_rows.at[known->n];

		carry_name(w, &told.application);
		carry_name(w, &told.task);
		carry_name(w, &told.name);
		carry(w, told.is_fiber);
		if (wire_reads(w) && told.is_fiber)
			rows_add_fiber(node, told.task, told.name);
		else if (wire_reads(w))
			rows_add_extra(node, told.application, told.task, told.name);

		size_t place = wire_reads(w) ? model->extra_rows.n - 1 : known->n;

		vec_push(known, model->extra_rows.at[place]);
	}
}

static void carry_row(struct wire *w, u32 *row, row_list *rows)
{
	*row = carry_number(w, *row);
	if (*row)
		vec_push(rows, *row);
}

static void carry_shared_rows(struct wire *w, struct node *node, row_list *rows)
{
	carry(w, node->shared_rows.first);
	carry_length(w, &node->shared_rows.free);
	vec_each(row, &node->shared_rows.free)
		carry_row(w, row, rows);
	if (!carry_number(w, node->marks.has_folded_fibers))
		return;

	size_t count = carry_number(w, node->marks.free_lanes.n);

	if (wire_reads(w))
		rows_add_shared_fibers(node, count);
	vec_each(lane, &node->marks.free_lanes)
		carry_row(w, &(*lane)->row, rows);
}

void carry_rows(struct wire *w, struct node *node, extra_list *extras, row_list *rows)
{
	/* The root has given a CPU to a node that has none. */
	if (!node->cpus.n)
		node_add_cpu(node, 0);
	vec_each(cpu, &node->cpus)
		if (*cpu)
			carry_row(w, &(*cpu)->lane.row, rows);
	vec_each(thread, &node->threads) {
		carry_row(w, &(*thread)->lane.row, rows);
		carry(w, (*thread)->folded);
		carry(w, (*thread)->is_linked);
	}
	vec_each(process, &node->processes)
		(*process)->lane.row = carry_number(w, (*process)->lane.row);
	vec_each(extra, extras)
		carry_row(w, &(*extra)->lane.row, rows);
	carry_shared_rows(w, node, rows);
}

void carry_survey(struct wire *w, struct survey *survey)
{
	carry(w, survey->n_nodes);
	carry(w, survey->may_meet);
	carry(w, survey->has_events);
	carry(w, survey->has_mpi);
	carry(w, survey->has_openmp);
	carry_length(w, &survey->idle_tables);
	vec_each(table, &survey->idle_tables)
		carry_idle_table(w, table);
}

void carry_curve(struct wire *w, struct curve *curve)
{
	carry_vec(w, &curve->knots);
	carry(w, curve->outer_rate);
}

void carry_layout(struct wire *w, struct layout *layout)
{
	carry_length(w, &layout->applications);
	vec_each(application, &layout->applications)
		application->rows = carry_number(w, application->rows);
	carry_length(w, &layout->rows);
	vec_each(row, &layout->rows) {
		row->cpu = carry_number(w, row->cpu);
		row->application = carry_number(w, row->application);
		row->task = carry_number(w, row->task);
		row->thread = carry_number(w, row->thread);
		if (row->application != APPLICATION_THREADS)
			carry_name(w, &row->name);
	}
}
