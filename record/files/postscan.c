#include "record/files/postscan.h"

#include "lib/diag.h"
#include "lib/formats/perfdata.h"
#include "lib/intern.h"
#include "lib/symbols/symtab.h"

#define GENERATIONS_LIMIT 1024 /* reused pids can make the parents form a cycle */

static void note_mapping(struct postscan *scan, struct bytes body, size_t name_offset)
{
	struct bytes name = body;

	take(&name, name_offset - RECORD_HEADER);
	if (bytes_begin_with(name, "/") && !bytes_begin_with(name, "//"))
		vec_push(&scan->files,
			 (struct process_file){ (s32)take32(&body), intern_n(name.at, name.size) });
}

/* The records are not in time order, so a count may be below zero for a while. */
static void count_threads(struct postscan *scan, u32 pid, s64 change)
{
	u64 count = map_get(&scan->threads, pid) + change;

	if (count)
		map_put(&scan->threads, pid, count);
	else
		map_remove(&scan->threads, pid);
}

static int visit(void *context, struct segment *segment, const u8 *record,
		 const struct bytes *extra)
{
	struct postscan *scan = context;
	struct bytes body = record_body(record);
	struct perf_record_fork fork;
	struct perf_record_aux aux;

	(void)segment;
	event_sizes_add_record(&scan->sizes, record, extra->size);
	switch (record_type(record)) {
	case PERF_RECORD_LOST:
		take64(&body);
		scan->lost_records += take64(&body);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		scan->lost_by_totals += take64(&body);
		break;
	case PERF_RECORD_AUX:
		record_copy(&aux, record);
		scan->full_aux_buffers += !!(aux.flags & PERF_AUX_FLAG_TRUNCATED);
		break;
	case PERF_RECORD_FORK:
		record_copy(&fork, record);
		if (fork.pid != fork.ppid)
			map_put(&scan->parents, fork.pid, fork.ppid ?: fork.pid);
		count_threads(scan, fork.pid, 1);
		break;
	case PERF_RECORD_EXIT:
		count_threads(scan, take32(&body), -1);
		break;
	case PERF_RECORD_MMAP:
		note_mapping(scan, body, offsetof(struct perf_record_mmap, filename));
		break;
	case PERF_RECORD_MMAP2:
		note_mapping(scan, body, offsetof(struct perf_record_mmap2, filename));
		break;
	}
	return 0;
}

void postscan_file(struct postscan *scan, const char *path)
{
	struct perfdata file;

	if (perfdata_open(&file, path) == 0) {
		vec_each(segment, &file.segments)
			scan->bytes += (*segment)->mapping.bytes.size;
		event_sizes_read_events(&scan->sizes, &file);
		perfdata_walk(&file, visit, scan);
		diag_progress_end();
	}
	perfdata_close(&file);
}

bool postscan_is_in_program(const struct postscan *scan, const struct output *output, s32 pid)
{
	for (int generation = 0; pid > 0 && generation < GENERATIONS_LIMIT; generation++) {
		vec_each(root, &output->programs)
			if (pid == *root)
				return true;
		pid = (s32)map_get(&scan->parents, pid);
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

void postscan_store_symbols(const struct postscan *scan, struct output *output)
{
	struct map stored = { 0 };

	vec_each(file, &scan->files) {
		if (map_get(&stored, (uintptr_t)file->path) ||
		    !postscan_is_in_program(scan, output, file->pid))
			continue;
		map_put(&stored, (uintptr_t)file->path, true);
		store_symbols(output, file->path);
	}
	map_free(&stored);
}

void postscan_warn_of_loss(const struct postscan *scan)
{
	u64 lost = MAX(scan->lost_records, scan->lost_by_totals);

	if (lost)
		diag_warn("%llu record%s lost, which pt-report draws as gaps\n"
			  "  Give larger buffers with -m, or leave a group out with --without.",
			  lost, lost == 1 ? " was" : "s were");
	if (scan->full_aux_buffers)
		diag_warn("PT's buffer was full %llu time%s, which pt-report draws as gaps\n"
			  "  Give a larger one with -m ,SIZE.",
			  scan->full_aux_buffers, plural(scan->full_aux_buffers));
}

void postscan_free(struct postscan *scan)
{
	map_free(&scan->parents);
	map_free(&scan->threads);
	event_sizes_free(&scan->sizes);
	vec_free(&scan->files);
}
