#include "decode/clock/align.h"

#include <fnmatch.h>

#include "decode/clock/barrier_sync.h"
#include "decode/clock/message_sync.h"
#include "decode/clock/sync_error.h"
#include "lib/diag.h"
#include "lib/escape.h"
#include "lib/intern.h"
#include "lib/sys.h"

/* The time that a node's inputs cover together. */
struct extent {
	const struct source *source; /* the first with events, or NULL */
	u64 first, last; /* 0 if all events are in PT, which is yet to be decoded */
	bool has_offset;
};

struct aligning {
	struct aligner *aligner;
	struct model *model;
	struct extent *extents; /* by node number */
};

static s64 offset_of(const struct node *node)
{
	return node->alignment.offset +
	       (node->timed_by == node ? 0 : node->timed_by->alignment.offset);
}

u64 align_other_time(struct aligner *a, const struct node *node, u64 time)
{
	s64 offset = offset_of(node) - a->offset;

	if (!time)
		return 0;
	if (!a->reference || node->timed_by != a->reference->timed_by)
		time = curve_at(&a->to_trace, curve_at(&node->timed_by->alignment.common, time));
	if (offset < 0)
		return time > (u64)-offset ? time + offset : 1;
	return MAX(MIN(time, U64_MAX - offset) + offset, 1);
}

u64 align_back(struct aligner *a, const struct node *node, u64 trace_time)
{
	u64 time = 0;

	if (node == a->reference)
		return trace_time;
	for (u64 bit = 1ULL << 62; bit; bit >>= 1)
		if (align_time(a, node, time | bit) <= trace_time)
			time |= bit;
	return time;
}

static void measure(struct aligning *s, const struct source *source)
{
	struct extent *extent = &s->extents[source->node->number];

	if (!source->timed_events)
		return;
	extent->source = extent->source ?: source;
	if (source->first_time > source->last_time)
		return;
	extent->first = MIN(extent->first ?: U64_MAX, source->first_time);
	extent->last = MAX(extent->last, source->last_time);
}

static bool is_named(const struct source *source, const char *wanted)
{
	return streq(wanted, source->node->name) || streq(wanted, source->path) ||
	       fnmatch(wanted, source->node->name, 0) == 0;
}

static int take_offset(struct aligning *s, const source_list *sources, struct host_offset offset)
{
	bool found = false;

	vec_each(source, sources) {
		if (!is_named(*source, offset.host))
			continue;
		(*source)->node->alignment.offset = offset.ns;
		s->extents[(*source)->node->number].has_offset = found = true;
	}
	return found ? 0
		     : fail("--offset %s: no input is from a host of that name\n"
			    "  Give a name like %s, or an input's.",
			    offset.host, (*vec_last(&s->model->nodes))->name);
}

static bool has_many_clocks(const struct aligning *s)
{
	vec_each(node, &s->model->nodes)
		if ((*node)->timed_by != s->aligner->reference->timed_by)
			return true;
	return false;
}

/* Aligns the nodes whose CLOCK_REALTIME is known. Returns when the earliest begins, or 0. */
static u64 tie_by_realtime(struct aligning *s)
{
	u64 start = 0;

	vec_each(each, &s->model->nodes) {
		struct node *node = *each;
		struct alignment *alignment = &node->alignment;
		const struct extent *extent = &s->extents[node->number];
		u64 step;

		alignment->common = clock_realtime(&node->clock, &step);
		if (!alignment->common.knots.n || !extent->source)
			continue;
		alignment->method = ALIGN_REALTIME;
		alignment->bound = node->clock.ntp.synchronized ? node->clock.ntp.max_error : 0;
		start = MIN(start ?: U64_MAX,
			    curve_at(&alignment->common,
				     extent->first ?: alignment->common.knots.at->from));
		if (step)
			diag_warn(
				"the calendar of %s was set by %s during the recording: the node is aligned by what it said before\n"
				"  If that was the wrong time, correct it with --offset.",
				node->name, amount_ns(step).text);
	}
	return start;
}

/* Makes the other nodes begin at @start, from where their --offset counts. */
static int tie_by_hand(struct aligning *s, u64 start)
{
	const struct node *reference = s->aligner->reference->timed_by;

	vec_each(each, &s->model->nodes) {
		struct node *node = *each;
		const struct extent *extent = &s->extents[node->number];

		if (node->timed_by != node || node->alignment.common.knots.n)
			continue;
		if (extent->source && !extent->has_offset && (start || node != reference))
			return fail(
				"%s cannot be put on one clock with the other hosts: it is timed by %s, and nothing in it gives the date\n"
				"  Record with pt-record, or with perf record -k CLOCK_MONOTONIC. Or say how long after\n"
				"  the others it begins: --offset %s, or --offset '*=0s' for every host.",
				extent->source->name, host_clock_names[node->clock.id],
				intern_quoted(intern_format("%s=0s", node->name)));
		if (extent->source && !extent->first)
			return fail(
				"%s has only PT, and so no known start for --offset to count from\n"
				"  Record it with pt-record.",
				extent->source->name);
		curve_add(&node->alignment.common, extent->first, start ?: INT64_MAX / 2);
		node->alignment.method = extent->source ? ALIGN_BY_HAND : ALIGN_NONE;
	}
	return 0;
}

/*
 * Refuses a node that begins before time 0 of the trace's clock, and warns if nodes do not overlap.
 */
static int check_extents(struct aligning *s)
{
	const struct node *ends_first = NULL, *begins_last = NULL;
	u64 first_end = U64_MAX, last_begin = 0;

	vec_each(each, &s->model->nodes) {
		const struct node *node = *each;
		const struct extent *extent = &s->extents[node->number];

		if (!extent->first)
			continue;

		u64 begin = align_time(s->aligner, node, extent->first);
		u64 end = align_time(s->aligner, node, extent->last);

		if (begin == 1 && extent->first > 1)
			return fail(
				"%s begins before the clock of %s does, which is to time the trace\n"
				"  Name it first, if they are of one run.",
				extent->source->name, s->aligner->first->name);
		if (node->timed_by != node)
			continue;
		if (end < first_end) {
			first_end = end;
			ends_first = node;
		}
		if (begin > last_begin) {
			last_begin = begin;
			begins_last = node;
		}
	}
	if (ends_first && begins_last && first_end < last_begin)
		diag_warn(
			"the recordings do not overlap: that of %s ends %s before that of %s begins\n"
			"  They are of different runs, or a clock is wrong: --offset moves a host.",
			ends_first->name, amount_ns(last_begin - first_end).text,
			begins_last->name);
	return 0;
}

static int tie_clocks(struct aligning *s, const source_list *sources)
{
	if (tie_by_hand(s, tie_by_realtime(s)))
		return -1;
	barrier_sync_apply(s->model);
	message_sync_apply(s->model, sources);
	s->aligner->to_trace = curve_inverse(&s->aligner->reference->timed_by->alignment.common);
	sync_error_report(s->model);
	return 0;
}

int align_nodes(struct aligner *a, struct model *model, const source_list *sources,
		struct align_settings settings)
{
	struct aligning s = { a, model, xcalloc(model->nodes.n + 1, sizeof(*s.extents)) };
	struct source **first = sources->at;
	int err = 0;

	while ((*first)->path != settings.first_input)
		first++;
	*a = (struct aligner){ *first, (*first)->node };
	vec_each(source, sources)
		measure(&s, *source);
	vec_each(offset, settings.offsets)
		if (!err)
			err = take_offset(&s, sources, *offset);
	a->offset = offset_of(a->reference);
	if (!err && has_many_clocks(&s))
		err = tie_clocks(&s, sources);
	vec_each(node, &model->nodes)
		if ((*node)->timed_by != *node)
			(*node)->alignment.method = ALIGN_RUNTIME;
	if (!err)
		err = check_extents(&s);
	free(s.extents);
	return err;
}

void align_free(struct aligner *a)
{
	vec_free(&a->to_trace.knots);
}
