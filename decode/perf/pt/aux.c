#include "decode/perf/pt/aux.h"

#include <unistd.h>

#include "decode/perf/pt/ahead.h"
#include "intelpt/overlap.h"
#include "intelpt/search.h"
#include "lib/diag.h"
#include "lib/spool.h"
#include "model/thread_scan.h"

#define AUX_TYPE_PT 1
#define PADDING 8
#define SHIFT_MAX 32
#define MTC_PERIOD_MAX 15
#define CYC_RESOLUTION_NS 5
#define QUEUES_LIMIT 65536
#define CONFIG_PWR_EVT BIT(4)
#define BUS_HZ 100000000

/* At least so many events of each trace are decoded, to learn which kinds it has. */
#define PROBE_EVENTS 1024

struct aux *aux_new(struct source *source, struct event_class **payloads)
{
	struct aux *aux = NEW(struct aux);

	aux->source = source;
	aux->payloads = payloads;
	aux->copies.spool = -1;
	return aux;
}

static void copy_chunk(struct aux *aux, struct chunk *chunk)
{
	const char *name = aux->source->name;

	if (aux->copies.spool < 0 && !aux->copies.failed)
		aux->copies.failed = (aux->copies.spool = spool_open(name)) < 0;
	if (!aux->copies.failed)
		aux->copies.failed =
			spool_write(aux->copies.spool, chunk->span.data, chunk->span.size, name);
	chunk->span.owner = &aux->copies.mapping;
	chunk->copied_to = aux->copies.size;
	aux->copies.size += chunk->span.size;
}

int aux_map_copies(struct aux *aux)
{
	struct mapping *copies = &aux->copies.mapping;

	if (!aux->copies.size)
		return 0;
	if (aux->copies.failed || mapping_open(copies, aux->copies.spool, aux->source->name))
		return -1;
	close(aux->copies.spool);
	aux->copies.spool = -1;
	vec_each(queue, &aux->queues) {
		vec_each(chunk, &(*queue)->chunks)
			if (chunk->span.owner == copies)
				chunk->span.data = copies->bytes.at + chunk->copied_to;
	}
	return 0;
}

/* @where has the CPU or the thread of the buffer, in case the buffer is new. */
static void add_chunk(struct aux *aux, struct segment *segment, u32 index, struct queue where,
		      struct chunk chunk)
{
	struct queue *queue = map_ptr(&aux->by_buffer, index);

	if (!queue && (where.cpu >= CPUS_LIMIT || aux->queues.n == QUEUES_LIMIT)) {
		aux->stray_bytes += chunk.span.size;
		return;
	}
	if (!queue) {
		queue = NEW(struct queue);
		*queue = (struct queue){ MAX(where.cpu, NO_ID), where.pid, where.tid,
					 aux->queues.n };
		vec_push(&aux->queues, queue);
		map_put_ptr(&aux->by_buffer, index, queue);
	}
	if (!chunk.span.size)
		return;
	chunk.span.owner = &segment->mapping;
	if (segment->packed_in)
		copy_chunk(aux, &chunk);
	vec_push(&queue->chunks, chunk);
}

void aux_take_info(struct aux *aux, struct bytes body)
{
	aux->type = (u32)take64(&body);
	bytes_copy(aux->info, sizeof(aux->info), body);
}

/* How many bytes at the end may be padding. */
static u8 count_zeros(struct bytes trace)
{
	u8 zeros = 0;

	while (zeros < MIN(trace.size, PADDING - 1) && !trace.at[trace.size - 1 - zeros])
		zeros++;
	return zeros;
}

void aux_add_trace(struct aux *aux, struct segment *segment, const u8 *record, struct bytes trace)
{
	struct pt_span span = { .data = trace.at, .size = trace.size };
	struct perf_record_auxtrace header;

	record_copy(&header, record);
	span.reference = header.reference;
	add_chunk(aux, segment, header.idx,
		  (struct queue){ (s32)header.cpu, NO_ID, (s32)header.tid },
		  (struct chunk){ span, header.offset, count_zeros(trace) });
}

void aux_add_sample(struct aux *aux, struct segment *segment, struct bytes trace, s32 index,
		    const struct event *sample)
{
	struct pt_span span = { .data = trace.at, .size = trace.size };

	if (index < 0)
		index = sample->cpu >= 0 ? sample->cpu : sample->tid;
	aux->sampled = true;
	span.reference = sample->time; /* join_windows() makes it a TSC */
	add_chunk(aux, segment, index, (struct queue){ sample->cpu, sample->pid, sample->tid },
		  (struct chunk){ span });
}

void aux_note_flags(struct aux *aux, const u8 *record, s32 index, const struct event *event)
{
	struct perf_record_aux written;

	record_copy(&written, record);
	if (written.flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL))
		vec_push(&aux->cuts,
			 (struct cut){ index, event->cpu, event->tid,
				       written.aux_offset + written.aux_size, event->time });
}

static u64 to_tsc(const struct aux *aux, u64 ns)
{
	u64 shift = aux->info[INFO_TIME_SHIFT], mult = aux->info[INFO_TIME_MULT];

	return mult ? (ns / mult << shift) + (ns % mult << shift) / mult : 0;
}

static u64 resolution_of(const struct aux *aux, u64 config)
{
	const struct pt_config *pt = &aux->config;

	if (config & aux->info[INFO_CYC_BIT])
		return CYC_RESOLUTION_NS;
	if (!(config & aux->info[INFO_MTC_BIT]) || !pt->crystal_d)
		return U64_MAX;
	return aux_ns(aux, ((u64)pt->crystal_n << pt->mtc_period) / pt->crystal_d) - aux_ns(aux, 0);
}

static void configure(struct aux *aux, u64 config)
{
	u64 *info = aux->info;
	u64 period_bits = info[INFO_MTC_PERIOD_BITS];

	if (info[INFO_TIME_SHIFT] > SHIFT_MAX)
		info[INFO_TIME_SHIFT] = info[INFO_TIME_MULT] = 0;
	aux->power_events = config & CONFIG_PWR_EVT;
	/* Older kernels do not give the ratio, and older files have no word for it. */
	aux->config = (struct pt_config){
		.base_ratio = info[INFO_BASE_RATIO] ?: (to_tsc(aux, NS_PER_S) + BUS_HZ / 2) / BUS_HZ
	};
	if (period_bits && (u32)info[INFO_CRYSTAL_D]) {
		bool whole = (u32)info[INFO_CRYSTAL_N] % (u32)info[INFO_CRYSTAL_D] == 0;
		u32 common = whole ? info[INFO_CRYSTAL_D] : 1;

		aux->config.mtc_period =
			(config & period_bits) >> __builtin_ctzll(period_bits) & MTC_PERIOD_MAX;
		aux->config.crystal_n = (u32)info[INFO_CRYSTAL_N] / common;
		aux->config.crystal_d = (u32)info[INFO_CRYSTAL_D] / common;
	}
	if (aux->config.base_ratio)
		aux->khz_per_ratio = to_tsc(aux, NS_PER_S) / aux->config.base_ratio / 1000;

	aux->source->node->coverage.pt_resolution = resolution_of(aux, config);
	if (!info[INFO_HAS_TIME_ZERO] || !info[INFO_TIME_MULT])
		aux->source->untimed =
			"its PT data has no timestamps, as the recording host's clock was "
			"not tied to the TSC\n"
			"  Record on a host with a stable TSC; --text prints the events.";
	else if (info[INFO_TSC_BIT] && !(config & info[INFO_TSC_BIT]))
		aux->source->untimed =
			"its PT data has no timestamps, as it was recorded with tsc=0\n"
			"  Record with intel_pt/tsc=1/; --text prints the events.";
	else
		aux->timed = true;
}

static struct queue *queue_of_cut(const struct aux *aux, const struct cut *cut)
{
	if (cut->buffer >= 0)
		return map_ptr(&aux->by_buffer, cut->buffer);
	vec_each(queue, &aux->queues)
		if ((*queue)->cpu >= 0 ? (*queue)->cpu == cut->cpu : (*queue)->tid == cut->tid)
			return *queue;
	return NULL;
}

static void add_span(struct queue *queue, struct pt_span span, size_t from, size_t to,
		     enum pt_gap gap)
{
	span.data += from;
	span.size = to - from;
	span.gap_after = gap;
	vec_push(&queue->spans, span);
}

/* For a continuous trace, whose chunks follow each other unless data was lost. */
static void join_chunks(struct queue *queue)
{
	size_t cut = 0;

	vec_sort(&queue->cuts, by_u64);
	vec_each(chunk, &queue->chunks) {
		struct pt_span span = chunk->span;
		bool is_last = chunk == vec_last(&queue->chunks);
		u64 step = is_last ? span.size : chunk[1].offset - chunk->offset;
		size_t from = 0;

		/* The next offset shows how much of the end is padding. */
		if (step < span.size && span.size - step <= chunk->zeros)
			span.size = step;
		for (; cut < queue->cuts.n && queue->cuts.at[cut] <= chunk->offset + span.size;
		     cut++) {
			size_t to = queue->cuts.at[cut] - MIN(queue->cuts.at[cut], chunk->offset);

			add_span(queue, span, from, to, PT_GAP_TRUNCATED);
			from = to;
		}
		add_span(queue, span, from, span.size,
			 (s64)step > (s64)span.size ? PT_GAP_TRUNCATED : PT_GAP_NONE);
	}
}

/* For snapshots and AUX samples, each of which may repeat part of the one before. */
static void join_windows(const struct aux *aux, struct queue *queue)
{
	queue->wrapped = !aux->sampled && queue->chunks.n && queue->chunks.at->offset;
	vec_each(chunk, &queue->chunks) {
		u64 *reference = &chunk->span.reference;

		if (aux->sampled && *reference)
			*reference = to_tsc(aux, *reference - aux->info[INFO_TIME_ZERO]);
		vec_push(&queue->spans, chunk->span);
	}
	queue->spans.n = overlap_remove(queue->spans.at, queue->spans.n);
}

static void note_read(const struct pt_span *span)
{
	mapping_picked(span->owner, span->data, span->size);
}

/* Searches the whole trace, since a CPU may be busy for long before it first sleeps. */
static void look_for_mwait(struct event_class *mwait, const struct queue *queue)
{
	struct pt_search search = { 0 };

	stream_init(&search.stream, queue->spans.at, queue->spans.n);
	for (size_t i = 0; i < queue->spans.n && !mwait->occurs; i++) {
		mwait->occurs = search_mwait(&search, &queue->spans.at[i]);
		note_read(&queue->spans.at[i]);
	}
}

/*
 * Finds out which payloads occur. Views choose between PT and tracepoints by what the trace has,
 * not by what was asked for.
 */
static void probe(struct aux *aux, struct queue *queue)
{
	const struct pt_span *read = queue->spans.at;
	const struct pt_event *event;
	struct pt_decoder decoder;

	pt_decoder_init(&decoder, &aux->config, queue->spans.at, queue->spans.n);
	for (u64 count = 0; (count < PROBE_EVENTS || !aux->payloads[PT_CBR]->occurs) &&
			    (event = pt_decoder_next(&decoder));
	     count++) {
		if (event->kind < PT_PAYLOAD_KINDS && event->tsc)
			aux->payloads[event->kind]->occurs = true;
		if (!queue->first_time && event->tsc)
			queue->first_time = aux_ns(aux, event->tsc);
		for (; read < decoder.stream.span; read++)
			note_read(read);
	}
	if (aux->power_events && decoder.clock.now)
		look_for_mwait(aux->payloads[PT_MWAIT], queue);
	aux->source->timed_events += !!decoder.clock.now;
}

static void prepare_queue(struct aux *aux, struct queue *queue, struct event_class *start,
			  bool cut_short)
{
	if (aux->sampled || aux->info[INFO_SNAPSHOT])
		join_windows(aux, queue);
	else
		join_chunks(queue);
	vec_free(&queue->chunks);
	if (!queue->spans.n)
		return;
	if (cut_short && !vec_last(&queue->spans)->gap_after)
		vec_last(&queue->spans)->gap_after = PT_GAP_TRUNCATED;
	if (queue->cpu >= 0)
		node_add_cpu(aux->source->node, queue->cpu)->active = true;
	else
		thread_scan_count(&(struct event){ .class = start,
						   .cpu = NO_ID,
						   .pid = queue->pid,
						   .tid = queue->tid,
						   .kernel_tid = NO_ID,
						   .time = U64_MAX },
				  aux->source->name);
	vec_each(span, &queue->spans)
		aux->source->total += span->size;
	if (aux->timed && vec_last(&queue->spans)->reference)
		aux->end_time = MAX(aux->end_time, aux_ns(aux, vec_last(&queue->spans)->reference));
	if (aux->timed)
		probe(aux, queue);
}

static const char *name_of_type(u32 type)
{
	static const char *const names[] = {
		[2] = "Intel BTS", [3] = "CoreSight", [4] = "Arm SPE"
	};

	return type < COUNT(names) && names[type] ? names[type] : "of unknown kind";
}

bool aux_finish(struct aux *aux, const struct perf_event_attr *attr, struct event_class *start,
		bool cut_short)
{
	struct source *source = aux->source;

	if (aux->queues.n && aux->type != AUX_TYPE_PT) {
		diag_warn("%s: skipped AUX data that is not Intel PT (%s)", source->name,
			  name_of_type(aux->type));
		return false;
	}
	if (aux->stray_bytes) {
		diag_warn("%s: skipped PT data on CPUs or buffers past the limits", source->name);
		source->damaged = true;
	}
	vec_each(cut, &aux->cuts) {
		struct queue *queue = queue_of_cut(aux, cut);

		cut->in_trace = queue;
		if (queue)
			vec_push(&queue->cuts, cut->offset);
	}
	if (!aux->queues.n)
		return true;
	configure(aux, attr ? attr->config : aux->info[INFO_TSC_BIT]);
	for (enum pt_kind kind = 0; kind < PT_PAYLOAD_KINDS; kind++)
		if (!aux->payloads[kind])
			aux->payloads[kind] = payload_class_new(source->node, kind);
	vec_each(queue, &aux->queues)
		prepare_queue(aux, *queue, start, cut_short);
	return true;
}

void aux_free(struct aux *aux)
{
	if (!aux)
		return;
	vec_each(queue, &aux->queues) {
		ahead_free((*queue)->ahead);
		vec_free(&(*queue)->chunks);
		vec_free(&(*queue)->cuts);
		vec_free(&(*queue)->spans);
		free(*queue);
	}
	vec_free(&aux->queues);
	vec_free(&aux->cuts);
	map_free(&aux->by_buffer);
	mapping_close(&aux->copies.mapping);
	if (aux->copies.spool >= 0)
		close(aux->copies.spool);
	free(aux);
}
