#include "record/files/postscan.h"

#include "lib/diag.h"
#include "lib/formats/perfrecords.h"
#include "lib/intern.h"

#define GENERATIONS_LIMIT 1024 /* reused pids can make the parents form a cycle */

static void keep_for_code(struct postscan *scan, struct segment *segment, const u8 *record)
{
	u32 back = scan->trailer.time, size = record_size(record);
	u64 time = back && back < size ? load64(record + size - back) : 0;

	vec_push(&scan->code,
		 (struct code_record){ time, scan->code.n, stretch_of(segment, record) });
	if (size >= RECORD_HEADER + sizeof(u32))
		map_put(&scan->remapped, load32(record + RECORD_HEADER), scan->code.n);
}

/* One sample is enough to name an address, until its process maps other code. */
static bool is_new_address(struct postscan *scan, u32 pid, u64 ip)
{
	u64 place[] = { ip, map_get(&scan->remapped, pid) };
	u64 key = hash_bytes((const u8 *)place, sizeof(place));
	bool is_new = !map_get(&scan->sampled, key);

	map_put(&scan->sampled, key, true);
	return is_new;
}

static void note_sample(struct postscan *scan, struct segment *segment, const u8 *record)
{
	bool has_id = scan->sample.id && scan->sample.id + sizeof(u64) <= record_size(record);
	const struct perf_event_attr *attr =
		map_ptr(&scan->named_events, has_id ? load64(record + scan->sample.id) : 0);
	struct places at = attr ? sample_places(attr->sample_type) : (struct places){ 0 };

	if (!at.ip || !at.tid || !at.time || at.size > record_size(record))
		return;
	if (attr_has_stacks(attr) ||
	    is_new_address(scan, load32(record + at.tid), load64(record + at.ip)))
		vec_push(&scan->code, (struct code_record){ load64(record + at.time), scan->code.n,
							    stretch_of(segment, record), attr });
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

static int visit(void *context, struct visit *v)
{
	struct postscan *scan = context;
	struct segment *segment = v->segment;
	const u8 *record = v->record;
	struct bytes body = record_body(record);
	struct perf_record_fork fork;
	struct perf_record_aux aux;

	event_sizes_add_record(&scan->sizes, record, v->extra.size);
	switch (record_type(record)) {
	case PERF_RECORD_SAMPLE:
		note_sample(scan, segment, record);
		break;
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
		if (fork.pid != fork.ppid) {
			map_put(&scan->parents, fork.pid, fork.ppid ?: fork.pid);
			keep_for_code(scan, segment, record);
		}
		count_threads(scan, fork.pid, 1);
		break;
	case PERF_RECORD_EXIT:
		count_threads(scan, take32(&body), -1);
		break;
	case PERF_RECORD_COMM:
		if (record_misc(record) & PERF_RECORD_MISC_COMM_EXEC)
			keep_for_code(scan, segment, record);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (record_maps_code(record))
			keep_for_code(scan, segment, record);
		break;
	}
	return 0;
}

/* The samples of a lone event have no id, and are found under 0. */
static void read_events(struct postscan *scan, const struct perfdata *file)
{
	struct header_event event;

	for (struct bytes list = file->attrs; header_event_next(file, &list, &event);) {
		struct perf_event_attr *attr = NEW(struct perf_event_attr);

		bytes_copy(attr, sizeof(*attr), event.attr);
		vec_push(&scan->attrs, attr);
		scan->sample = sample_places(attr->sample_type);
		scan->trailer = trailer_places(attr->sample_id_all ? attr->sample_type : 0);
		scan->has_stacks |= attr_has_stacks(attr);
		if (attr->type == PERF_TYPE_TRACEPOINT && !attr_has_stacks(attr))
			continue;
		map_put_ptr(&scan->named_events, 0, attr);
		while (event.ids.size >= sizeof(u64))
			map_put_ptr(&scan->named_events, take64(&event.ids), attr);
	}
}

void postscan_file(struct postscan *scan, const char *path)
{
	struct perfdata *file = NEW(struct perfdata);

	vec_push(&scan->files, file);
	if (perfdata_open(file, path))
		return;
	vec_each(segment, &file->segments)
		scan->bytes += (*segment)->mapping.bytes.size;
	event_sizes_read_events(&scan->sizes, file);
	read_events(scan, file);
	perfdata_walk(file, visit, scan);
	diag_progress_end();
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
	vec_each(file, &scan->files) {
		perfdata_close(*file);
		free(*file);
	}
	vec_each(attr, &scan->attrs)
		free(*attr);
	vec_free(&scan->files);
	vec_free(&scan->attrs);
	vec_free(&scan->code);
	map_free(&scan->named_events);
	map_free(&scan->remapped);
	map_free(&scan->sampled);
}
