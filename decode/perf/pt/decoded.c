#include "decode/perf/pt/decoded.h"

#include "lib/diag.h"
#include "lib/sorter.h"

#define SAME_MOMENT_NS 1000 /* perf rounds cycles in its own way */

/* The payloads of one CPU, or of one thread. */
struct line {
	u64 rank;
	enum pt_kind last_kind;
	struct pt_decoder *own; /* our decoder on the same trace; NULL until it is needed */
};

struct checksum {
	u64 count, digest; /* of the payloads, in any order */
};

struct decoded_cursor {
	struct cursor cursor;
	struct event event;
	struct decoded *decoded;
	bool find_threads;
};

struct decoded {
	const struct aux *aux;
	struct map lines;
	struct sorter sorter;
	struct checksum from_perf[PT_PAYLOAD_KINDS], own[PT_PAYLOAD_KINDS];
};

static void checksum_add(struct checksum *sums, enum pt_kind kind, u64 payload)
{
	sums[kind].count++;
	/* perf's CBR holds a frequency in place of the packet's payload. */
	if (kind != PT_CBR)
		sums[kind].digest += payload;
}

static struct line *line_of(struct decoded *d, const struct wire_record *record)
{
	u64 key = key_pair(record->cpu, record->cpu < 0 ? record->tid : 0);
	struct line *line = map_ptr(&d->lines, key);

	if (!line) {
		line = NEW(struct line);
		/* They come after the ratios that our own decoder restates at the same instant. */
		line->rank = rank_of(RANK_PT, MAX(record->cpu, NO_ID), BIT(32) + d->lines.n);
		map_put_ptr(&d->lines, key, line);
	}
	return line;
}

static const struct queue *queue_of(const struct aux *aux, const struct wire_record *record)
{
	vec_each(each, &aux->queues)
		if ((*each)->cpu == record->cpu &&
		    (record->cpu >= 0 || (*each)->tid == record->tid) && (*each)->spans.n)
			return *each;
	return NULL;
}

/* For a PWRE with no MWAIT just before it, perf (6.1 to 6.12 at least) repeats an older payload. */
static void correct_lone_pwre(const struct aux *aux, struct line *line, struct wire_record *record)
{
	const struct queue *queue = line->own ? NULL : queue_of(aux, record);
	enum pt_kind before = PT_PWRE;

	if (queue) {
		line->own = NEW(struct pt_decoder);
		pt_decoder_init(line->own, &aux->config, queue->spans.at, queue->spans.n);
	}
	for (const struct pt_event *pt; line->own && (pt = pt_decoder_next(line->own));
	     before = pt->kind) {
		if (pt->kind == PT_PWRE && before != PT_MWAIT &&
		    (!aux->timed || aux_ns(aux, pt->tsc) + SAME_MOMENT_NS >= record->time)) {
			record->payload.value = pt->payload;
			return;
		}
	}
}

void decoded_add(struct decoded *d, struct wire_record *record)
{
	/* perf makes up a ratio of 0 until a trace gives one. */
	if (record->kind >= PT_PAYLOAD_KINDS ||
	    (record->kind == PT_CBR && !(u8)record->payload.flags))
		return;

	struct line *line = line_of(d, record);

	if (record->kind == PT_PWRE && line->last_kind != PT_MWAIT)
		correct_lone_pwre(d->aux, line, record);
	line->last_kind = record->kind;
	checksum_add(d->from_perf, record->kind, record->payload.value);
	memcpy(sorter_add(&d->sorter, line->rank, d->aux->timed ? record->time : 0,
			  sizeof(*record)),
	       record, sizeof(*record));
}

struct decoded *decoded_new(const struct aux *aux)
{
	if (!aux || !aux->queues.n)
		return NULL;

	struct decoded *d = NEW(struct decoded);

	d->aux = aux;
	d->sorter.name = aux->source->name;
	return d;
}

int decoded_finish(struct decoded *d)
{
	return sorter_finish(&d->sorter);
}

static bool advance(struct cursor *self)
{
	struct decoded_cursor *c = container_of(self, struct decoded_cursor, cursor);
	struct decoded *d = c->decoded;
	struct sorted next;

	if (!sorter_next(&d->sorter, &next))
		return false;

	const struct wire_record *record = (const void *)next.data.at;

	c->event = (struct event){
		.time = next.time,
		.class = d->aux->payloads[record->kind],
		.data = (const u8 *)&record->payload,
		.size = sizeof(record->payload),
		.cpu = MAX(record->cpu, NO_ID),
		.pid = record->pid,
		.tid = record->tid,
		.kernel_tid = NO_ID,
		.ip = record->ip,
	};
	/*
	 * Across lost switches perf keeps the old thread, which would then get another thread's
	 * marks.
	 */
	self->from_pt = c->find_threads && record->cpu >= 0;
	if (self->from_pt)
		c->event.pid = c->event.tid = NO_ID;
	self->rank = next.key;
	return true;
}

void decoded_start(struct decoded *d, bool find_threads, heap *cursors)
{
	struct decoded_cursor *c = NEW(struct decoded_cursor);

	*c = (struct decoded_cursor){ { advance, &c->event },
				      .decoded = d,
				      .find_threads = find_threads };
	cursors_add(cursors, &c->cursor);
}

bool decoded_replaces(struct decoded *d, const struct pt_event *own)
{
	if (own->kind >= PT_PAYLOAD_KINDS || own->repeat)
		return false;
	checksum_add(d->own, own->kind, own->payload);
	return true;
}

void decoded_compare(const struct decoded *d)
{
	/* perf may rightly give more: it also finds the PTWRITEs that are emulated by branches. */
	for (enum pt_kind kind = 0; kind < PT_PAYLOAD_KINDS; kind++) {
		const struct checksum *theirs = &d->from_perf[kind], *own = &d->own[kind];
		const char *name = d->aux->payloads[kind]->name;

		if (theirs->count < own->count)
			diag_warn(
				"%s: perf gave %llu of the %llu %s events, and the others are not drawn\n"
				"  Give perf --itrace=qpw and no filter, or let pt-report decode PT itself.",
				d->aux->source->name, theirs->count, own->count, name);
		else if (theirs->digest != own->digest &&
			 (theirs->count == own->count || d->aux->cuts.n))
			diag_warn(
				"%s: perf gave other %s payloads than the trace holds, as it does "
				"where a full buffer cut a packet\n"
				"  Let pt-report decode PT itself.",
				d->aux->source->name, name);
		else
			continue;
		d->aux->source->damaged = true;
	}
}

void decoded_free(struct decoded *d)
{
	if (!d)
		return;
	map_each(slot, &d->lines)
		free(((struct line *)slot->ptr)->own);
	map_free_all(&d->lines);
	sorter_free(&d->sorter);
	free(d);
}
