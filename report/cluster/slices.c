#include "report/cluster/slices.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "lib/sys.h"
#include "report/cluster/weave.h"
#include "report/output/paraver/records.h"
#include "report/output/sink.h"

#define SLICE_RECORDS 16384 /* at least */
#define SLICE_RECORDS_PER_NODE 64
#define SLICES_AT_ONCE 64 /* in one process, at most */
#define MOST_WRITERS 128 /* processes, since one node may have most of the records of a round */

/* A Paraver file that all write to. */
struct shared_file {
	const char *hidden; /* its name for the others */
	bool is_gzip;
	int fd;
	struct sink *sink; /* on the root */
};

struct slice {
	run_list runs;
	record_list records;
	buffer text, zipped;
	VEC(u64) places; /* by file */
};

/* This process's slices of one round. They are delivered while those of the next are merged. */
struct round {
	struct pool_job writing, feeding;
	struct merging *merging;
	struct slice *slices;
};

/* What has gone wrong in some process. */
struct fault {
	int error; /* an errno, or 0 */
	int file; /* or -1 for the store */
};

struct merging {
	struct crew *crew;
	time_list ends; /* of the slices: the first time that each lacks */
	VEC(struct shared_file) files;
	bool feeds_root;
	VEC(u8) types; /* that the root reads, if not all */

	size_t each, all; /* slices in a round: of one process, and of the team */
	size_t first; /* the number of the round's first slice */
	VEC(struct cutter) cutters;
	struct round rounds[2], *round;
	buffer *out, *in; /* by rank */
	struct prv_row *rows;
	struct fault fault;

	output_list readers; /* on the root */
	ticket fed;
	bool reader_failed;
};

u8 *types_read_by(const output_list *outputs)
{
	u8 *types = xcalloc(TYPE_SLOTS, 1);

	vec_each(output, outputs) {
		if (!(*output)->types) {
			free(types);
			return NULL;
		}
		for (size_t slot = 0; slot < TYPE_SLOTS; slot++)
			types[slot] |= (*output)->types[slot];
	}
	return types;
}

static unsigned rank_of_slice(const struct merging *m, size_t index)
{
	return m->crew->first_worker + index / m->each;
}

static void cut_stream(void *arg, size_t index)
{
	struct merging *m = arg;

	cutter_cut(&m->cutters.at[index], m->ends.at + m->first, MIN(m->all, m->ends.n - m->first));
}

/* Stands before a run's records, between processes. */
struct run_header {
	u32 slice, node;
	u64 count;
};

static void deal_run(struct merging *m, size_t index, struct run run)
{
	unsigned rank = rank_of_slice(m, index);
	const struct run_header header = { index % m->each, run.node, run.end - run.at };

	if (rank == m->crew->team->rank) {
		vec_push(&m->round->slices[header.slice].runs, run);
		return;
	}
	buffer_add(&m->out[rank], &header, sizeof(header));
	buffer_add(&m->out[rank], run.at, header.count * sizeof(*run.at));
}

static void deal_runs(struct merging *m)
{
	const struct team *team = m->crew->team;

	vec_each(cutter, &m->cutters)
		for (size_t i = 0; i < cutter->runs.n; i++)
			if (cutter->runs.at[i].at != cutter->runs.at[i].end)
				deal_run(m, i, cutter->runs.at[i]);
	if (team->size == 1)
		return;
	team->exchange(m->out, m->in);
	for (unsigned rank = 0; rank < team->size; rank++) {
		m->out[rank].n = 0;
		for (struct bytes rest = bytes_at(m->in[rank].at, m->in[rank].n); rest.size;) {
			struct run_header header;

			take_struct(&header, &rest);

			const struct record *at =
				(const void *)take_array(&rest, header.count, sizeof(*at)).at;

			vec_push(&m->round->slices[header.slice].runs,
				 (struct run){ at, at + header.count, header.node });
		}
	}
}

static const buffer *text_for(const struct slice *slice, const struct shared_file *file)
{
	return file->is_gzip ? &slice->zipped : &slice->text;
}

static void print_slice(const struct merging *m, struct slice *slice)
{
	slice->text.n = slice->zipped.n = 0;
	if (m->files.n)
		prv_print(m->rows, slice->records.at, slice->records.n, &slice->text);
	vec_each(file, &m->files) {
		if (!file->is_gzip || slice->zipped.n)
			continue;

		struct deflater *zip = deflater_new();

		deflater_add(zip, (const char *)slice->text.at, slice->text.n, &slice->zipped);
		deflater_drain(zip, &slice->zipped);
		deflater_free(zip);
	}
}

static void make_slice(void *arg, size_t index)
{
	const struct merging *m = arg;
	struct slice *slice = &m->round->slices[index];
	size_t kept = 0;

	weave(&slice->runs, &slice->records);
	slice->runs.n = 0;
	print_slice(m, slice);
	if (!m->types.n || m->crew->types)
		return;
	vec_each(r, &slice->records) {
		slice->records.at[kept] = *r;
		kept += record_is_read(r, m->types.at);
	}
	slice->records.n = kept;
}

static void write_round(struct pool_job *job)
{
	const struct round *round = container_of(job, struct round, writing);
	struct merging *m = round->merging;
	__typeof__(pwrite_all) *write_at = m->crew->team->size > 1 ? pwrite_shared : pwrite_all;

	for (size_t f = 0; f < m->files.n; f++) {
		for (size_t i = 0; i < m->each && !m->fault.error; i++) {
			const buffer *text = text_for(&round->slices[i], &m->files.at[f]);

			if (write_at(m->files.at[f].fd, text->at, text->n,
				     round->slices[i].places.at[f]))
				m->fault = (struct fault){ errno, (int)f };
		}
	}
}

static void feed_readers(struct merging *m, const struct record *records, size_t count)
{
	for (size_t done = 0, size; done < count; done += size, m->fed += size) {
		size = MIN(count - done, BATCH);
		vec_each(reader, &m->readers)
			if (!m->reader_failed)
				m->reader_failed =
					(*reader)->write(*reader, records + done, size, m->fed + 1);
	}
}

static void feed_round(struct pool_job *job)
{
	const struct round *round = container_of(job, struct round, feeding);

	for (size_t i = 0; i < round->merging->each; i++)
		feed_readers(round->merging, round->slices[i].records.at,
			     round->slices[i].records.n);
}

static void await_delivery(struct merging *m)
{
	for (size_t i = 0; i < COUNT(m->rounds); i++) {
		pool_await(&m->rounds[i].feeding);
		pool_await(&m->rounds[i].writing);
	}
}

static void report_fault(const struct merging *m, struct fault fault, unsigned rank)
{
	errno = fault.error;
	if (fault.file < 0 && rank)
		diag_error("process %u cannot read its temporary file: %s\n"
			   "  Set TMPDIR to another folder.",
			   rank, strerror(fault.error));
	else if (fault.file < 0)
		store_failed(fault.error);
	else if (fault.error == ENOENT)
		diag_error(
			"cannot write %s: process %u does not find it\n"
			"  Name a folder that all processes share. No earlier output was touched.",
			m->files.at[fault.file].sink->path, rank);
	else
		atomic_file_failed(m->files.at[fault.file].sink->path);
}

/* The root's answer has, for each rank and each of its slices, the place in each file. */
static void deal_places(struct merging *m, const buffer *own, buffer *answer)
{
	const struct team *team = m->crew->team;
	u64 *sizes = xcalloc(m->files.n + 1, sizeof(*sizes));
	bool has_failed = m->reader_failed;
	buffer told = { 0 };

	for (unsigned rank = 0; rank < team->size; rank++) {
		if (rank)
			team->receive(rank, &told);

		struct wire w = wire_from(rank ? &told : own);
		struct fault fault;

		carry(&w, fault);
		if (fault.error && !has_failed)
			report_fault(m, fault, rank);
		has_failed |= fault.error;
		for (size_t i = 0; i < m->each * m->files.n; i++) {
			size_t f = i % m->files.n;

			buffer_add(answer, &(u64){ m->files.at[f].sink->size + sizes[f] },
				   sizeof(u64));
			sizes[f] += carry_number(&w, 0);
		}
	}
	for (size_t f = 0; f < m->files.n; f++)
		sink_lend(m->files.at[f].sink, sizes[f]);
	vec_push(answer, has_failed);
	vec_free(&told);
	free(sizes);
}

/* Gives the round's slices their places in the files. Returns -1 everywhere if any process has
 * failed. */
static int agree(struct merging *m)
{
	const struct team *team = m->crew->team;
	buffer own = { 0 }, answer = { 0 };
	struct wire w = wire_to(&own);

	if (m->crew->store.error)
		m->fault = (struct fault){ m->crew->store.error, -1 };
	carry(&w, m->fault);
	for (size_t i = 0; i < m->each; i++)
		vec_each(file, &m->files)
			carry_number(&w, text_for(&m->round->slices[i], file)->n);
	if (team->rank)
		team->send(0, own.at, own.n);
	else
		deal_places(m, &own, &answer);
	if (team->size > 1)
		team->broadcast(&answer);
	w = wire_from(&answer);
	take(&w.in, team->rank * m->each * m->files.n * sizeof(u64));
	for (size_t i = 0; i < m->each; i++) {
		m->round->slices[i].places.n = 0;
		for (size_t f = 0; f < m->files.n; f++)
			vec_push(&m->round->slices[i].places, take64(&w.in));
	}

	int err = answer.n && *vec_last(&answer) ? -1 : 0;

	vec_free(&own);
	vec_free(&answer);
	return err;
}

/* The root's own slices come first, and then those of each rank in turn. */
static void feed_root(struct merging *m)
{
	const struct team *team = m->crew->team;
	buffer records = { 0 };

	for (size_t i = 0; team->rank && i < m->each; i++)
		team->send(0, m->round->slices[i].records.at,
			   m->round->slices[i].records.n * sizeof(struct record));
	if (team->rank)
		return;
	pool_submit(&m->round->feeding);
	for (size_t i = m->each; i < team->size * m->each; i++) {
		pool_await(&m->round->feeding);
		team->receive(i / m->each, &records);
		feed_readers(m, (const void *)records.at, records.n / sizeof(struct record));
	}
	vec_free(&records);
}

static int run_rounds(struct merging *m)
{
	for (m->first = 0; m->first < m->ends.n; m->first += m->all) {
		m->round = &m->rounds[m->round == m->rounds];
		pool_each(m->cutters.n, cut_stream, m);
		deal_runs(m);
		pool_each(m->each, make_slice, m);
		await_delivery(m);
		if (agree(m))
			return -1;
		pool_submit(&m->round->writing);
		if (m->feeds_root)
			feed_root(m);
		diag_progress("merging", m->first, m->ends.n);
	}
	await_delivery(m);
	return 0;
}

/* A network file system reports a full disk only now. */
static void close_files(struct merging *m)
{
	for (size_t f = 0; m->crew->team->rank && f < m->files.n; f++)
		if (m->files.at[f].fd >= 0 && close(m->files.at[f].fd) && !m->fault.error)
			m->fault = (struct fault){ errno, (int)f };
}

static void free_merging(struct merging *m)
{
	for (struct round *round = m->rounds; round < m->rounds + COUNT(m->rounds); round++) {
		for (struct slice *slice = round->slices; slice < round->slices + m->each;
		     slice++) {
			vec_free(&slice->runs);
			vec_free(&slice->records);
			vec_free(&slice->text);
			vec_free(&slice->zipped);
			vec_free(&slice->places);
		}
		free(round->slices);
	}
	for (unsigned rank = 0; rank < m->crew->team->size; rank++) {
		vec_free(&m->out[rank]);
		vec_free(&m->in[rank]);
	}
	vec_each(cutter, &m->cutters)
		cutter_free(cutter);
	vec_free(&m->cutters);
	vec_free(&m->ends);
	vec_free(&m->files);
	vec_free(&m->types);
	vec_free(&m->readers);
	free(m->out);
	free(m->in);
	free(m->rows);
}

static int merge(struct merging *m)
{
	const struct team *team = m->crew->team;

	m->each = MIN(2 * m->crew->jobs, SLICES_AT_ONCE);
	m->all = m->each * MIN(team->size - m->crew->first_worker, MOST_WRITERS);
	m->out = xcalloc(team->size, sizeof(*m->out));
	m->in = xcalloc(team->size, sizeof(*m->in));
	m->rows = m->files.n ? prv_rows_new(&m->crew->whole->layout) : NULL;
	for (size_t i = 0; i < COUNT(m->rounds); i++)
		m->rounds[i] = (struct round){ { write_round },
					       { feed_round },
					       m,
					       xcalloc_apart(m->each, sizeof(struct slice)) };
	vec_each(part, &m->crew->parts)
		vec_push(&m->cutters, (struct cutter){ { &(*part)->stream.records },
						       &(*part)->member.numbers,
						       (*part)->number });

	int err = run_rounds(m);

	close_files(m);
	/* A round of empty slices says whether the last one was written. */
	for (size_t i = 0; i < m->each; i++)
		m->round->slices[i].text.n = m->round->slices[i].zipped.n = 0;
	err = err ?: agree(m);
	free_merging(m);
	return err;
}

static void carry_merging(struct wire *w, struct merging *m)
{
	carry_vec(w, &m->ends);
	carry(w, m->feeds_root);
	carry_vec(w, &m->types);
	carry_length(w, &m->files);
	vec_each(file, &m->files) {
		carry_name(w, &file->hidden);
		carry(w, file->is_gzip);
	}
}

void slices_serve(struct crew *crew, struct wire *command)
{
	struct merging m = { crew };

	carry_merging(command, &m);
	vec_each(file, &m.files) {
		file->fd = open(file->hidden, O_WRONLY | O_CLOEXEC);
		if (file->fd < 0)
			m.fault = (struct fault){ errno, (int)(file - m.files.at) };
	}
	merge(&m);
}

static time_list choose_ends(time_list *samples, size_t nodes)
{
	size_t step = MAX(SLICE_RECORDS, SLICE_RECORDS_PER_NODE * nodes) / SAMPLE_STRIDE;
	time_list ends = { 0 };

	vec_sort(samples, by_u64);
	for (size_t i = step; i < samples->n; i += step)
		if (!ends.n || samples->at[i] >= *vec_last(&ends))
			vec_push(&ends, samples->at[i] + 1);
	vec_push(&ends, U64_MAX);
	return ends;
}

static int add_output(struct merging *m, struct output *output)
{
	const struct team *team = m->crew->team;
	struct sink *sink = output->lines;

	if (sink)
		sink->is_shared = team->size > 1;
	if (output->begin && output->begin(output, m->crew->whole->stream.own_origin))
		return -1;
	if (!sink) {
		vec_push(&m->readers, output);
		return 0;
	}

	struct shared_file file = { .is_gzip = sink->zip, .fd = sink->fd, .sink = sink };

	if (team->size > 1 && !(file.hidden = atomic_file_share(sink->fd)))
		return -1;
	vec_push(&m->files, file);
	return sink_drain(sink);
}

int slices_merge(struct crew *crew, const struct kept_stream *own, const output_list *outputs)
{
	struct merging m = { crew };
	buffer command = { 0 };

	vec_each(output, outputs) {
		if (add_output(&m, *output)) {
			vec_free(&m.readers);
			vec_free(&m.files);
			return -1;
		}
	}
	vec_each(sample, &own->samples)
		vec_push(&crew->samples, *sample);
	m.ends = choose_ends(&crew->samples, crew->members.n);
	m.feeds_root = m.readers.n;
	m.types.at = types_read_by(&m.readers);
	m.types.n = m.types.at ? TYPE_SLOTS : 0;
	vec_push(&m.cutters, (struct cutter){ { &own->records }, .node = ROOT_RUN });

	struct wire w = command_begin(&command, COMMAND_MERGE);

	carry_merging(&w, &m);
	command_send(crew->team, &command);
	return merge(&m);
}
