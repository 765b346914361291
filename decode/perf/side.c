/* Reading what pt-record stored beside perf's data. */
#include <fcntl.h>
#include <unistd.h>

#include "decode/perf/formats.h"
#include "decode/perf/input.h"
#include "lib/diag.h"
#include "lib/intern.h"
#include "lib/sys.h"
#include "model/space.h"

/* If pt-record was killed, its data is still in the folder where it grew. */
static bool map_in_folder(struct mapping *mapping, const char *path, const char *name)
{
	const char *file = intern_format("%s" SIDE_FOLDER_SUFFIX "/%s", path, name);
	int fd = open(file, O_RDONLY | O_CLOEXEC);
	bool mapped = fd >= 0 && mapping_open(mapping, fd, file) == 0;

	if (fd >= 0)
		close(fd);
	return mapped;
}

static enum side_status find_in_folder(struct perf_input *in, const char *path)
{
	return map_in_folder(&in->side_file, path, SIDE_FILE)
		       ? side_in_file(in->side_file.bytes, &in->side)
		       : SIDE_ABSENT;
}

/* A file that was cut has no closing mark, but the opening one follows perf's last section. */
static enum side_status find_remains(struct perf_input *in)
{
	struct bytes tail = in->file.tail;

	if (!tail.size || memcmp(tail.at, SIDE_MAGIC, MIN(tail.size, strlen(SIDE_MAGIC))) != 0)
		return SIDE_ABSENT;

	enum side_status status = side_in_file(tail, &in->side);

	if (status == SIDE_FOUND)
		diag_warn(
			"%s is cut short in pt-record's side data, so the program, C-states or symbols may go unnamed\n"
			"  Copy it again if you can.",
			in->source.name);
	in->source.damaged = true;
	return status;
}

static void warn_damaged(struct perf_input *in)
{
	diag_warn(
		"%s: pt-record's side data is damaged, so the program, C-states or symbols may go "
		"unnamed",
		in->source.name);
	in->source.damaged = true;
}

int perf_side_find(struct perf_input *in, const char *path)
{
	enum side_status status = side_in_recording(in->file.file, &in->side);

	in->side_open_ended = status == SIDE_ABSENT;
	if (status == SIDE_ABSENT)
		status = find_in_folder(in, path);
	if (status == SIDE_ABSENT)
		status = find_remains(in);
	if (status == SIDE_TOO_NEW)
		return fail("%s was recorded by a newer pt-record than this pt-report reads\n"
			    "  Use the pt-report of that release, or a later one.",
			    in->source.name);
	if (status == SIDE_DAMAGED)
		warn_damaged(in);
	if (status != SIDE_FOUND)
		in->side = (struct bytes){ 0 };
	return 0;
}

const char *perf_side_fact(const struct perf_input *in, const char *key)
{
	struct bytes records = in->side, payload;

	/* Facts stand before everything that is written as the recording runs. */
	for (u32 type; side_next(&records, &type, &payload) && type != SIDE_CLOCKS;)
		if (type == SIDE_FACT && streq(take_string(&payload), key))
			return intern(take_string(&payload));
	return NULL;
}

#define take_struct(to, payload) bytes_copy(to, sizeof(*(to)), take(payload, sizeof(*(to))))

static void read_program(struct perf_input *in, struct bytes *payload)
{
	struct side_program program;

	take_struct(&program, payload);
	vec_push(&in->source.node->program.roots,
		 (struct program_root){ program.pid, MAX(program.rank, NO_ID) });
}

static void read_cpuidle(struct perf_input *in, struct bytes *payload)
{
	u32 index = take32(payload);
	const char *name = intern(take_string(payload));
	/* intel_idle says "MWAIT 0x20", and acpi_idle "ACPI FFH MWAIT 0x20". */
	const char *hint = strstr(take_string(payload), "MWAIT 0x");

	if (*name && in->source.node->idle_states.n < UINT8_MAX)
		vec_push(&in->source.node->idle_states,
			 (struct idle_state){ index,
					      hint ? (u8)strtoul(hint + strlen("MWAIT "), NULL, 16)
						   : NO_ID,
					      name });
}

static void read_format(struct perf_input *in, struct bytes *payload)
{
	const char *system = take_string(payload);

	formats_add(in->formats, system, *payload);
}

static void read_clocks(struct perf_input *in, struct bytes *payload)
{
	struct side_clocks clocks;

	bytes_copy(&clocks, sizeof(clocks), *payload);
	take(payload, offsetof(struct side_clocks, ticks));
	if (!payload->overrun)
		clock_add_reading(&in->source.node->clock,
				  (struct reading){ { [HOST_PERF] = clocks.perf,
						      [HOST_MONOTONIC] = clocks.monotonic,
						      [HOST_RAW] = clocks.raw,
						      [HOST_TICKS] = clocks.ticks,
						      [HOST_REALTIME] = clocks.realtime },
						    clocks.error });
}

static void read_symbols(struct perf_input *in, struct bytes *payload)
{
	const char *path = intern(take_string(payload));
	struct symtab *table = symtab_unpack(*payload);

	if (table)
		objects_store(in->source.node, path, table);
	payload->overrun |= !table;
}

static void read_cpu(struct perf_input *in, struct bytes *payload)
{
	struct side_cpu place;

	take_struct(&place, payload);
	payload->overrun |= (u32)place.cpu >= CPUS_LIMIT;
	if (payload->overrun)
		return;

	struct cpu *cpu = node_add_cpu(in->source.node, place.cpu);

	cpu->socket = place.socket;
	cpu->core = place.core;
	cpu->numa = place.numa;
}

static void read_edge(struct perf_input *in, struct bytes *payload)
{
	struct side_edge edge;

	take_struct(&edge, payload);
	vec_push(&in->edges, edge);
}

static void (*const readers[])(struct perf_input *in, struct bytes *payload) = {
	[SIDE_PROGRAM] = read_program, [SIDE_CPUIDLE] = read_cpuidle, [SIDE_FORMAT] = read_format,
	[SIDE_CLOCKS] = read_clocks,   [SIDE_SYMBOLS] = read_symbols, [SIDE_CPU] = read_cpu,
	[SIDE_EDGE] = read_edge,
};

static u64 microseconds_in(const struct perf_input *in, const char *key)
{
	u64 us;

	return parse_number(perf_side_fact(in, key) ?: "", UINT32_MAX, &us) ? us * 1000 : 0;
}

static void read_ntp(struct perf_input *in)
{
	const char *synchronized = perf_side_fact(in, "ntp-synchronized");
	struct ntp_status *ntp = &in->source.node->clock.ntp;

	if (synchronized && !ntp->known)
		*ntp = (struct ntp_status){ true, streq(synchronized, "1"),
					    microseconds_in(in, "ntp-maxerror-us"),
					    microseconds_in(in, "ntp-esterror-us") };
}

void perf_side_apply(struct perf_input *in)
{
	struct bytes records = in->side, payload;
	bool damaged = false;

	in->cpus_chosen |= !!perf_side_fact(in, "cpus");
	read_ntp(in);
	for (u32 type; side_next(&records, &type, &payload);) {
		if (type < COUNT(readers) && readers[type])
			readers[type](in, &payload);
		damaged |= payload.overrun;
	}
	if (damaged || (records.overrun && !in->side_open_ended))
		warn_damaged(in);
}

struct mapping *perf_side_mapping(struct perf_input *in)
{
	return in->side_file.bytes.size ? &in->side_file : &in->file.segments.at[0]->mapping;
}

static void add_marks(struct perf_input *in, source_list *sources, struct bytes records,
		      struct mapping *mapping)
{
	struct bytes payload;

	for (u32 type; side_next(&records, &type, &payload);) {
		if (type != SIDE_MARKS)
			continue;
		in->marks = in->marks ?: marks_new(sources, &in->source);
		marks_add_chunk(in->marks, payload, mapping);
		mapping_consumed(mapping, payload.at, payload.size);
	}
}

void perf_side_add_marks(struct perf_input *in, source_list *sources)
{
	if (!in->side_file.bytes.size) {
		add_marks(in, sources, in->side, perf_side_mapping(in));
	} else if (map_in_folder(&in->marks_file, in->source.path, MARKS_FILE)) {
		add_marks(in, sources, in->side, &in->side_file);
		add_marks(in, sources, in->marks_file.bytes, &in->marks_file);
	}
	if (in->marks && !marks_ptwrite_reader(in->marks))
		in->marks = NULL;
	if (in->marks && in->payloads[PT_PTWRITE])
		in->payloads[PT_PTWRITE]->mark_reader = marks_ptwrite_reader(in->marks);
}
