#include "report/output/paraver/records.h"

#include <stdio.h>
#include <time.h>

#include "lib/bytes.h"
#include "lib/decimal.h"
#include "lib/diag.h"
#include "lib/intern.h"
#include "report/output/sink.h"

#define LINE_MAX_SIZE 160
#define PARAVER_SIZE 500e6 /* above this size, Paraver's window offers to cut a trace */
#define GZIP_GUESS 6.3 /* Paraver assumes that a compressed trace expands by this much */
#define TYPE_CACHE 64 /* a power of two */

_Static_assert(BATCH <= SINK_RESERVE / LINE_MAX_SIZE, "a batch fits between two flushes");

/* "cpu:appl:task:thread:", which is copied whole whatever its length. */
struct prv_row {
	char text[31];
	u8 size;
};

struct type_text {
	u32 type, size;
	char text[16];
	/* The last long value, which as a rule comes again on another row. */
	u64 value, high, low;
	u32 high_size;
};

/* A record that was written before its end was known. */
struct pending {
	struct record record;
	u64 size;
	u64 place;
};

/* What is remembered from line to line, within one batch. It lives in registers. */
struct pen {
	char *out;
	u64 time;
	u32 event_row; /* of the last line, if more events of its time can join it; else 0 */

	/* The time as text: @high has the digits of @base, and @low the last eight digits. */
	u64 base, high, low;
	u32 high_size;
};

struct prv {
	struct output output;
	const struct timeline *timeline;
	struct prv_header header;
	struct sink sink;
	const struct prv_row *rows; /* by row number */
	struct map pending; /* by ticket */
	u64 header_place;
	/* What annotations have said of the next arrow. */
	struct envelope {
		u64 size, tag, posted;
		bool has_size, has_tag;
	} envelope;

	struct type_text types[TYPE_CACHE];
};

static inline char *put_row(char *out, const struct prv_row *s)
{
	memcpy(out, s, sizeof(*s));
	return out + s->size;
}

static inline char *put_char(char *out, char c)
{
	*out = c;
	return out + 1;
}

static ALWAYS_INLINE char *put_field(char *out, u64 value)
{
	return put_decimal(put_char(out, ':'), value);
}

static NOINLINE char *put_far_time(char *out, u64 time)
{
	return put_decimal(out, time);
}

static ALWAYS_INLINE void set_time(struct pen *pen, u64 time)
{
	if (unlikely(time - pen->base >= E8) && time < E8 * E8) {
		char text[2 * sizeof(u64)];

		pen->base = time - time % E8;
		pen->high_size = put_up_to_eight(text, time / E8) - text;
		pen->high = load64(text);
	}
	pen->time = time;
	pen->low = eight_digits((time - pen->base) % E8) | ASCII_ZEROS;
}

static ALWAYS_INLINE char *put_time(const struct pen *pen, char *out, u64 time)
{
	if (unlikely(!pen->base || time - pen->base >= E8))
		return put_far_time(out, time);

	u64 low = time == pen->time ? pen->low : eight_digits(time - pen->base) | ASCII_ZEROS;

	memcpy(out, &pen->high, sizeof(pen->high));
	return mempcpy(out + pen->high_size, &low, sizeof(low));
}

static ALWAYS_INLINE char *put_start(const struct prv *prv, struct pen *pen, char kind,
				     struct record r)
{
	if (r.time != pen->time)
		set_time(pen, r.time);
	return put_time(pen, put_row(put_char(put_char(pen->out, kind), ':'), &prv->rows[r.row]),
			pen->time);
}

static ALWAYS_INLINE char *put_value(struct type_text *type, char *out, u64 value)
{
	if (value - E8 >= E8 * E8 - E8)
		return put_decimal(out, value);
	if (value != type->value) {
		type->value = value;
		type->high_size =
			put_up_to_eight((char *)&type->high, value / E8) - (char *)&type->high;
		type->low = eight_digits(value % E8) | ASCII_ZEROS;
	}
	memcpy(out, &type->high, sizeof(type->high));
	return mempcpy(out + type->high_size, &type->low, sizeof(type->low));
}

static ALWAYS_INLINE void put_event(struct prv *prv, struct pen *pen, struct record r)
{
	u32 what = r.type;
	struct type_text *type = &prv->types[(what ^ what >> 20) % TYPE_CACHE];
	char *out = r.row == pen->event_row && r.time == pen->time ? pen->out - 1
								   : put_start(prv, pen, '2', r);

	if (unlikely(type->type != what)) {
		type->type = what;
		type->size = snprintf(type->text, sizeof(type->text), ":%u:", what);
	}
	memcpy(out, type->text, sizeof(type->text));
	pen->out = put_char(put_value(type, out + type->size, r.value), '\n');
	pen->event_row = r.row;
}

static ALWAYS_INLINE void put_state(const struct prv *prv, struct pen *pen, struct record r)
{
	char *out = put_char(put_start(prv, pen, '1', r), ':');

	pen->out = put_char(put_field(put_time(pen, out, r.value), r.what), '\n');
}

static u64 take_size(struct prv *prv)
{
	u64 size = prv->envelope.has_size ? prv->envelope.size : 1;

	prv->envelope.has_size = prv->envelope.has_tag = false;
	return size;
}

static NOINLINE void take_envelope(struct envelope *envelope, const struct record *r)
{
	if (r->what == ANNOTATION_ARROW_SIZE) {
		envelope->size = r->value;
		envelope->has_size = true;
	} else if (r->what == ANNOTATION_ARROW_TAG) {
		envelope->tag = r->value;
		envelope->has_tag = true;
	} else {
		envelope->posted = r->value;
	}
}

static ALWAYS_INLINE void put_arrow(struct prv *prv, struct pen *pen, struct record r)
{
	bool has_tag = prv->envelope.has_tag;
	char *out = put_char(put_start(prv, pen, '3', r), ':');

	out = put_row(put_char(put_time(pen, out, r.time), ':'), &prv->rows[r.to_row]);
	out = put_time(pen, out, has_tag ? prv->envelope.posted : r.value);
	out = put_field(put_time(pen, put_char(out, ':'), r.value), take_size(prv));
	pen->out = put_char(put_field(out, has_tag ? prv->envelope.tag : r.what), '\n');
}

/* The line has the same length, whatever its end, state and receiver turn out to be. */
static size_t format_padded(const struct prv *prv, char *line, const struct record *r, u64 bytes)
{
	const char *from = prv->rows[r->row].text;
	struct row to =
		r->to_row ? prv->timeline->layout.rows.at[r->to_row - 1] : (struct row){ 0 };

	if (r->kind == RECORD_STATE)
		return snprintf(line, LINE_MAX_SIZE, "1:%s%llu:%020llu:%02u\n", from, r->time,
				r->value, r->what);

	size_t size = snprintf(line, LINE_MAX_SIZE,
			       "3:%s%llu:%llu:%05u:%u:%05u:%05u:%020llu:%020llu:%llu:%u\n", from,
			       r->time, r->time, to.cpu, to.application, to.task, to.thread,
			       r->value, r->value, bytes, r->what);

	if (r->kind == RECORD_VOID)
		memset(line, '#', size - 1);
	return size;
}

static int write_open(struct prv *prv, const struct record *r, ticket its)
{
	struct pending *pending = NEW(struct pending);
	char line[LINE_MAX_SIZE];

	pending->record = *r;
	pending->size = r->kind == RECORD_STATE ? 0 : take_size(prv);
	map_put_ptr(&prv->pending, its, pending);
	return sink_add_patchable(&prv->sink, line, format_padded(prv, line, r, pending->size),
				  &pending->place);
}

static int write_close(struct prv *prv, struct record rest)
{
	struct pending *pending = map_ptr(&prv->pending, rest.time);
	u64 place = pending->place, size = pending->size;
	char line[LINE_MAX_SIZE];

	map_remove(&prv->pending, rest.time);
	rest.time = pending->record.time;
	rest.row = pending->record.row;
	free(pending);
	return sink_patch(&prv->sink, place, line, format_padded(prv, line, &rest, size));
}

/* Only a record that is not whole can make it fail. */
static int put_records(struct prv *prv, const struct record *records, size_t count, ticket first)
{
	struct pen pen = { prv->sink.at };

	for (const struct record *r = records; r < records + count; r++) {
		if (likely(r->kind == RECORD_EVENT)) {
			put_event(prv, &pen, *r);
			continue;
		}
		if (r->kind == RECORD_ANNOTATION) {
			if (unlikely(r->what >= ANNOTATION_ARROW_SIZE &&
				     r->what <= ANNOTATION_ARROW_POSTED))
				take_envelope(&prv->envelope, r);
			continue;
		}
		pen.event_row = 0;
		if (unlikely(r->phase != RECORD_WHOLE)) {
			prv->sink.at = pen.out;
			if (r->phase == RECORD_OPEN ? write_open(prv, r, first + (r - records))
						    : write_close(prv, *r))
				return -1;
			pen.out = prv->sink.at;
		} else if (r->kind == RECORD_STATE) {
			put_state(prv, &pen, *r);
		} else if (r->kind == RECORD_ARROW) {
			put_arrow(prv, &pen, *r);
		} else {
			take_size(prv);
		}
	}
	prv->sink.at = pen.out;
	return 0;
}

static int write_records(struct output *self, const struct record *records, size_t count,
			 ticket first)
{
	struct prv *prv = container_of(self, struct prv, output);

	return put_records(prv, records, count, first) ?: sink_flush(&prv->sink);
}

void prv_print(const struct prv_row *rows, const struct record *records, size_t count, buffer *out)
{
	struct prv prv = { .rows = rows };

	for (size_t done = 0; done < count; done += BATCH) {
		vec_reserve(out, SINK_RESERVE);
		prv.sink.at = (char *)out->at + out->n;
		put_records(&prv, records + done, MIN(count - done, BATCH), 0);
		out->n = (u8 *)prv.sink.at - out->at;
	}
}

struct prv_row *prv_rows_new(const struct layout *layout)
{
	struct prv_row *rows = xcalloc_apart(layout->rows.n + 1, sizeof(*rows));

	vec_each(row, &layout->rows) {
		struct prv_row *s = &rows[row - layout->rows.at + 1];

		s->size = snprintf(s->text, sizeof(s->text), "%u:%u:%u:%u:", row->cpu,
				   row->application, row->task, row->thread);
	}
	return rows;
}

static buffer format_header(const struct prv *prv, u64 duration)
{
	const struct layout *layout = &prv->timeline->layout;
	const struct layout_task *task = layout->tasks.at;
	buffer text = { 0 };
	struct tm tm;
	char date[32];

	strftime(date, sizeof(date), "%d/%m/%Y at %H:%M", localtime_r(&prv->header.date, &tm));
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
	buffer_printf(&text, "%s\n", prv->header.communicators ?: "");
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
	buffer header = format_header(prv, prv->timeline->now);
	int err = sink_patch(&prv->sink, prv->header_place, buffer_text(&header), header.n);

	vec_free(&header);
	err = err ?: sink_finish(&prv->sink);
	self->size = prv->sink.size;
	return err;
}

static void release(struct output *self, bool published)
{
	struct prv *prv = container_of(self, struct prv, output);

	if (published && (double)self->size * (prv->sink.zip ? GZIP_GUESS : 1) > PARAVER_SIZE)
		diag_warn("%s is so large that Paraver will offer to cut it\n"
			  "  --time, --region, --cpu, --pid and --views write less.",
			  self->path);
	sink_free(&prv->sink);
	map_free_all(&prv->pending);
	free((void *)prv->rows);
	free(prv);
}

struct output *prv_records_open(const char *path, const struct timeline *timeline,
				struct prv_header header)
{
	struct prv *prv = xcalloc_apart(1, sizeof(*prv));

	prv->output = (struct output){ begin, write_records, finish, release, .path = path };
	prv->timeline = timeline;
	prv->header = header;
	prv->output.lines = &prv->sink;
	prv->rows = prv_rows_new(&timeline->layout);
	if (sink_open(&prv->sink, path, ends_with(path, ".gz")) == 0)
		return &prv->output;
	release(&prv->output, false);
	return NULL;
}

const char *prv_stem(const char *path)
{
	return intern_n(path, strlen(path) - strlen(ends_with(path, ".gz") ? ".prv.gz" : ".prv"));
}
