#include "decode/perf/scan.h"

#include "decode/perf/describe.h"
#include "decode/perf/group_read.h"
#include "decode/perf/pt/aux.h"
#include "decode/perf/roles.h"
#include "lib/diag.h"
#include "lib/sys.h"
#include "model/thread_scan.h"

#define KERNEL_TYPES_KNOWN (PERF_RECORD_AUX_OUTPUT_HW_ID + 1)
#define USER_TYPES_KNOWN (RECORD_COMPRESSED2 + 2) /* the last is BPF metadata */

struct scan {
	struct perf_input *in;
	struct parsed parsed;
	const struct opening *opening;
	struct description description;
	u64 damaged, unknown, untimed, lone_pwres, formatless;
	const struct event_class *last_payload;
	u32 unknown_type;
	bool cut_in_extra; /* the file ends within AUX or tracing data */
};

/* In a pipe the features come as records, so this waits for the kernel's first record. */
static NOINLINE void describe(struct scan *scan)
{
	struct perf_input *in = scan->in;
	struct parser *parser = &in->parser;
	const struct bytes *features = in->file.features;
	const struct attr *first = parser->attrs.all.n ? parser->attrs.all.at[0] : NULL;

	scan->description =
		perf_describe(&in->file, first ? &first->perf : NULL, &in->side, scan->opening);
	in->source.node = scan->description.node;
	in->pauses.least_ring = scan->description.least_ring;
	parser->per_task |= scan->description.per_task;
	parser->in_cgroup = perf_side_fact(&in->side, "follows-cgroup");
	in->source.node->coverage.sees_last_switches |= parser->in_cgroup;
	attrs_name(&parser->attrs, features[FEATURE_EVENT_DESC]);
	if (features[FEATURE_TRACING_DATA].size)
		formats_add_tracing_data(parser->formats, features[FEATURE_TRACING_DATA]);
	perf_side_apply(&in->side, parser->formats, &in->pauses);
	parser_add_classes(parser);
}

static struct aux *aux_of(struct perf_input *in)
{
	if (!in->aux)
		in->aux = aux_new(&in->source, in->parser.payloads);
	return in->aux;
}

/* Takes an AUX record, or a sample with AUX data. */
static void note_aux(struct scan *scan, struct segment *segment, const u8 *record)
{
	const struct parsed *parsed = &scan->parsed;
	const struct attr_id *id = parser_id_of(&scan->in->parser, record, parsed->attr);
	s32 index = id ? id->buffer : NO_ID;

	if (record_type(record) == PERF_RECORD_AUX)
		aux_note_flags(aux_of(scan->in), record, index, &parsed->event);
	else
		aux_add_sample(aux_of(scan->in), segment, parsed->aux, index, &parsed->event);
}

static void note_alive(struct perf_input *in, u64 time)
{
	in->from = MIN(in->from, time ?: U64_MAX);
	in->to = MAX(in->to, time);
}

static void note_time(struct scan *scan, const struct event *event)
{
	struct perf_input *in = scan->in;

	if (unlikely(event->class->flags & CLASS_SETUP)) {
		note_alive(in, event->time);
		return;
	}
	if (unlikely(!event->time)) {
		scan->untimed++;
		return;
	}
	in->source.timed_events++;
	in->source.first_time = MIN(in->source.first_time, event->time);
	in->source.last_time = MAX(in->source.last_time, event->time);
}

/* Takes a sample that `perf inject` has made of PT. */
static void note_payload(struct scan *scan, const struct event_class *class)
{
	struct event_class *const *payloads = scan->in->parser.payloads;

	scan->lone_pwres += class == payloads[PT_PWRE] && scan->last_payload != payloads[PT_MWAIT];
	scan->last_payload = class;
}

static void note_unknown(struct scan *scan, u32 type)
{
	if (!scan->unknown++)
		scan->unknown_type = type;
}

/* Whether a sample would tell the thread scan anything, after an earlier one of the same CPU. */
static inline bool is_news(const struct attr *attr, const struct plain_sample *sample,
			   const struct event *earlier)
{
	const struct event_class *class = attr->class;

	return class->thread_scan || class->first_pass || !class->occurs ||
	       sample->tid != earlier->tid || sample->pid != earlier->pid ||
	       (s32)load32(sample->raw + attr->kernel_tid_at) != earlier->kernel_tid;
}

/*
 * Takes the plain samples that continue the run of the one that was just scanned. Of such a row of
 * samples, only the last matters to the times, the losses and the run.
 */
static int skim_samples(struct scan *scan, struct visit *v)
{
	struct perf_input *in = scan->in;
	struct parsed *parsed = &scan->parsed;
	const u8 *at = v->ahead.at, *end = at + v->ahead.size, *last = NULL;
	const s32 cpu = parsed->event.cpu;
	u64 time = parsed->event.time, count = 0;

	for (; end - at >= (s64)RECORD_HEADER && record_size(at) <= end - at;
	     at += record_size(at)) {
		const struct plain_sample *sample = (const void *)at;
		struct attr *attr = plain_attr_of(&in->parser, at);

		if (!attr || sample->cpu != cpu || sample->time < time || attr->perf.write_backward)
			break;
		record_prefetch(at);
		last = at;
		time = sample->time;
		count++;
		if (!is_news(attr, sample, &parsed->event))
			continue;
		plain_parse(attr, at, parsed);
		if (thread_scan_count(&parsed->event, in->source.name))
			return -1;
	}
	if (!last)
		return 0;
	take(&v->ahead, at - v->ahead.at);
	perf_parse(&in->parser, last, parsed);
	in->source.timed_events += count;
	in->source.last_time = MAX(in->source.last_time, time);
	losses_note(&in->losses, &in->parser, last, parsed);
	return runs_add(&in->runs, v->segment, last, parsed, in->source.name);
}

static inline int scan_kernel_record(struct scan *scan, struct visit *v)
{
	struct perf_input *in = scan->in;
	struct segment *segment = v->segment;
	const u8 *record = v->record;
	struct parsed *parsed = &scan->parsed;
	u32 type = record_type(record);

	if (unlikely(!in->source.node))
		describe(scan);

	enum parse_result result =
		in->parser.attrs.all.n ? perf_parse(&in->parser, record, parsed) : PARSED_DAMAGED;

	if (unlikely(type >= KERNEL_TYPES_KNOWN)) {
		note_unknown(scan, type);
		return 0;
	}
	if (unlikely(result == PARSED_DAMAGED)) {
		scan->damaged++;
		return 0;
	}
	losses_note(&in->losses, &in->parser, record, parsed);
	if (unlikely(type == PERF_RECORD_AUX || parsed->aux.size))
		note_aux(scan, segment, record);
	if (unlikely(type == PERF_RECORD_MMAP2))
		fallback_formats_note_map(&in->parser.fallback, record);
	if (unlikely(result != PARSED_EVENT)) {
		note_alive(in, parsed->event.time);
		return 0;
	}
	if (unlikely(in->parser.formatless) && type == PERF_RECORD_SAMPLE)
		scan->formatless += parsed->attr->formatless;
	if (unlikely(parsed->counters.size))
		group_read_note(&in->parser, parsed);
	note_time(scan, &parsed->event);
	if (unlikely(parsed->attr->perf.type == ATTR_TYPE_SYNTH))
		note_payload(scan, parsed->event.class);
	if (thread_scan_count(&parsed->event, in->source.name))
		return -1;
	if (unlikely(record_is_backward(parsed)))
		pauses_note_ring(&in->pauses, &parsed->event, record_size(record));
	if (runs_add(&in->runs, segment, record, parsed, in->source.name))
		return -1;
	if (type == PERF_RECORD_SAMPLE && parsed->attr->is_plain && parsed->event.time &&
	    !record_is_backward(parsed))
		return skim_samples(scan, v);
	return 0;
}

static void note_threads(struct perf_input *in, struct bytes body)
{
	/* An event that follows whole CPUs has the single thread -1. */
	in->parser.per_task |= take64(&body) && (s32)take64(&body) != NO_ID;
}

static int scan_user_record(struct scan *scan, struct segment *segment, const u8 *record,
			    struct bytes extra)
{
	struct perf_input *in = scan->in;
	struct bytes body = record_body(record);
	u32 type = record_type(record);

	scan->cut_in_extra |= extra.overrun;
	switch (type) {
	case PERF_RECORD_HEADER_ATTR:
	case PERF_RECORD_EVENT_UPDATE:
	case PERF_RECORD_ID_INDEX:
		/*
		 * Both passes must parse a record alike, so ids that come after events are ignored.
		 */
		if (type != PERF_RECORD_EVENT_UPDATE && in->source.timed_events &&
		    !in->file.is_pipe)
			break;
		return attrs_update(&in->parser.attrs, record, in->source.name);
	case PERF_RECORD_HEADER_FEATURE: {
		u64 feature = take64(&body);

		if (feature < FEATURES_KNOWN)
			in->file.features[feature] = segment_keep(segment, body);
		break;
	}
	case PERF_RECORD_HEADER_TRACING_DATA:
		extra = segment_keep(segment, extra);
		if (!formats_add_tracing_data(in->parser.formats, extra) && !extra.overrun &&
		    !in->file.is_pipe)
			return fail(
				"%s has tracing data that perf would not write; Android's simpleperf "
				"does, and is not supported\n"
				"  Record with perf or pt-record.",
				in->source.name);
		break;
	case PERF_RECORD_THREAD_MAP:
		note_threads(in, body);
		break;
	case PERF_RECORD_FINISHED_ROUND:
		losses_end_round(&in->losses);
		break;
	case PERF_RECORD_AUXTRACE_INFO:
		aux_take_info(aux_of(in), body);
		break;
	case PERF_RECORD_AUXTRACE:
		aux_add_trace(aux_of(in), segment, record, extra);
		break;
	default:
		if (type >= USER_TYPES_KNOWN)
			note_unknown(scan, type);
	}
	/* A run is walked by the sizes in its records' headers, which leave out the extra bytes. */
	if (extra.size)
		runs_break(&in->runs);
	return 0;
}

static int visit(void *context, struct visit *v)
{
	if (likely(record_type(v->record) < PERF_RECORD_USER_TYPE_START))
		return scan_kernel_record(context, v);
	return scan_user_record(context, v->segment, v->record, v->extra);
}

/* Returns whether the records stop before the recording did. */
static bool report_damage(const struct scan *scan)
{
	struct perf_input *in = scan->in;
	const struct perfdata *file = &in->file;
	const char *name = in->source.name;
	bool cut_short = file->unfinished || file->missing || file->unread || scan->cut_in_extra;

	if (file->unfinished)
		diag_warn(
			"%s is unfinished: perf was killed, or is still running. Converting what it "
			"has written",
			name);
	else if (file->missing)
		diag_warn(
			"%s is cut short: %s of records are missing. Converting as far as it goes\n"
			"  Copy it again if you can.",
			name, amount_bytes(file->missing).text);
	else if (file->stream_lacks == STREAM_START && perfdata_is_part(file))
		diag_warn(
			"%s cannot be unpacked, since perf began its compressed stream in an earlier "
			"file. Its time is left out\n"
			"  Record with only one of -z and --switch-output.",
			name);
	else if (file->stream_lacks == STREAM_END && !file->is_pipe)
		diag_warn(
			"%s lacks its last records, since perf did not write all of its compressed "
			"stream. Converting as far as it goes\n"
			"  If the run's last moments matter, record without -z.",
			name);
	else if (cut_short)
		diag_warn(
			"%s is cut short or damaged: the last %s are not whole records. Converting as "
			"far as it goes",
			name, amount_bytes(file->unread).text);
	if (file->missing_parts)
		diag_warn("%s lacks %u of its data.N files, so some CPUs have no records\n"
			  "  Copy the whole directory.",
			  name, file->missing_parts);
	if (file->damaged_features)
		diag_warn(
			"%s is cut short or damaged after its records: %u of its descriptions are "
			"unreadable",
			name, file->damaged_features);
	if (scan->formatless)
		diag_warn(
			"%s: %llu event%s cannot be drawn: the format of %s is missing or damaged, and others may be\n"
			"  Give --formats a whole recording of the same kernel, or its /sys/kernel/tracing.",
			name, scan->formatless, plural(scan->formatless), in->parser.formatless);
	if (scan->damaged)
		diag_warn("%s: skipped %llu damaged record%s", name, scan->damaged,
			  plural(scan->damaged));
	if (scan->lone_pwres)
		diag_warn(
			"%s: perf inject writes an older C-state for a PWRE without an MWAIT, and this file has %llu of those\n"
			"  Convert the file that it was made from.",
			name, scan->lone_pwres);
	if (scan->unknown)
		diag_note("%s: skipped %llu record%s of unknown types, the first being %u", name,
			  scan->unknown, plural(scan->unknown), scan->unknown_type);
	if (file->unknown_features)
		diag_note("%s: skipped %u feature section%s of a newer perf", name,
			  file->unknown_features, plural(file->unknown_features));
	in->source.damaged |=
		cut_short || file->missing_parts || file->damaged_features || scan->damaged;
	return cut_short;
}

static bool has_idle_cpus(const struct node *node)
{
	vec_each(cpu, &node->cpus)
		if (*cpu && !(*cpu)->active)
			return true;
	return false;
}

/* Returns the event that recorded PT, or NULL. */
static const struct perf_event_attr *pt_attr(const struct perf_input *in)
{
	const struct perf_event_attr *found = NULL;

	vec_each(attr, &in->parser.attrs.all)
		if ((*attr)->perf.type == in->aux->info[INFO_PMU_TYPE])
			found = &(*attr)->perf;
	return found;
}

static void finish_pt(struct perf_input *in, bool cut_short)
{
	if (!aux_finish(in->aux, pt_attr(in), in->parser.classes.pt_start, cut_short)) {
		aux_free(in->aux);
		in->aux = NULL;
		return;
	}
	/* After `perf inject` the trace is gone, and only the times of its cuts are left. */
	vec_each(cut, &in->aux->cuts)
		if (!cut->in_trace && cut->time)
			losses_add(&in->losses, cut->cpu, cut->time, cut->time + 1,
				   (struct loss_payload){ LOSS_TRUNCATED });
	in->source.node->coverage.pt_follows_program |= in->parser.per_task;
	in->to = MAX(in->to, in->aux->end_time);
}

/* A buffer that has gone round lacks what came before its first snapshot. */
static void add_gaps_before_snapshots(struct perf_input *in)
{
	u64 start = in->source.first_time;

	vec_each(queue, &in->aux->queues)
		if (start != U64_MAX && (*queue)->wrapped && (*queue)->first_time > start)
			losses_add(&in->losses, (*queue)->cpu, start, (*queue)->first_time,
				   (struct loss_payload){ LOSS_UNSAMPLED });
}

static void finish_times(struct perf_input *in, bool cut_short)
{
	pauses_finish(&in->pauses, &in->source, &in->losses);
	/* Forks and the like are recorded in a pause too, so they do not show that it was on. */
	if (in->pauses.list.n) {
		in->from = U64_MAX;
		in->to = 0;
	}
	in->from = MIN(in->from, in->source.first_time);
	in->to = MAX(in->to, in->source.last_time);
	if (in->aux)
		add_gaps_before_snapshots(in);
	losses_finish(&in->losses, cut_short);
}

static void note_binding(struct perf_input *in)
{
	struct node *node = in->source.node;
	u64 kept = perf_side_fact(&in->side, "binding")
			   ? perf_side_last_number(&in->side, "kept-binding")
			   : 1;
	u64 until = kept && clock_is_tied(&node->clock, HOST_RAW)
			    ? clock_convert(&node->clock, HOST_RAW, node->clock.id, kept)
			    : U64_MAX;

	if (kept != 1)
		node->coverage.strays_until = MAX(node->coverage.strays_until, until);
}

static int check_clock(const struct source *source, enum host_clock own)
{
	enum host_clock shared = source->node->clock.id;

	if (own == shared)
		return 0;
	return fail("%s is timed by %s, and an earlier input from its host by %s\n"
		    "  Convert them one at a time, or record both with the same -k.",
		    source->name, host_clock_names[own], host_clock_names[shared]);
}

int perf_scan(struct perf_input *in, const struct opening *opening)
{
	struct scan scan = { .in = in, .opening = opening };
	struct source *source = &in->source;

	source->first_time = in->from = U64_MAX;
	if (perfdata_walk(&in->file, visit, &scan) || (in->aux && aux_map_copies(in->aux)))
		return -1;
	if (!source->node)
		describe(&scan);

	bool cut_short = report_damage(&scan);

	/* Hooks ask which events were recorded, whether or not they fired. */
	vec_each(attr, &in->parser.attrs.all)
		parser_class_of(&in->parser, *attr);
	roles_assign(&in->parser.attrs);
	in->parser.classes_final = true;
	if (in->aux)
		finish_pt(in, cut_short);
	finish_times(in, cut_short);
	source->node->coverage.some_cpus_only |=
		(scan.description.cpus_chosen || in->file.missing_parts) &&
		has_idle_cpus(source->node);
	note_binding(in);
	if (scan.untimed && !source->untimed)
		source->untimed = "its samples were recorded without timestamps\n"
				  "  Record again with perf record -T.";
	source->total += runs_finish(&in->runs);
	return check_clock(source, scan.description.clock);
}
