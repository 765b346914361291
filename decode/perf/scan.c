/* The first pass over a perf.data: its threads, sorted runs, PT buffers and gaps. */
#include "decode/perf/formats.h"
#include "decode/perf/parse.h"
#include "lib/diag.h"
#include "lib/sys.h"
#include "model/thread_scan.h"

#define RUNS_LIMIT (16 << 20)
#define BACKWARD_RUN (64 * KIB) /* which is turned round when its time comes */
#define KERNEL_TYPES_KNOWN (PERF_RECORD_AUX_OUTPUT_HW_ID + 1)
#define USER_TYPES_KNOWN (RECORD_COMPRESSED2 + 2) /* the last is BPF metadata */

struct scan {
	struct perf_input *in;
	struct parsed parsed;
	struct heap_entry last; /* the key of the latest event in the open run */
	struct run *run; /* NULL if none is open */
	u64 damaged, unknown, untimed, lone_pwres, formatless;
	const struct event_class *last_payload;
	u32 unknown_type;
	bool cut_in_extra;
};

static inline bool continues(const struct scan *scan, struct heap_entry key, bool backward)
{
	if (likely(!backward && !scan->run->backward))
		return !heap_before(key, scan->last);
	return backward && scan->run->backward && key.rank == scan->last.rank &&
	       key.time <= scan->last.time && scan->run->records.size < BACKWARD_RUN;
}

static int extend_runs(struct scan *scan, struct segment *segment, const u8 *record)
{
	struct perf_input *in = scan->in;
	const struct event *event = &scan->parsed.event;
	struct heap_entry key = { event->time, rank_of(RANK_RECORD, event->cpu, 0) };
	/* What perf itself writes has no time, and goes under its first event. */
	bool backward = scan->parsed.attr->perf.write_backward && event->time;

	if (unlikely(backward))
		pauses_note_ring(in, event, record_size(record));
	if (unlikely(!scan->run || scan->run->segment != segment ||
		     !continues(scan, key, backward))) {
		if (in->runs.n == RUNS_LIMIT)
			return fail(
				"%s is past the limit of %d stretches of records in time order\n"
				"  Record with larger buffers (-m), or for a shorter time.",
				in->source.name, RUNS_LIMIT);
		vec_push(&in->runs,
			 (struct run){ key.time,
				       key.rank | (backward ? RUNS_LIMIT - in->runs.n : in->runs.n),
				       segment, bytes_at(record, 0), backward });
		scan->run = vec_last(&in->runs);
	}
	scan->run->records.size = record + record_size(record) - scan->run->records.at;
	if (unlikely(backward))
		scan->run->time = key.time;
	scan->last = key;
	return 0;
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

/* A sample that `perf inject` made of PT. */
static void note_payload(struct scan *scan, const struct event_class *class)
{
	struct event_class *const *payloads = scan->in->payloads;

	scan->lone_pwres += class == payloads[PT_PWRE] && scan->last_payload != payloads[PT_MWAIT];
	scan->last_payload = class;
}

static void note_unknown(struct scan *scan, u32 type)
{
	if (!scan->unknown++)
		scan->unknown_type = type;
}

static inline int scan_kernel_record(struct scan *scan, struct segment *segment, const u8 *record)
{
	struct perf_input *in = scan->in;
	struct parsed *parsed = &scan->parsed;
	u32 type = record_type(record);

	if (unlikely(!in->source.node))
		perf_describe(in);

	enum parse_result result =
		in->attrs.all.n ? perf_parse(in, record, parsed) : PARSED_DAMAGED;

	if (unlikely(type >= KERNEL_TYPES_KNOWN)) {
		note_unknown(scan, type);
		return 0;
	}
	if (unlikely(result == PARSED_DAMAGED)) {
		scan->damaged++;
		return 0;
	}
	losses_note(in, record, parsed);
	if (unlikely(type == PERF_RECORD_AUX || parsed->aux.size))
		aux_note(in, segment, record, parsed->aux, parsed);
	if (unlikely(type == PERF_RECORD_MMAP2))
		borrow_note_map(in, record);
	if (unlikely(result != PARSED_EVENT)) {
		note_alive(in, parsed->event.time);
		return 0;
	}
	if (unlikely(in->formatless) && type == PERF_RECORD_SAMPLE)
		scan->formatless += parsed->attr->formatless;
	if (unlikely(parsed->counters.size))
		perf_note_members(in, parsed);
	note_time(scan, &parsed->event);
	if (unlikely(parsed->attr->perf.type == ATTR_TYPE_SYNTH))
		note_payload(scan, parsed->event.class);
	return thread_scan_count(&parsed->event, in->source.name)
		       ?: extend_runs(scan, segment, record);
}

static void note_threads(struct perf_input *in, struct bytes body)
{
	/* Events on whole CPUs have the one thread -1. */
	in->per_task |= take64(&body) && (s32)take64(&body) != NO_ID;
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
		/* What either pass makes of a record must not depend on what comes after it. */
		if (type != PERF_RECORD_EVENT_UPDATE && in->source.timed_events &&
		    !in->file.is_pipe)
			break;
		return attrs_update(&in->attrs, record, in->source.name);
	case PERF_RECORD_HEADER_FEATURE: {
		u64 feature = take64(&body);

		if (feature < FEATURES_KNOWN)
			in->file.features[feature] = body;
		break;
	}
	case PERF_RECORD_HEADER_TRACING_DATA:
		if (!formats_add_tracing_data(in->formats, extra) && !extra.overrun &&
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
		losses_end_round(in);
		break;
	case PERF_RECORD_AUXTRACE_INFO:
	case PERF_RECORD_AUXTRACE:
		aux_note(in, segment, record, extra, NULL);
		break;
	default:
		if (type >= USER_TYPES_KNOWN)
			note_unknown(scan, type);
	}
	/* A run is walked by the sizes in its records' headers. */
	if (extra.size)
		scan->run = NULL;
	return 0;
}

static int visit(void *context, struct segment *segment, const u8 *record,
		 const struct bytes *extra)
{
	if (likely(record_type(record) < PERF_RECORD_USER_TYPE_START))
		return scan_kernel_record(context, segment, record);
	return scan_user_record(context, segment, record, *extra);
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
			name, scan->formatless, plural(scan->formatless), in->formatless);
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

static int by_start(const void *pa, const void *pb)
{
	const struct run *a = pa, *b = pb;

	return COMPARE(a->time, b->time) ?: COMPARE(a->rank, b->rank);
}

int perf_scan(struct perf_input *in)
{
	struct scan scan = { .in = in };

	in->source.first_time = in->from = U64_MAX;
	if (perfdata_walk(&in->file, visit, &scan))
		return -1;
	if (!in->source.node)
		perf_describe(in);

	bool cut_short = report_damage(&scan);

	/* Hooks ask which events were recorded, whether or not they fired. */
	vec_each(attr, &in->attrs.all)
		perf_attr_class(in, *attr);
	perf_cast_roles(in);
	aux_finish(in, cut_short);
	pauses_finish(in);
	/* Forks and the like go on in a pause. */
	if (in->pauses.n) {
		in->from = U64_MAX;
		in->to = 0;
	}
	in->from = MIN(in->from, in->source.first_time);
	in->to = MAX(in->to, in->source.last_time);
	losses_finish(in, cut_short);
	in->source.node->coverage.some_cpus_only |=
		(in->cpus_chosen || in->file.missing_parts) && has_idle_cpus(in->source.node);
	if (scan.untimed && !in->source.untimed)
		in->source.untimed = "its samples were recorded without timestamps\n"
				     "  Record again with perf record -T.";
	vec_sort(&in->runs, by_start);
	vec_each(run, &in->runs)
		in->source.total += run->records.size;
	return 0;
}
