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

static void resolve_pt(struct node *node, struct event event, struct event_queue *queue)
{
	const struct thread *thread = pt_thread(node, &event);

	/* These are the ids that perf would give the event. */
	if (thread) {
		event.pid = thread->idle || thread->outside ? 0 : thread->process->pid;
		event.tid = thread->outside ? 0 : thread->tid;
	}
	if (event.unresolved & UNRESOLVED_PTWRITE)
		mark_reader_take_ptwrite(event.class->mark_reader, &event, queue);
	else
		event_queue_copy(queue, &event);
}

const struct event *resolve_event(const struct event *event, struct event_queue *queue)
{
	struct node *node = event->class->node;

	queue->next = queue->events.n = 0;
	/* Which thread has a tid depends on the time. */
	node->model->now = event->time;
	if (event->unresolved & UNRESOLVED_MARK)
		mark_reader_take_words(event->class->mark_reader, event, queue);
	else
		resolve_pt(node, *event, queue);
	return event_queue_next(queue);
}
