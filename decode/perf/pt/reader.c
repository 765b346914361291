#include "decode/perf/pt/reader.h"

#include "decode/perf/pt/ahead.h"

struct pt_cursor {
	struct cursor cursor;
	struct event event;
	union {
		struct pt_payload pt;
		struct loss_payload loss;
	} payload;
	const struct aux *aux;
	const struct queue *queue;
	struct decoded *decoded;
	struct loss_classes loss;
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

static bool advance(struct cursor *self)
{
	struct pt_cursor *c = container_of(self, struct pt_cursor, cursor);
	struct event *event = &c->event;
	const struct aux *aux = c->aux;
	const struct pt_event *pt;
	u64 rank = RANK_PT;

	do
		pt = ahead_next(c->queue->ahead, aux->source);
	while (unlikely(c->decoded) && pt && decoded_replaces(c->decoded, pt));
	if (!pt)
		return false;
	/* The conversion to ns can wrap around, so a damaged TSC could turn time back. */
	event->time = MAX(event->time, pt->tsc && aux->timed ? aux_ns(aux, pt->tsc) : 0);
	event->ip = pt->ip;
	event->silent = pt->repeat;
	event->pid = c->queue->pid;
	event->tid = c->queue->tid;
	if (likely(pt->kind < PT_PAYLOAD_KINDS)) {
		event->class = aux->payloads[pt->kind];
		c->payload.pt = payload_of(aux, pt);
	} else {
		event->class = pt->kind == PT_LOST ? c->loss.lost : c->loss.resumed;
		c->payload.loss = (struct loss_payload){ loss_kinds[pt->payload] };
		rank = pt->kind == PT_LOST ? RANK_LOST : RANK_RESUMED;
	}
	self->rank = rank_of(rank, event->cpu, c->queue->number);
	return true;
}

void pt_reader_start(struct aux *aux, struct decoded *decoded, struct loss_classes loss,
		     heap *cursors)
{
	/* All traces start decoding before any is waited for. */
	vec_each(queue, &aux->queues)
		if ((*queue)->spans.n)
			(*queue)->ahead = ahead_new(aux, *queue);
	vec_each(queue, &aux->queues) {
		if (!(*queue)->spans.n)
			continue;

		struct pt_cursor *c = NEW(struct pt_cursor);

		*c = (struct pt_cursor){
			.cursor = { advance, &c->event, .from_pt = true },
			.event = { .data = (const u8 *)&c->payload,
				   .size = sizeof(c->payload),
				   .cpu = (*queue)->cpu,
				   .kernel_tid = NO_ID },
			.aux = aux,
			.queue = *queue,
			.decoded = decoded,
			.loss = loss,
		};
		cursors_add(cursors, &c->cursor);
	}
}
