/* Marks as a source. */
#include "decode/marks/parts.h"
#include "lib/diag.h"
#include "lib/formats/side.h"
#include "model/rows.h"

static void warn_of_faults(struct marks *marks)
{
	struct source *source = &marks->source;

	if (marks->dropped)
		diag_warn(
			"%s: %llu mark%s dropped for lack of disk space; the regions that follow are drawn as unknown",
			source->name, marks->dropped, marks->dropped == 1 ? " was" : "s were");
	if (marks->unnamed)
		diag_warn("%s: %llu of the marks' names %s lost", source->name, marks->unnamed,
			  marks->unnamed == 1 ? "is" : "are");
	if (marks->damaged)
		diag_warn("%s: skipped %llu damaged mark%s", source->name, marks->damaged,
			  plural(marks->damaged));
	source->damaged |= marks->dropped || marks->unnamed || marks->damaged;
}

/* What OpenMP's marks mean depends on gaps, which other sources must first get to tell of. */
static void announce(struct marks *marks, u64 time)
{
	const struct event nobodys = { time, .cpu = NO_ID, .pid = NO_ID, .tid = NO_ID,
				       .kernel_tid = NO_ID };

	outbox_add(&marks->from_buffers, &nobodys, marks->classes[CLASS_DUE]);
	marks->announced = time;
}

static const struct event *next_event(struct source *source)
{
	struct marks *marks = container_of(source, struct marks, source);
	const struct event *event;

	while (!(event = outbox_next(&marks->from_buffers))) {
		u64 mark_time = buffers_next_time(marks), job_time = jobs_next_time(marks);

		if (mark_time < job_time && marks->openmp && marks->announced != mark_time)
			announce(marks, mark_time);
		else if (mark_time < job_time)
			buffers_take(marks);
		else if (job_time != U64_MAX)
			jobs_take(marks);
		else
			return NULL;
	}
	return event;
}

const char *marks_process_name(const struct marks *marks, s32 pid)
{
	vec_each(process, &marks->source.node->processes)
		if ((*process)->pid == pid && (*process)->leader && (*process)->leader->name)
			return intern_format("%s %d", (*process)->leader->name, pid);
	return intern_format("process %d", pid);
}

/* "rank 9" comes before "rank 10". */
static int in_row_order(const void *pa, const void *pb)
{
	const struct mark_name *a = *(struct mark_name *const *)pa,
			       *b = *(struct mark_name *const *)pb;

	return COMPARE(a->pid, b->pid) ?: strverscmp(a->text, b->text);
}

static void add_fiber_rows(struct marks *marks)
{
	struct node *node = marks->source.node;
	const char *process = NULL;
	s32 pid = NO_ID;

	vec_sort(&node->marks.fibers, in_row_order);
	vec_each(each, &node->marks.fibers) {
		struct mark_name *fiber = *each;

		if (fiber->pid != pid)
			process = marks_process_name(marks, pid = fiber->pid);
		fiber->lane =
			fiber->lane
				?: rows_add_extra(node, "Ranks and fibers", process, fiber->text);
	}
}

static void settle(struct source *source)
{
	struct marks *marks = container_of(source, struct marks, source);

	buffers_settle(marks);
	ptwrites_settle(marks);
	add_fiber_rows(marks);
	jobs_settle(marks);
	if (source->late_start)
		outbox_add(&marks->from_buffers,
			   &(struct event){ source->late_start, .cpu = NO_ID, .pid = NO_ID,
					    .tid = NO_ID, .kernel_tid = NO_ID },
			   class_new(source->node, MARKS_BEGIN_LATE, CLASS_SILENT));
}

static void conclude(struct source *source)
{
	warn_of_faults(container_of(source, struct marks, source));
}

static void close_marks(struct source *source)
{
	struct marks *marks = container_of(source, struct marks, source);

	buffers_free(marks);
	ptwrites_free(marks);
	jobs_free(marks);
	readings_free(marks);
	openmp_free(marks);
	lines_free(&marks->lines);
	map_free(&marks->names);
	free(marks);
}

struct marks *marks_new(const struct source *beside)
{
	struct marks *marks = NEW(struct marks);

	marks->source = (struct source){ next_event, close_marks, settle, .conclude = conclude };
	source_put_beside(&marks->source, beside);
	marks->plain_channel = mark_name_new(beside->node, NULL, "");
	beside->node->needs_symbols = true;
	interpret_prepare(marks);
	return marks;
}

void marks_add_chunk(struct marks *marks, struct bytes payload, struct mapping *mapping)
{
	struct marks_chunk chunk;
	struct bytes words = marks_chunk_of(payload, &chunk);

	marks->damaged += words.overrun;
	marks->dropped += chunk.dropped;
	if (chunk.flags & CHUNK_DEFINITIONS)
		definitions_read(marks, &chunk, words);
	else
		buffers_add(marks, &chunk, words, mapping);
}

struct source *marks_source(struct marks *marks)
{
	return &marks->source;
}
