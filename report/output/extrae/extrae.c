/*
 * --extrae: a Paraver trace that is laid out as Extrae's are. Which threads and which time it has
 * is known only at the end, so the stream waits on disk and is then drawn again.
 */
#include "lib/diag.h"
#include "lib/escape.h"
#include "lib/intern.h"
#include "lib/sys.h"
#include "report/output/extrae/translator.h"
#include "report/output/extrae/vocabulary.h"
#include "report/output/paraver/pcf.h"
#include "report/output/paraver/records.h"
#include "report/output/replay.h"

struct extrae {
	struct output output;
	const struct model *model;
	const struct tables *tables;
	struct replay replay;
	u64 origin;
	struct timeline timeline;
	struct tasks tasks;
	struct output *records; /* NULL until it is written */
};

static int begin(struct output *self, u64 origin)
{
	container_of(self, struct extrae, output)->origin = origin;
	return 0;
}

static int keep_records(struct output *self, const struct record *records, size_t count,
			ticket first)
{
	(void)first;
	return replay_keep(&container_of(self, struct extrae, output)->replay, records, count);
}

static int refuse(const struct extrae *e)
{
	const struct table *efficiency = tables_find(e->tables, "efficiency");

	if (efficiency && efficiency->if_empty)
		return fail("--extrae finds no ranks to lay out\n  %s", efficiency->if_empty);
	return fail(
		"--extrae finds no time between MPI's start and its end, and no thread of OpenMP\n"
		"  Record with --mpi or --openmp, or choose another --time.");
}

/* One ns on either side keeps the end of MPI_Init and the beginning of MPI_Finalize. */
static void choose_time(struct extrae *e)
{
	struct interval counted = e->tables->counted;
	struct timeline *timeline = &e->timeline;

	if (table_at(tables_find(e->tables, "efficiency"), 0, "duration_ns")->whole <
	    interval_length(counted))
		diag_warn(
			"%s has gaps, which Paraver's views count as lost time and the summary leaves out\n"
			"  For the same figures, choose a part without gaps with --time.",
			e->output.path);
	timeline->skip = counted.begin - !!counted.begin;
	timeline->length = MIN(counted.end + 1, e->model->timeline.now) - timeline->skip;
	timeline->stream.own_origin = e->origin + timeline->skip;
}

static int translate(struct extrae *e)
{
	struct timeline *timeline = &e->timeline;

	vec_push(&timeline->stream.outputs, e->records);
	timeline_open(timeline, false);

	struct translator *translator = translator_new(timeline, &e->tasks, e->model);
	int err = replay_run(&e->replay, translator_take, translator);

	translator_finish(translator);
	err = timeline_close(timeline) ?: err;
	translator_free(translator);
	return err;
}

static int finish(struct output *self)
{
	struct extrae *e = container_of(self, struct extrae, output);
	const char *stem = prv_stem(self->path);

	tasks_lay_out(&e->tasks, &e->timeline.layout, e->model, e->tables);
	if (!e->timeline.layout.rows.n)
		return refuse(e);
	if (MAX(e->timeline.layout.rows.n, e->tasks.cpus.n) > PARAVER_ROWS)
		return fail("%s would have %zu threads on %zu CPUs, and Paraver holds %d of each\n"
			    "  Convert fewer nodes at a time.",
			    self->path, e->timeline.layout.rows.n, e->tasks.cpus.n, PARAVER_ROWS);
	choose_time(e);
	e->records = prv_records_open(
		self->path, &e->timeline,
		(struct prv_header){ e->model->date, buffer_text(&e->tasks.header) });
	if (!e->records || translate(e) || e->records->finish(e->records))
		return -1;
	self->size = e->records->size;
	return pcf_write_with(stem, extrae_states, &e->timeline, e->model)
		       ?: row_write(stem, &e->timeline.layout, e->tasks.cpus.at, e->tasks.cpus.n);
}

static void release(struct output *self, bool published)
{
	struct extrae *e = container_of(self, struct extrae, output);

	if (e->records)
		e->records->release(e->records, published);
	timeline_free(&e->timeline);
	tasks_free(&e->tasks);
	replay_close(&e->replay);
	free(e);
}

static const char *advise(const struct output *output)
{
	const struct extrae *e = container_of(output, struct extrae, output);

	return intern_format(
		"It has %zu task%s with %zu thread%s, for the %s from %s on. Open it with: wxparaver %s",
		e->timeline.layout.tasks.n, plural(e->timeline.layout.tasks.n),
		e->timeline.layout.rows.n, plural(e->timeline.layout.rows.n),
		amount_ns(e->timeline.now).text, amount_ns(e->timeline.skip).text,
		intern_quoted(output->path));
}

static struct output *open_trace(const char *path, const struct output_context *context)
{
	struct extrae *e = NEW(struct extrae);

	e->output = (struct output){ begin, keep_records, finish, release, .path = path };
	e->model = context->model;
	e->tables = context->tables;
	if (replay_open(&e->replay, path) == 0)
		return &e->output;
	release(&e->output, false);
	return NULL;
}

const struct output_format output_extrae = { ".prv",
					     .may_be_gzip = true,
					     .open = open_trace,
					     .advice = advise,
					     .takes_annotations = true,
					     .takes_envelopes = true,
					     .takes_counted = true };
