/* The .prv file: the stream of records as text. */
#include <stdio.h>
#include <time.h>

#include "lib/decimal.h"
#include "views/out/paraver.h"
#include "views/out/sink.h"
#include "lib/name.h"

#define LINE_MAX_SIZE 160
#define PARAVER_SIZE 500e6 /* above which its window offers to cut a trace */
#define GZIP_GUESS 6.3 /* what it takes a compressed one to expand by */
#define TYPE_CACHE 64 /* a power of two */

_Static_assert(BATCH <= SINK_RESERVE / LINE_MAX_SIZE, "a batch fits between two flushes");

/* Text that is copied whole, whatever its length. */
struct snippet {
	char text[31];
	u8 size;
};

struct type_text {
	u32 type, size;
	char text[16];
};

/* A record that was written before its end was known. */
struct pending {
	struct record record;
	u64 place;
};

struct prv {
	struct output output;
	const struct model *model;
	char *stem;
	struct sink sink;
	struct snippet *rows; /* "cpu:appl:task:thread:" by row number */
	struct map pending; /* by ticket */
	u64 header_place;

	u64 time;
	struct snippet time_text;
	u32 event_row; /* of the last line, if more events of its time can join it; else 0 */
	struct type_text types[TYPE_CACHE];
};

static inline char *put_snippet(char *out, const struct snippet *s)
{
	memcpy(out, s, sizeof(*s));
	return out + s->size;
}

static inline char *put_char(char *out, char c)
{
	*out = c;
	return out + 1;
}

static inline char *put_field(char *out, u64 value)
{
	return put_decimal(put_char(out, ':'), value);
}

static inline char *put_start(struct prv *prv, char *out, char kind, const struct record *r)
{
	if (r->time != prv->time) {
		prv->time = r->time;
		prv->time_text.size =
			put_decimal(prv->time_text.text, r->time) - prv->time_text.text;
	}
	out = put_char(put_char(out, kind), ':');
	return put_snippet(put_snippet(out, &prv->rows[r->row]), &prv->time_text);
}

static inline char *put_event(struct prv *prv, char *out, const struct record *r)
{
	struct type_text *type = &prv->types[(r->what ^ r->what >> 20) % TYPE_CACHE];

	if (unlikely(type->type != r->what)) {
		type->type = r->what;
		type->size = snprintf(type->text, sizeof(type->text), ":%u", r->what);
	}
	if (r->row == prv->event_row && r->time == prv->time)
		out--;
	else
		out = put_start(prv, out, '2', r);
	memcpy(out, type->text, sizeof(type->text));
	return put_char(put_field(out + type->size, r->value), '\n');
}

static inline char *put_state(struct prv *prv, char *out, const struct record *r)
{
	out = put_field(put_start(prv, out, '1', r), r->value);
	return put_char(put_field(out, r->what), '\n');
}

static char *put_arrow(struct prv *prv, char *out, const struct record *r)
{
	out = put_char(put_start(prv, out, '3', r), ':');
	out = put_char(put_snippet(out, &prv->time_text), ':');
	out = put_decimal(put_snippet(out, &prv->rows[r->to_row]), r->value);
	out = put_field(put_field(out, r->value), 1);
	return put_char(put_field(out, r->what), '\n');
}

/* The same length, whatever the end, the state and the receiver turn out to be. */
static size_t format_padded(const struct prv *prv, char *line, const struct record *r)
{
	const char *from = prv->rows[r->row].text;
	struct row to =
		r->to_row ? prv->model->timeline.layout.rows.at[r->to_row - 1] : (struct row){ 0 };

	if (r->kind == RECORD_STATE)
		return snprintf(line, LINE_MAX_SIZE, "1:%s%llu:%020llu:%02u\n", from, r->time,
				r->value, r->what);

	size_t size = snprintf(line, LINE_MAX_SIZE,
			       "3:%s%llu:%llu:%05u:%u:%05u:%05u:%020llu:%020llu:1:%u\n", from,
			       r->time, r->time, to.cpu, to.application, to.task, to.thread,
			       r->value, r->value, r->what);

	if (r->kind == RECORD_VOID)
		memset(line, '#', size - 1);
	return size;
}

static int write_open(struct prv *prv, const struct record *r, ticket its)
{
	struct pending *pending = NEW(struct pending);
	char line[LINE_MAX_SIZE];

	pending->record = *r;
	map_put_ptr(&prv->pending, its, pending);
	return sink_add_patchable(&prv->sink, line, format_padded(prv, line, r), &pending->place);
}

static int write_close(struct prv *prv, struct record rest)
{
	struct pending *pending = map_ptr(&prv->pending, rest.time);
	u64 place = pending->place;
	char line[LINE_MAX_SIZE];

	map_remove(&prv->pending, rest.time);
	rest.time = pending->record.time;
	rest.row = pending->record.row;
	free(pending);
	return sink_patch(&prv->sink, place, line, format_padded(prv, line, &rest));
}

static int write_records(struct output *self, const struct record *records, size_t count,
			 ticket first)
{
	struct prv *prv = container_of(self, struct prv, output);
	char *out = prv->sink.at;

	for (const struct record *r = records; r < records + count; r++) {
		if (likely(r->kind == RECORD_EVENT)) {
			out = put_event(prv, out, r);
			prv->event_row = r->row;
			continue;
		}
		if (r->kind == RECORD_NOTE)
			continue;
		prv->event_row = 0;
		if (unlikely(r->phase != RECORD_WHOLE)) {
			prv->sink.at = out;
			if (r->phase == RECORD_OPEN ? write_open(prv, r, first + (r - records))
						    : write_close(prv, *r))
				return -1;
			out = prv->sink.at;
		} else if (r->kind == RECORD_STATE) {
			out = put_state(prv, out, r);
		} else if (r->kind == RECORD_ARROW) {
			out = put_arrow(prv, out, r);
		}
	}
	prv->sink.at = out;
	prv->event_row = 0;
	return sink_flush(&prv->sink);
}

static buffer format_header(const struct prv *prv, u64 duration)
{
	const struct layout *layout = &prv->model->timeline.layout;
	const struct layout_task *task = layout->tasks.at;
	buffer text = { 0 };
	struct tm tm;
	char date[32];

	strftime(date, sizeof(date), "%d/%m/%Y at %H:%M", localtime_r(&prv->model->date, &tm));
	buffer_printf(&text, "#Paraver (%s):%020llu_ns:%zu", date, duration, layout->nodes.n);
	vec_each(node, &layout->nodes)
		buffer_printf(&text, "%c%u", node == layout->nodes.at ? '(' : ',', node->members);
	buffer_printf(&text, "):%zu", layout->applications.n);
	vec_each(application, &layout->applications) {
		buffer_printf(&text, ":%u", application->members);
		for (u32 i = 0; i < application->members; i++, task++)
			buffer_printf(&text, "%c%u:%u", i ? ',' : '(', task->rows, task->node);
		buffer_printf(&text, ")");
	}
	buffer_printf(&text, "\n");
	return text;
}

static int begin(struct output *self, u64 origin)
{
	struct prv *prv = container_of(self, struct prv, output);
	buffer header = format_header(prv, 0);
	int err =
		sink_add_patchable(&prv->sink, buffer_text(&header), header.n, &prv->header_place);

	vec_free(&header);
	prv->sink.at = put_char(put_decimal(stpcpy(prv->sink.at, "# origin_ns "), origin), '\n');
	return err;
}

static int finish(struct output *self)
{
	struct prv *prv = container_of(self, struct prv, output);
	const struct timeline *timeline = &prv->model->timeline;
	buffer header = format_header(prv, timeline->now);
	int err = sink_patch(&prv->sink, prv->header_place, buffer_text(&header), header.n);

	vec_free(&header);
	if (err || sink_finish(&prv->sink) || pcf_write(prv->stem, prv->model) ||
	    row_write(prv->stem, &timeline->layout))
		return -1;
	self->size = prv->sink.size;
	return cfg_write(prv->stem, timeline);
}

static void release(struct output *self, bool published)
{
	struct prv *prv = container_of(self, struct prv, output);

	if (published)
		cfg_remove_stale(prv->stem, &prv->model->timeline);
	sink_free(&prv->sink);
	map_free_all(&prv->pending);
	free(prv->rows);
	free(prv->stem);
	free(prv);
}

const char *prv_advice(const struct output *output)
{
	const struct prv *prv = container_of(output, struct prv, output);
	bool large = (double)output->size * (prv->sink.zip ? GZIP_GUESS : 1) > PARAVER_SIZE;

	return name_format(
		"Open it with: wxparaver %s %s.cfg/overview.cfg%s", output->path, prv->stem,
		large ? "\n  Paraver will want a trace this large cut. --time, --region, --cpu, --pid and --views\n  write less."
		      : "");
}

struct output *prv_open(const char *path, const struct output_context *context)
{
	const struct model *model = context->model;
	const struct layout *layout = &model->timeline.layout;
	struct prv *prv = NEW(struct prv);

	prv->output = (struct output){ begin, write_records, finish, release, .path = path };
	prv->model = model;
	prv->stem = xstrndup(path, strlen(path) - strlen(output_format_of(path)->suffix));
	prv->time_text = (struct snippet){ "0", 1 };
	prv->rows = xcalloc(layout->rows.n + 1, sizeof(*prv->rows));
	vec_each(row, &layout->rows) {
		struct snippet *s = &prv->rows[row - layout->rows.at + 1];

		s->size = snprintf(s->text, sizeof(s->text), "%u:%u:%u:%u:", row->cpu,
				   row->application, row->task, row->thread);
	}
	if (sink_open(&prv->sink, path, ends_with(path, ".gz")) == 0)
		return &prv->output;
	release(&prv->output, false);
	return NULL;
}
