#include "model/resolve/resolve.h"

#include "model/resolve/mark_reader.h"

/* PT names no thread. Returns the thread that the model knows for an event, or NULL. */
static const struct thread *pt_thread(struct node *node, const struct event *event)
{
	const struct cpu *cpu = node_cpu(node, event->cpu);

	if ((event->unresolved & UNRESOLVED_THREAD) && cpu && cpu->current)
		return cpu->current;
	return event->unresolved & UNRESOLVED_PID ? node_thread(node, NULL, event->tid) : NULL;
}

/* Gives @resolved, a copy of @event, the ids that perf would give it. */
static void set_pt_ids(struct event *resolved, const struct event *event)
{
	const struct thread *thread = pt_thread(event->class->node, event);

	if (thread) {
		resolved->pid = thread->idle || thread->outside ? 0 : thread->process->pid;
		resolved->tid = thread->outside ? 0 : thread->tid;
	}
}

const struct event *resolve_event(const struct event *event, struct event_queue *queue)
{
	queue->next = queue->events.n = 0;
	/* Which thread has a tid depends on the time. */
	event->class->node->model->now = event->time;
	if (event->unresolved & UNRESOLVED_MARK) {
		mark_reader_take_words(event->class->mark_reader, event, queue);
	} else if (event->unresolved & UNRESOLVED_PTWRITE) {
		struct event ptwrite = *event;

		set_pt_ids(&ptwrite, event);
		mark_reader_take_ptwrite(event->class->mark_reader, &ptwrite, queue);
	} else {
		set_pt_ids(&event_queue_copy(queue, event)->event, event);
	}
	return event_queue_next(queue);
}
