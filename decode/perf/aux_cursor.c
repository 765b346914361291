/* PT's events, with the time and the thread that perf would give them. */
#include "decode/perf/aux_ahead.h"

struct pt_cursor {
	struct cursor cursor;
	const struct queue *queue;
};

static const enum loss_kind loss_kinds[] = {
	[PT_GAP_OVERFLOW] = LOSS_OVERFLOW,
	[PT_GAP_TRUNCATED] = LOSS_TRUNCATED,
	[PT_GAP_UNSAMPLED] = LOSS_UNSAMPLED,
	[PT_GAP_BAD_DATA] = LOSS_BAD_DATA,
};

static struct pt_payload payload_of(const struct aux *aux, const struct pt_event *pt)
{
	if (pt->kind != PT_CBR)
		return (struct pt_payload){ pt->exact_ip, pt->payload };
	return (struct pt_payload){ (u16)pt->payload | aux->config.base_ratio << 16,
				    (u32)((u8)pt->payload * aux->khz_per_ratio) };
}

static bool advance(struct cursor *self, struct perf_input *in)
{
	struct pt_cursor *c = container_of(self, struct pt_cursor, cursor);
	struct event *event = &self->now.event;
	const struct pt_event *pt;
	u64 rank = RANK_PT;

	do
		pt = ahead_next(c->queue->ahead, &in->source);
	while (unlikely(in->decoded) && pt && decoded_replaces(in, pt));
	if (!pt) {
		free(c);
		return false;
	}
	/* The conversion wraps, so damage could turn time back. */
	event->time = MAX(event->time, pt->tsc && in->aux->timed ? aux_ns(in->aux, pt->tsc) : 0);
	event->ip = pt->ip;
	event->silent = pt->repeat;
	event->pid = c->queue->pid;
	event->tid = c->queue->tid;
	if (likely(pt->kind < PT_PAYLOAD_KINDS)) {
		event->class = in->payloads[pt->kind];
		self->now.payload.pt = payload_of(in->aux, pt);
	} else {
		event->class =
			pt->kind == PT_LOST ? in->classes.loss.lost : in->classes.loss.resumed;
		self->now.payload.loss = (struct loss_payload){ loss_kinds[pt->payload] };
		rank = pt->kind == PT_LOST ? RANK_LOST : RANK_RESUMED;
	}
	self->rank = rank_of(rank, event->cpu, c->queue->number);
	return true;
}

void aux_start(struct perf_input *in)
{
	if (!in->aux)
		return;
	for (size_t cpu = 0; cpu < in->source.node->cpus.n; cpu++)
		vec_push(&in->occupants, (struct occupant){ .known = false });
	vec_each(queue, &in->aux->queues)
		if ((*queue)->spans.n)
			(*queue)->ahead = ahead_new(in->aux, *queue);
	vec_each(each, &in->aux->queues) {
		const struct queue *queue = *each;

		if (!queue->spans.n)
			continue;

		struct pt_cursor *c = NEW(struct pt_cursor);

		c->cursor.advance = advance;
		c->cursor.now.from_pt = true;
		c->cursor.now.event = (struct event){ .data = (const u8 *)&c->cursor.now.payload,
						      .size = sizeof(struct pt_payload),
						      .cpu = queue->cpu,
						      .kernel_tid = NO_ID };
		c->queue = queue;
		perf_add_cursor(in, &c->cursor);
	}
}

static void name_thread(struct perf_input *in, struct event *event, const struct occupant *occupant)
{
	event->unresolved = in->classes.sw->occurs ? 0 : UNRESOLVED_THREAD;
	if (occupant && occupant->known) {
		event->pid = occupant->pid;
		event->tid = occupant->tid;
	} else if (event->pid == NO_ID) {
		event->unresolved |= UNRESOLVED_PID;
	}
}

void aux_follow_threads(struct perf_input *in, struct parsed *parsed)
{
	struct event *event = &parsed->event;
	struct occupant *occupant =
		(size_t)event->cpu < in->occupants.n ? &in->occupants.at[event->cpu] : NULL;
	const struct switch_payload *sw = &parsed->payload.sw;

	if (parsed->from_pt)
		name_thread(in, event, occupant);
	else if (!occupant)
		return;
	else if (event->class == in->classes.pt_start ||
		 (event->class == in->classes.sw && !sw->out))
		*occupant = (struct occupant){ event->pid, event->tid, true };
	else if (event->class == in->classes.sw &&
		 in->aux->info[INFO_SWITCHES] == SWITCHES_CPU_WIDE)
		*occupant = (struct occupant){ sw->other_pid, sw->other_tid, true };
	else if (event->class == in->classes.loss.lost)
		*occupant = (struct occupant){ NO_ID, NO_ID, true };
}
