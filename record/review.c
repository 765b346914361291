#include "record/review.h"

#include "lib/diag.h"
#include "lib/intern.h"
#include "lib/formats/perfdata.h"
#include "lib/symbols/symtab.h"

#define GENERATIONS_LIMIT 1024 /* since reused pids can form a circle */

static void note_mapping(struct review *review, struct bytes body, size_t name_offset)
{
	struct bytes name = body;

	take(&name, name_offset - RECORD_HEADER);
	if (bytes_begin_with(name, "/") && !bytes_begin_with(name, "//"))
		vec_push(&review->files,
			 (struct mapped_file){ (s32)take32(&body), intern_n(name.at, name.size) });
}

static int visit(void *context, struct segment *segment, const u8 *record,
		 const struct bytes *extra)
{
	struct review *review = context;
	struct bytes body = record_body(record);
	struct perf_record_fork fork;
	struct perf_record_aux aux;

	(void)segment;
	tally_record(&review->tally, record, extra->size);
	switch (record_type(record)) {
	case PERF_RECORD_LOST:
		take64(&body);
		review->lost_records += take64(&body);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		review->lost_by_totals += take64(&body);
		break;
	case PERF_RECORD_AUX:
		record_copy(&aux, record);
		review->full_aux_buffers += !!(aux.flags & PERF_AUX_FLAG_TRUNCATED);
		break;
	case PERF_RECORD_FORK:
		record_copy(&fork, record);
		if (fork.pid != fork.ppid)
			map_put(&review->parents, fork.pid, fork.ppid ?: fork.pid);
		break;
	case PERF_RECORD_MMAP:
		note_mapping(review, body, offsetof(struct perf_record_mmap, filename));
		break;
	case PERF_RECORD_MMAP2:
		note_mapping(review, body, offsetof(struct perf_record_mmap2, filename));
		break;
	}
	return 0;
}

void review_file(struct review *review, const char *path)
{
	struct perfdata file;

	if (perfdata_open(&file, path) == 0) {
		vec_each(segment, &file.segments)
			review->bytes += (*segment)->mapping.bytes.size;
		tally_learn_events(&review->tally, &file);
		perfdata_walk(&file, visit, review);
		diag_progress_end();
	}
	perfdata_close(&file);
}

static bool descends(const struct review *review, s32 pid, const s32 *roots, size_t count)
{
	for (int generation = 0; pid > 0 && generation < GENERATIONS_LIMIT; generation++) {
		for (size_t i = 0; i < count; i++)
			if (pid == roots[i])
				return true;
		pid = (s32)map_get(&review->parents, pid);
	}
	return false;
}

static void store_symbols(struct output *output, const char *path)
{
	struct symtab *table = symtab_read("", path);
	buffer packed = { 0 };

	if (!table)
		return;
	symtab_pack(table, &packed);
	output_add_named(output, SIDE_SYMBOLS, path, packed.at, packed.n);
	vec_free(&packed);
	symtab_free(table);
}

void review_store_symbols(const struct review *review, const s32 *pids, size_t count,
			  struct output *output)
{
	struct map stored = { 0 };

	vec_each(file, &review->files) {
		if (map_get(&stored, (uintptr_t)file->path) ||
		    !descends(review, file->pid, pids, count))
			continue;
		map_put(&stored, (uintptr_t)file->path, true);
		store_symbols(output, file->path);
	}
	map_free(&stored);
}

void review_warn_of_loss(const struct review *review)
{
	u64 lost = MAX(review->lost_records, review->lost_by_totals);

	if (lost)
		diag_warn("%llu record%s lost, which pt-report draws as gaps\n"
			  "  Give larger buffers with -m, or leave a group out with --without.",
			  lost, lost == 1 ? " was" : "s were");
	if (review->full_aux_buffers)
		diag_warn("PT's buffer was full %llu time%s, which pt-report draws as gaps\n"
			  "  Give a larger one with -m ,SIZE.",
			  review->full_aux_buffers, plural(review->full_aux_buffers));
}

void review_free(struct review *review)
{
	map_free(&review->parents);
	tally_free(&review->tally);
	vec_free(&review->files);
}
