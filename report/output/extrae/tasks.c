#include "report/output/extrae/tasks.h"

#include "lib/intern.h"
#include "model/mpi.h"

struct communicator {
	u64 id;
	u32 size, found;
	u32 tasks[]; /* by place */
};

typedef VEC(struct communicator *) communicator_list;

static int by_key(const void *a, const void *b)
{
	return COMPARE(((const struct map_slot *)a)->key, ((const struct map_slot *)b)->key);
}

/* One that is larger than the job cannot be whole. */
static void add_memberships(communicator_list *list, struct map *by_id,
			    const struct mpi_process *mpi, u32 task, size_t n_tasks)
{
	VEC(struct map_slot) own = { 0 };

	map_each(slot, &mpi->communicators)
		vec_push(&own, *slot);
	vec_sort(&own, by_key);
	vec_each(slot, &own) {
		const struct membership *member = slot->ptr;
		struct communicator *comm = map_ptr(by_id, member->id);

		if (!comm && member->size <= n_tasks) {
			comm = xcalloc(1, sizeof(*comm) + member->size * sizeof(*comm->tasks));
			*comm = (struct communicator){ member->id, member->size };
			map_put_ptr(by_id, member->id, comm);
			vec_push(list, comm);
		}
		if (comm && member->place < comm->size && !comm->tasks[member->place]) {
			comm->tasks[member->place] = task;
			comm->found++;
		}
	}
	vec_free(&own);
}

/* Only a communicator whose members are all there is written. */
static void describe_communicators(struct tasks *t, const struct process *const *processes)
{
	communicator_list list = { 0 };
	struct map by_id = { 0 };
	buffer lines = { 0 };

	for (size_t i = 0; i < t->layout->tasks.n; i++)
		if (processes[i]->mpi)
			add_memberships(&list, &by_id, processes[i]->mpi, i + 1,
					t->layout->tasks.n);
	vec_each(each, &list) {
		const struct communicator *comm = *each;

		if (comm->found < comm->size)
			continue;
		map_put(&t->communicators, comm->id, t->communicators.n + 1);
		buffer_printf(&lines, "\nc:1:%zu:%u", t->communicators.n, comm->size);
		for (u32 i = 0; i < comm->size; i++)
			buffer_printf(&lines, ":%u", comm->tasks[i]);
	}
	buffer_printf(&t->header, ",%zu%s", t->communicators.n, buffer_text(&lines));
	vec_free(&lines);
	vec_free(&list);
	map_free_all(&by_id);
}

/* Paraver numbers the CPUs node by node, and cannot load a node that has none. */
static void number_cpus(struct tasks *t, const struct model *model)
{
	struct layout *layout = t->layout;
	u32 *first = xcalloc(model->nodes.n + 1, sizeof(*first));
	u32 *numbers = xcalloc(model->nodes.n + 1, sizeof(*numbers));

	vec_each(task, &layout->tasks)
		first[task->node] += task->rows;
	vec_each(each, &model->nodes) {
		const struct node *node = *each;
		u32 count = first[node->number];

		first[node->number] = t->cpus.n + 1;
		if (count)
			vec_push(&layout->nodes, (struct layout_group){ node->name, count });
		numbers[node->number] = layout->nodes.n;
		for (u32 i = 1; i <= count; i++)
			vec_push(&t->cpus, (struct row){ intern_format("%u.%s", i, node->name) });
	}
	vec_each(row, &layout->rows)
		row->cpu = first[layout->tasks.at[row->task - 1].node]++;
	vec_each(task, &layout->tasks)
		task->node = numbers[task->node];
	free(first);
	free(numbers);
}

void tasks_lay_out(struct tasks *t, struct layout *layout, const struct model *model,
		   const struct tables *tables)
{
	const struct layout *own = &model->timeline.layout;
	VEC(const struct process *) processes = { 0 };
	struct map threads = { 0 }; /* by row */

	*t = (struct tasks){ layout, xcalloc(own->rows.n + 1, sizeof(*t->rows)) };
	vec_each(node, &model->nodes)
		vec_each(thread, &(*node)->threads)
			map_put_ptr(&threads, (*thread)->lane.row, *thread);
	layout_add_application(layout, tables->program ?: "The program");
	vec_each(row, &tables->counted_rows) {
		const struct thread *thread = map_ptr(&threads, *row);

		if (!thread)
			continue;
		if (!processes.n || *vec_last(&processes) != thread->process) {
			vec_push(&processes, thread->process);
			layout_add_task(layout, own->rows.at[*row - 1].task_name,
					thread->process->node->number);
		}
		t->rows[*row] = layout_add_row(layout, NULL, 0);
		vec_last(&layout->rows)->name =
			intern_format("THREAD 1.%u.%u", vec_last(&layout->rows)->task,
				      vec_last(&layout->rows)->thread);
	}
	number_cpus(t, model);
	if (processes.n)
		describe_communicators(t, processes.at);
	vec_free(&processes);
	map_free(&threads);
}

void tasks_free(struct tasks *t)
{
	free(t->rows);
	vec_free(&t->cpus);
	map_free(&t->communicators);
	vec_free(&t->header);
}
