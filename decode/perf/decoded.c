/*
 * PT's payloads as perf has decoded them, in place of our own. perf keeps time order only within a
 * CPU or a thread, so they go through a sorter.
 */
#include <stdio.h>
#include <unistd.h>

#include "decode/perf/wire.h"
#include "decode/perf/aux.h"
#include "decode/perf/input.h"
#include "lib/diag.h"
#include "lib/sorter.h"

#define SAME_MOMENT_NS 1000 /* perf rounds cycles in its own way */

struct line {
	u64 rank;
	enum pt_kind last_kind;
	struct pt_decoder *own; /* NULL until it is needed */
};

struct tally {
	u64 count, digest; /* of the payloads, in any order */
};

struct decoded {
	struct map lines;
	struct sorter sorter;
	struct tally from_perf[PT_PAYLOAD_KINDS], own[PT_PAYLOAD_KINDS];
};

static void tally_add(struct tally *tallies, enum pt_kind kind, u64 payload)
{
	tallies[kind].count++;
	/* perf's CBR holds a frequency in place of the packet's payload. */
	if (kind != PT_CBR)
		tallies[kind].digest += payload;
}

static struct line *line_of(struct decoded *d, const struct wire_record *record)
{
	u64 key = key_pair(record->cpu, record->cpu < 0 ? record->tid : 0);
	struct line *line = map_ptr(&d->lines, key);

	if (!line) {
		line = NEW(struct line);
		/* After the ratios that our own decoder restates. */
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

static void keep(struct perf_input *in, struct wire_record *record)
{
	struct decoded *d = in->decoded;

	/* perf makes up a ratio of 0 until a trace gives one. */
	if (!in->aux || !d || record->kind >= PT_PAYLOAD_KINDS ||
	    (record->kind == PT_CBR && !(u8)record->payload.flags))
		return;

	struct line *line = line_of(d, record);

	if (record->kind == PT_PWRE && line->last_kind != PT_MWAIT)
		correct_lone_pwre(in->aux, line, record);
	line->last_kind = record->kind;
	tally_add(d->from_perf, record->kind, record->payload.value);
	memcpy(sorter_add(&d->sorter, line->rank, in->aux->timed ? record->time : 0,
			  sizeof(*record)),
	       record, sizeof(*record));
}

/* perf ignores the times in a PT trace if any event of the file has none. */
static int check_perf_has_times(const struct perf_input *in)
{
	vec_each(attr, &in->attrs.all)
		if (in->aux && in->aux->timed && !((*attr)->perf.sample_type & PERF_SAMPLE_TIME))
			return fail("perf gives the PT events of %s no times, as its other records "
				    "have none\n"
				    "  Let pt-report decode PT itself, or record with -T.",
				    in->source.name);
	return 0;
}

int decoded_receive(struct perf_input *in, int fd)
{
	if (check_perf_has_times(in))
		return -1;

	struct wire_record record = { 0 };
	FILE *wire = fdopen(dup(fd), "r");

	/* After `perf inject`, the payloads are in the file like any other sample. */
	if (in->aux && in->aux->queues.n) {
		in->decoded = NEW(struct decoded);
		in->decoded->sorter.name = in->source.name;
	}
	while (wire && fread(&record, sizeof(record), 1, wire) && record.kind != WIRE_END)
		keep(in, &record);
	if (wire)
		fclose(wire);
	return in->decoded && sorter_finish(&in->decoded->sorter) ? -1 : record.kind == WIRE_END;
}

static bool advance(struct cursor *self, struct perf_input *in)
{
	struct sorted next;

	if (!sorter_next(&in->decoded->sorter, &next)) {
		free(self);
		return false;
	}

	const struct wire_record *record = (const void *)next.data.at;

	self->now.event = (struct event){
		.time = next.time,
		.class = in->payloads[record->kind],
		.data = (const u8 *)&record->payload,
		.size = sizeof(record->payload),
		.cpu = MAX(record->cpu, NO_ID),
		.pid = record->pid,
		.tid = record->tid,
		.kernel_tid = NO_ID,
		.ip = record->ip,
	};
	/* Across lost switches perf keeps the old thread, which would get another's marks. */
	self->now.from_pt = in->marks && record->cpu >= 0;
	if (self->now.from_pt)
		self->now.event.pid = self->now.event.tid = NO_ID;
	self->rank = next.key;
	return true;
}

void decoded_start(struct perf_input *in)
{
	if (!in->decoded)
		return;

	struct cursor *cursor = NEW(struct cursor);

	cursor->advance = advance;
	perf_add_cursor(in, cursor);
}

bool decoded_replaces(struct perf_input *in, const struct pt_event *own)
{
	if (own->kind >= PT_PAYLOAD_KINDS || own->repeat)
		return false;
	tally_add(in->decoded->own, own->kind, own->payload);
	return true;
}

void decoded_compare(struct perf_input *in)
{
	const struct decoded *d = in->decoded;

	/* More is no fault in a whole trace: only perf finds PTWRITEs emulated by branches. */
	for (enum pt_kind kind = 0; d && kind < PT_PAYLOAD_KINDS; kind++) {
		const struct tally *theirs = &d->from_perf[kind], *own = &d->own[kind];
		const char *name = in->payloads[kind]->name;

		if (theirs->count < own->count)
			diag_warn(
				"%s: perf gave %llu of the %llu %s events, and the others are not drawn\n"
				"  Give perf --itrace=qpw and no filter, or let pt-report decode PT itself.",
				in->source.name, theirs->count, own->count, name);
		else if (theirs->digest != own->digest &&
			 (theirs->count == own->count || in->aux->cuts.n))
			diag_warn(
				"%s: perf gave other %s payloads than the trace holds, as it does "
				"where a full buffer cut a packet\n"
				"  Let pt-report decode PT itself.",
				in->source.name, name);
		else
			continue;
		in->source.damaged = true;
	}
}

void decoded_free(struct perf_input *in)
{
	struct decoded *d = in->decoded;

	if (!d)
		return;
	map_each(slot, &d->lines)
		free(((struct line *)slot->ptr)->own);
	map_free_all(&d->lines);
	sorter_free(&d->sorter);
	free(d);
}
