#include "model/model.h"

#include "lib/intern.h"
#include "model/anonymous.h"
#include "model/thread_scan.h"
#include "model/lineage.h"
#include "model/rows.h"
#include "model/space.h"
#include "model/stacks.h"
#include "model/survey.h"
#include "model/runtime.h"
#include "model/marks.h"
#include "model/mpi.h"
#include "model/view.h"

#define BOOTS_APART_NS (10 * NS_PER_S)

static const char *const model_event_names[MODEL_EVENTS] = {
	[MODEL_SWITCH] = ON_SWITCH,
	[MODEL_FORGET] = ON_FORGET,
	[MODEL_AWAKE] = ON_AWAKE,
	[MODEL_WORKER_IN] = ON_WORKER_IN,
	[MODEL_WORKER_OUT] = ON_WORKER_OUT,
	[MODEL_FIBER] = ON_FIBER,
	[MODEL_MARKS_LOST] = ON_MARKS_LOST,
	[MODEL_MISSED_SWITCH] = ON_MISSED_SWITCH,
	[MODEL_END] = ON_END,
};

struct node *model_new_node(struct model *model, const char *host, const char *boot)
{
	struct node *node = NEW(struct node);

	vec_push(&model->nodes, node);
	node->model = model;
	node->timed_by = node;
	node->serial = node->number = model->nodes.n;
	node->host = host;
	node->boot = boot;

	struct node *before = map_ptr(&model->hosts, (uintptr_t)host);

	while (before && before->namesake)
		before = before->namesake;
	if (before)
		before->namesake = node;
	else
		map_put_ptr(&model->hosts, (uintptr_t)host, node);
	for (enum model_event model_event = 0; model_event < MODEL_EVENTS; model_event++)
		node->model_events[model_event] =
			class_new(node, model_event_names[model_event], CLASS_MODEL_EVENT);
	node->unknown_process = node_add_process(node, NO_ID);
	return node;
}

struct node *model_node(struct model *model, const char *host, const char *boot)
{
	for (struct node *node = map_ptr(&model->hosts, (uintptr_t)host); node;
	     node = node->namesake) {
		if (!node->boot || !boot || node->boot == boot) {
			node->boot = node->boot ?: boot;
			return node;
		}
	}
	return model_new_node(model, host, boot);
}

/*
 * Plain perf does not name the boot. But within one boot, CLOCK_REALTIME keeps its offset from a
 * clock that counts from the boot. A node with a different offset is another boot, or another host.
 */
static struct node *node_with(struct model *model, const struct node_identity *id)
{
	struct node *node = model_node(model, id->host, id->boot);

	if (id->boot || !id->date.to || !node->clock.dated.to || node->clock.id != id->clock)
		return node;
	for (; node; node = node->namesake) {
		const struct knot *dated = &node->clock.dated;
		u64 apart = (id->date.to - id->date.from) - (dated->to - dated->from);

		if (MIN(apart, -apart) < BOOTS_APART_NS)
			return node;
	}
	return model_new_node(model, id->host, NULL);
}

struct node *model_recorded_node(struct model *model, const struct node_identity *identity)
{
	struct node *node = node_with(model, identity);

	if (!node->inputs++)
		node->clock.id = identity->clock;
	if (!node->clock.dated.to)
		node->clock.dated = identity->date;
	return node;
}

struct process *node_add_process(struct node *node, s32 pid)
{
	struct process *process = NEW(struct process);

	*process = (struct process){
		.node = node,
		.pid = pid,
		.rank = NO_ID,
		.serial = node->processes.n,
		.lane.kind = LANE_THREAD,
	};
	vec_push(&node->processes, process);
	return process;
}

struct thread *node_add_thread(struct node *node, struct process *process, s32 tid)
{
	struct thread *thread = NEW(struct thread);

	*thread = (struct thread){
		.tid = tid,
		.kernel_tid = NO_ID,
		.state = STATE_UNKNOWN,
		.index = node->threads.n,
		.process = process,
		.lane.kind = LANE_THREAD,
	};
	vec_push(&node->threads, thread);
	return thread;
}

struct thread *model_thread(const struct model *model, u64 id)
{
	const struct node *node = model->nodes.at[(id >> 32) - 1];
	u32 index = id;

	return index >= IDLE_INDEX ? &node->cpus.at[index - IDLE_INDEX]->idle
				   : node->threads.at[index];
}

const char *node_fact(const struct node *node, const char *key)
{
	return map_ptr(&node->facts, (uintptr_t)intern(key));
}

struct cpu *node_add_cpu(struct node *node, s32 number)
{
	while (node->cpus.n <= (size_t)number)
		vec_push(&node->cpus, NULL);
	if (node->cpus.at[number])
		return node->cpus.at[number];

	struct cpu *cpu = NEW(struct cpu);

	cpu->number = number;
	cpu->socket = cpu->core = cpu->numa = NO_ID;
	cpu->lane.kind = LANE_CPU;
	cpu->idle = (struct thread){
		.idle = true,
		.index = IDLE_INDEX + number,
		.comm = intern("swapper"),
		.process = node->unknown_process,
		.lane.kind = LANE_THREAD,
	};
	return node->cpus.at[number] = cpu;
}

struct event_class *node_class(const struct node *node, const char *pattern, bool must_occur)
{
	vec_each(class, &node->classes)
		if (((*class)->occurs || !must_occur) && class_fits(*class, pattern))
			return *class;
	return NULL;
}

void node_add_live(struct node *node, struct thread *thread)
{
	thread->is_live = true;
	vec_push(&node->live, thread);
	if (thread->folded)
		rows_share(thread);
}

static struct thread *look_up(struct node *node, u64 key)
{
	struct thread *thread = map_ptr(&node->by_tid, key);

	if (!thread)
		return NULL;
	/* Among thousands it is out of the cache, and these misses need not wait for each other. */
	__builtin_prefetch(thread->lane.chans);
	__builtin_prefetch(&node->model->timeline.states[thread->lane.row]);
	while (unlikely(thread->successor) && thread->successor->born <= node->model->now)
		map_put_ptr(&node->by_tid, key, thread = thread->successor);
	return node_touch(node, thread);
}

struct thread *node_thread(struct node *node, struct cpu *cpu, s32 tid)
{
	if (tid <= 0)
		return !tid && cpu ? &cpu->idle : NULL;
	return look_up(node, tid);
}

struct thread *node_kernel_thread(struct node *node, struct cpu *cpu, s32 kernel_tid)
{
	struct thread *thread;

	if (kernel_tid > 0 && unlikely(node->by_kernel_tid.n))
		thread = look_up(node, lineage_key(node, kernel_tid, node->model->now));
	else
		thread = node_thread(node, cpu, kernel_tid);
	if (thread)
		thread->kernel_tid = kernel_tid;
	return thread;
}

static void node_free(struct node *node)
{
	runtime_free(node);
	mark_names_free(node);
	vec_each(cpu, &node->cpus) {
		if (*cpu) {
			lane_free(&(*cpu)->lane);
			lane_free(&(*cpu)->idle.lane);
		}
		free(*cpu);
	}
	vec_each(thread, &node->threads) {
		lane_free(&(*thread)->lane);
		free(*thread);
	}
	vec_each(process, &node->processes) {
		lane_free(&(*process)->lane);
		space_drop(*process);
		mpi_process_free((*process)->mpi);
		free(*process);
	}
	vec_each(class, &node->classes)
		class_free(*class);
	thread_scan_free(node);
	lineage_free(node);
	if (node->objects)
		objects_free(node->objects);
	free(node->objects);
	vec_free(&node->cpus);
	vec_free(&node->clock.readings);
	vec_free(&node->clock.barriers);
	vec_free(&node->alignment.common.knots);
	vec_free(&node->classes);
	vec_free(&node->idle_states);
	vec_free(&node->processes);
	vec_free(&node->threads);
	vec_free(&node->live);
	vec_free(&node->shared_rows.free);
	vec_free(&node->program.roots);
	vec_free(&node->program.endings);
	vec_free(&node->program.namings);
	map_free(&node->facts);
	map_free(&node->by_tid);
	free(node);
}

void model_free(struct model *model)
{
	anonymous_free(model);
	stacks_free(model->stacks);
	map_free(&model->demangled);
	timeline_free(&model->timeline);
	views_free(model);
	vec_each(node, &model->nodes)
		node_free(*node);
	vec_free(&model->nodes);
	map_free(&model->hosts);
	survey_free(&model->survey);
	vec_each(extra, &model->extra_rows) {
		lane_free(&(*extra)->lane);
		free(*extra);
	}
	vec_free(&model->extra_rows);
}
