/* A Paraver trace: NAME.prv or NAME.prv.gz, with NAME.pcf, NAME.row and views in NAME.cfg/. */
#include "lib/escape.h"
#include "lib/intern.h"
#include "report/output/output.h"
#include "report/output/paraver/cfg.h"
#include "report/output/paraver/pcf.h"
#include "report/output/paraver/records.h"

struct prv {
	struct output output;
	struct output *records;
	const struct model *model;
	const struct tables *tables;
	const char *stem;
	struct cfg_folder views;
};

static int begin(struct output *self, u64 origin)
{
	struct output *records = container_of(self, struct prv, output)->records;

	return records->begin(records, origin);
}

static int write_records(struct output *self, const struct record *batch, size_t count,
			 ticket first)
{
	struct output *records = container_of(self, struct prv, output)->records;

	return records->write(records, batch, count, first);
}

static int finish(struct output *self)
{
	struct prv *prv = container_of(self, struct prv, output);
	const struct timeline *timeline = &prv->model->timeline;

	if (prv->records->finish(prv->records) || pcf_write(prv->stem, prv->model) ||
	    row_write(prv->stem, &timeline->layout, timeline->layout.rows.at,
		      layout_cpus(&timeline->layout)))
		return -1;
	self->size = prv->records->size;
	return cfg_write(&prv->views, timeline, prv->tables);
}

static void release(struct output *self, bool published)
{
	struct prv *prv = container_of(self, struct prv, output);

	if (published)
		cfg_remove_stale(&prv->views);
	prv->records->release(prv->records, published);
	map_free(&prv->views.written);
	free(prv);
}

static const char *advise(const struct output *output)
{
	const struct prv *prv = container_of(output, struct prv, output);

	bool is_located = prv->tables->examples.n && prv->tables->examples.at[0].end;

	return intern_format("Open it with: wxparaver %s %s.cfg/" CFG_OVERVIEW "%s",
			     intern_quoted(output->path), intern_quoted(prv->stem),
			     is_located ? "\n  " CFG_FINDING
					  " in that folder opens zoomed on the top finding."
					: "");
}

static struct output *open_trace(const char *path, const struct output_context *context)
{
	const struct model *model = context->model;
	struct output *records =
		prv_records_open(path, &model->timeline, (struct prv_header){ model->date });

	if (!records)
		return NULL;

	struct prv *prv = xcalloc_apart(1, sizeof(*prv));

	*prv = (struct prv){ { begin, write_records, finish, release, .path = path,
			       .lines = records->lines },
			     records,
			     model,
			     context->tables,
			     prv_stem(path) };
	prv->views.path = intern_format("%s.cfg", prv->stem);
	return &prv->output;
}

const struct output_format output_paraver = { ".prv", .may_be_gzip = true, .open = open_trace,
					      .advice = advise, .has_paraver_rows = true };
