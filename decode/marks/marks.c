#include "decode/marks/marks.h"

#include "decode/marks/buffers.h"
#include "decode/marks/definitions.h"
#include "decode/marks/steps.h"
#include "lib/diag.h"
#include "lib/formats/side.h"

struct marks {
	struct source source;
	struct mark_reader reader;
	struct buffers buffers;
	struct owners owners;
	struct fibers fibers;
	struct jobs jobs;
	struct definitions definitions;
	u64 dropped;
	struct event late; /* says that the program was running before the recording began */
	bool late_is_due;
};

static const struct event *next_event(struct source *source)
{
	struct marks *marks = container_of(source, struct marks, source);

	if (unlikely(marks->late_is_due)) {
		marks->late_is_due = false;
		return &marks->late;
	}
	if (buffers_next_time(&marks->buffers) < jobs_next_time(&marks->jobs))
		return buffers_take(&marks->buffers);
	return jobs_take(&marks->jobs);
}

static void settle(struct source *source)
{
	struct marks *marks = container_of(source, struct marks, source);

	buffers_settle(&marks->buffers);
	ptwrites_settle(&marks->reader.ptwrites, source->node);
	definitions_settle(&marks->definitions, &marks->owners);
	fibers_settle(&marks->fibers, &marks->buffers, &marks->reader.ids);
	marks->jobs.whole_from = marks->buffers.jobs_from;
	jobs_settle(&marks->jobs, source, &marks->reader, &marks->owners);
	if (!source->late_start)
		return;
	marks->late_is_due = true;
	marks->late = (struct event){
		source->late_start, class_new(source->node, MARKS_BEGIN_LATE, CLASS_SILENT),
		.cpu = NO_ID,	    .pid = NO_ID,
		.tid = NO_ID,	    .kernel_tid = NO_ID
	};
}

static struct step_reader *read_steps(const struct source *source)
{
	const struct marks *marks = container_of(source, struct marks, source);

	return marks->reader.mpi_step ? steps_open(&marks->buffers) : NULL;
}

static void warn_of_faults(struct source *source)
{
	const struct marks *marks = container_of(source, struct marks, source);
	u64 undefined = marks->reader.ids.undefined, damaged = marks->reader.damaged;

	if (marks->dropped)
		diag_warn(
			"%s: %llu mark%s dropped %s; the regions that follow are drawn as unknown",
			source->name, marks->dropped, marks->dropped == 1 ? " was" : "s were",
			node_fact(source->node, "marks-dropped")
				?: "since the program got no space for them");
	if (undefined)
		diag_warn("%s: %llu of the marks' names %s lost", source->name, undefined,
			  undefined == 1 ? "is" : "are");
	if (damaged)
		diag_warn("%s: skipped %llu damaged mark%s", source->name, damaged,
			  plural(damaged));
	source->damaged |= marks->dropped || undefined || damaged;
}

static void close_marks(struct source *source)
{
	struct marks *marks = container_of(source, struct marks, source);

	buffers_free(&marks->buffers);
	owners_free(&marks->owners);
	fibers_free(&marks->fibers);
	jobs_free(&marks->jobs);
	definitions_free(&marks->definitions);
	mark_reader_free(&marks->reader);
	free(marks);
}

struct marks *marks_new(source_list *sources, const struct source *beside)
{
	struct marks *marks = NEW(struct marks);

	marks->source = (struct source){ next_event, close_marks, settle, .read_steps = read_steps,
					 .conclude = warn_of_faults };
	source_put_beside(&marks->source, beside);
	vec_push(sources, &marks->source);
	beside->node->needs_symbols = true;
	mark_reader_init(&marks->reader, beside->node);
	marks->owners.node = beside->node;
	marks->buffers = (struct buffers){ &marks->source, marks->reader.classes[CLASS_WORDS],
					   marks->reader.classes[CLASS_MARKS_LOST],
					   beside->first_time, &marks->owners };
	marks->definitions = (struct definitions){ &marks->reader, &marks->jobs, &marks->fibers };
	return marks;
}

void marks_add_chunk(struct marks *marks, struct bytes payload, struct mapping *mapping)
{
	struct marks_chunk chunk;
	struct bytes words = marks_chunk_of(payload, &chunk);

	marks->reader.damaged += words.overrun;
	marks->dropped += chunk.dropped;
	if (chunk.flags & CHUNK_RECENT)
		buffers_note_recent(&marks->buffers, &chunk);
	if (chunk.flags & CHUNK_DEFINITIONS)
		definitions_read(&marks->definitions, &chunk, words);
	else
		buffers_add(&marks->buffers, &chunk, words, mapping);
}

struct mark_reader *marks_ptwrite_reader(struct marks *marks)
{
	return marks->reader.ptwrites.sites.n ? &marks->reader : NULL;
}
