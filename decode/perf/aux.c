/* Gathers the pieces of each PT trace, in order, and marks where they do not join. */
#include "decode/perf/aux_ahead.h"

#include "intelpt/overlap.h"
#include "intelpt/search.h"
#include "lib/diag.h"
#include "model/thread_scan.h"

#define AUX_TYPE_PT 1
#define PADDING 8
#define SHIFT_MAX 32
#define MTC_PERIOD_MAX 15
#define CYC_RESOLUTION_NS 5
#define QUEUES_LIMIT 65536
#define CONFIG_PWR_EVT BIT(4)
#define BUS_HZ 100000000

/* How much of a trace, at least, is decoded to learn which events it has. */
#define PROBE_EVENTS 1024

static struct aux *aux_of(struct perf_input *in)
{
	if (!in->aux)
		in->aux = NEW(struct aux);
	return in->aux;
}

static void add_chunk(struct perf_input *in, u32 index, struct queue where, struct chunk chunk)
{
	struct aux *aux = in->aux;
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
	if (chunk.span.size)
		vec_push(&queue->chunks, chunk);
}

static const struct attr_id *id_of(struct perf_input *in, const u8 *record, const struct attr *attr)
{
	const u8 *at = record_type(record) == PERF_RECORD_SAMPLE
			       ? (attr->sample.id ? record + attr->sample.id : NULL)
			       : (attr->trailer.id ? record + record_size(record) - attr->trailer.id
						   : NULL);

	return at ? map_ptr(&in->attrs.by_id, load64(at)) : NULL;
}

static void note_sample(struct perf_input *in, const u8 *record, struct pt_span span,
			const struct parsed *parsed)
{
	const struct attr_id *id = id_of(in, record, parsed->attr);
	const struct event *event = &parsed->event;
	s32 index = id && id->buffer >= 0 ? id->buffer : event->cpu >= 0 ? event->cpu : event->tid;

	in->aux->sampled = true;
	span.reference = event->time; /* made a TSC later */
	add_chunk(in, index, (struct queue){ event->cpu, event->pid, event->tid },
		  (struct chunk){ span });
}

static void note_cut(struct perf_input *in, const u8 *record, const struct parsed *parsed)
{
	const struct attr_id *id = id_of(in, record, parsed->attr);
	struct perf_record_aux aux;

	record_copy(&aux, record);
	if (aux.flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL))
		vec_push(&in->aux->cuts,
			 (struct cut){ id ? id->buffer : NO_ID, parsed->event.cpu,
				       parsed->event.tid, aux.aux_offset + aux.aux_size,
				       parsed->event.time });
}

void aux_note(struct perf_input *in, struct segment *segment, const u8 *record, struct bytes extra,
	      const struct parsed *parsed)
{
	struct aux *aux = aux_of(in);
	struct pt_span span = { .data = extra.at, .size = extra.size, .owner = segment };
	struct bytes body = record_body(record);
	struct perf_record_auxtrace trace;

	switch (record_type(record)) {
	case PERF_RECORD_AUXTRACE_INFO:
		aux->type = (u32)take64(&body);
		bytes_copy(aux->info, sizeof(aux->info), body);
		break;
	case PERF_RECORD_AUXTRACE:
		record_copy(&trace, record);
		span.reference = trace.reference;
		add_chunk(in, trace.idx, (struct queue){ (s32)trace.cpu, NO_ID, (s32)trace.tid },
			  (struct chunk){ span, trace.offset });
		break;
	case PERF_RECORD_AUX:
		note_cut(in, record, parsed);
		break;
	default:
		note_sample(in, record, span, parsed);
	}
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

static void configure(struct perf_input *in)
{
	struct aux *aux = in->aux;
	u64 *info = aux->info, config = info[INFO_TSC_BIT];
	u64 period_bits = info[INFO_MTC_PERIOD_BITS];

	vec_each(attr, &in->attrs.all)
		if ((*attr)->perf.type == info[INFO_PMU_TYPE])
			config = (*attr)->perf.config;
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

	in->source.node->coverage.pt_resolution = resolution_of(aux, config);
	if (!info[INFO_HAS_TIME_ZERO] || !info[INFO_TIME_MULT])
		in->source.untimed =
			"its PT data has no timestamps, as the recording host's clock was "
			"not tied to the TSC\n"
			"  Record on a host with a stable TSC; --text prints the events.";
	else if (info[INFO_TSC_BIT] && !(config & info[INFO_TSC_BIT]))
		in->source.untimed =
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

static int by_value(const void *a, const void *b)
{
	return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

static void add_span(struct queue *queue, struct pt_span span, size_t from, size_t to,
		     enum pt_gap gap)
{
	span.data += from;
	span.size = to - from;
	span.gap_after = gap;
	vec_push(&queue->spans, span);
}

static bool all_zeros(const u8 *p, size_t size)
{
	while (size && !p[size - 1])
		size--;
	return !size;
}

static void join_chunks(struct queue *queue)
{
	size_t cut = 0;

	vec_sort(&queue->cuts, by_value);
	vec_each(chunk, &queue->chunks) {
		struct pt_span span = chunk->span;
		bool is_last = chunk == vec_last(&queue->chunks);
		u64 step = is_last ? span.size : chunk[1].offset - chunk->offset;
		size_t from = 0;

		/* The next offset shows how much of the end is padding. */
		if (step < span.size && span.size - step < PADDING &&
		    all_zeros(span.data + step, span.size - step))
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

static void join_windows(const struct aux *aux, struct queue *queue)
{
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
	mapping_consumed(&((struct segment *)span->owner)->mapping, span->data, span->size);
}

/* CPUs may be busy for long before one sleeps, and the choice of MWAIT must not hang on that. */
static void look_for_mwait(struct event_class *mwait, const struct queue *queue)
{
	struct pt_search search = { 0 };

	stream_init(&search.stream, queue->spans.at, queue->spans.n);
	for (size_t i = 0; i < queue->spans.n && !mwait->occurs; i++) {
		mwait->occurs = search_mwait(&search, &queue->spans.at[i]);
		note_read(&queue->spans.at[i]);
	}
}

/* Views choose between PT and tracepoints by what the trace has, not by what was asked for. */
static void probe(struct perf_input *in, const struct queue *queue)
{
	const struct pt_span *read = queue->spans.at;
	const struct pt_event *event;
	struct pt_decoder decoder;

	pt_decoder_init(&decoder, &in->aux->config, queue->spans.at, queue->spans.n);
	for (u64 count = 0; (count < PROBE_EVENTS || !in->payloads[PT_CBR]->occurs) &&
			    (event = pt_decoder_next(&decoder));
	     count++) {
		if (event->kind < PT_PAYLOAD_KINDS && event->tsc)
			in->payloads[event->kind]->occurs = true;
		for (; read < decoder.stream.span; read++)
			note_read(read);
	}
	if (in->aux->power_events && decoder.clock.now)
		look_for_mwait(in->payloads[PT_MWAIT], queue);
	in->source.timed_events += !!decoder.clock.now;
}

static void prepare_queue(struct perf_input *in, struct queue *queue, bool cut_short)
{
	struct aux *aux = in->aux;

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
		node_add_cpu(in->source.node, queue->cpu)->active = true;
	else
		thread_scan_count(&(struct event){ .class = in->classes.pt_start,
						   .cpu = NO_ID,
						   .pid = queue->pid,
						   .tid = queue->tid,
						   .kernel_tid = NO_ID,
						   .time = U64_MAX },
				  in->source.name);
	vec_each(span, &queue->spans)
		in->source.total += span->size;
	if (aux->timed && vec_last(&queue->spans)->reference)
		in->to = MAX(in->to, aux_ns(aux, vec_last(&queue->spans)->reference));
	if (aux->timed)
		probe(in, queue);
}

void aux_finish(struct perf_input *in, bool cut_short)
{
	struct aux *aux = in->aux;

	if (!aux)
		return;
	if (aux->queues.n && aux->type != AUX_TYPE_PT) {
		diag_warn("%s: skipped AUX data that is not Intel PT (%s)", in->source.name,
			  aux->type == 2   ? "Intel BTS"
			  : aux->type == 3 ? "CoreSight"
			  : aux->type == 4 ? "Arm SPE"
					   : "of unknown kind");
		aux_free(in);
		return;
	}
	if (aux->stray_bytes) {
		diag_warn("%s: skipped PT data on CPUs or buffers past the limits",
			  in->source.name);
		in->source.damaged = true;
	}
	vec_each(cut, &aux->cuts) {
		struct queue *queue = queue_of_cut(aux, cut);

		/* After `perf inject` only the time of the cut is left. */
		if (queue)
			vec_push(&queue->cuts, cut->offset);
		else if (cut->time)
			losses_add(in, cut->cpu, cut->time, cut->time + 1,
				   (struct loss_payload){ LOSS_TRUNCATED });
	}
	in->source.node->coverage.pt_follows_program |= in->per_task;
	if (!aux->queues.n)
		return;
	configure(in);
	for (enum pt_kind kind = 0; kind < PT_PAYLOAD_KINDS; kind++)
		in->payloads[kind] = in->payloads[kind] ?: payload_class_new(in->source.node, kind);
	vec_each(queue, &aux->queues)
		prepare_queue(in, *queue, cut_short);
}

void aux_free(struct perf_input *in)
{
	struct aux *aux = in->aux;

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
	free(aux);
	in->aux = NULL;
}
