#include "decode/perf/side.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decode/marks/marks.h"
#include "lib/diag.h"
#include "lib/formats/marks.h"
#include "lib/formats/perfattr.h"
#include "lib/intern.h"
#include "lib/symbols/answers.h"
#include "lib/sys.h"
#include "model/space.h"

static const char *path_in_folder(const struct perf_side *side, const char *name)
{
	return intern_format("%s" SIDE_FOLDER_SUFFIX "/%s", side->source->path, name);
}

/* If pt-record was killed, its side data is still in the folder where it was being written. */
static bool map_in_folder(struct perf_side *side, struct mapping *mapping, const char *name)
{
	const char *file = path_in_folder(side, name);
	int fd = open(file, O_RDONLY | O_CLOEXEC);
	bool mapped = fd >= 0 && mapping_open(mapping, fd, file) == 0;

	if (fd >= 0)
		close(fd);
	return mapped;
}

/* Under --tmpdir the folder has only links, whose targets a batch system may have removed. */
static void warn_of_missing(const struct perf_side *side, const char *name, const char *what)
{
	const char *file = path_in_folder(side, name), *cause = strerror(errno);
	char target[PATH_MAX] = "";

	if (readlink(file, target, sizeof(target) - 1) > 0)
		cause = intern_format("it is a link to %s: %s", target, cause);
	diag_warn("%s lacks %s: cannot read %s: %s\n"
		  "  Copy the folder from where it was recorded, by cp -rL.",
		  side->source->name, what, file, cause);
	side->source->damaged = true;
}

static bool has_event_id(const struct perfdata *file, u64 id)
{
	struct header_event event;

	for (struct bytes list = file->attrs; header_event_next(file, &list, &event);)
		while (event.ids.size >= sizeof(u64))
			if (take64(&event.ids) == id)
				return true;
	return false;
}

/* The command line is known only once perf has finished. */
static bool was_started_by_hand(const struct perfdata *file)
{
	struct bytes words = file->features[FEATURE_CMDLINE];

	return words.size && !memmem(words.at, words.size, OWN_CONTROL, sizeof(OWN_CONTROL));
}

/*
 * Plain perf knows nothing of the folder, and leaves an earlier recording's beside its own file.
 * Side data without pt-record's facts is another tool's, which may well run perf in its own way.
 */
static bool is_of_other_recording(const struct perf_side *side, const struct perfdata *file)
{
	u64 id = perf_side_number(side, "event-id");

	return (id && !has_event_id(file, id)) ||
	       (perf_side_fact(side, "boot") && was_started_by_hand(file));
}

static enum side_status find_in_folder(struct perf_side *side, const struct perfdata *file)
{
	struct stat st;

	if (!map_in_folder(side, &side->file, SIDE_FILE)) {
		int cause = errno;
		bool is_there = lstat(path_in_folder(side, SIDE_FILE), &st) == 0;

		errno = cause;
		if (is_there && !was_started_by_hand(file))
			warn_of_missing(side, SIDE_FILE, "its side data, with any marks");
		return SIDE_ABSENT;
	}

	enum side_status status = side_in_file(side->file.bytes, &side->records);

	if (status != SIDE_FOUND || !is_of_other_recording(side, file))
		return status;
	diag_note("%s" SIDE_FOLDER_SUFFIX " is left from another recording, and is not used\n"
		  "  If that one is now %s.old, give the folder the name %s.old" SIDE_FOLDER_SUFFIX
		  ".",
		  side->source->name, side->source->name, side->source->name);
	mapping_close(&side->file);
	side->file = (struct mapping){ 0 };
	return SIDE_ABSENT;
}

/*
 * A file that was cut short lacks the side data's closing magic, but the opening magic follows
 * perf's last section, in @tail.
 */
static enum side_status find_remains(struct perf_side *side, struct bytes tail)
{
	if (!tail.size || memcmp(tail.at, SIDE_MAGIC, MIN(tail.size, strlen(SIDE_MAGIC))) != 0)
		return SIDE_ABSENT;

	enum side_status status = side_in_file(tail, &side->records);

	if (status == SIDE_FOUND)
		diag_warn(
			"%s is cut short in pt-record's side data, so the program, C-states or symbols may go unnamed\n"
			"  Copy it again if you can.",
			side->source->name);
	side->source->damaged = true;
	return status;
}

static void warn_damaged(const struct perf_side *side)
{
	diag_warn(
		"%s: pt-record's side data is damaged, so the program, C-states or symbols may go "
		"unnamed",
		side->source->name);
	side->source->damaged = true;
}

int perf_side_find(struct perf_side *side, struct source *source, struct perfdata *file)
{
	enum side_status status = side_in_recording(file->file, &side->records);

	side->source = source;
	side->open_ended = status == SIDE_ABSENT;
	if (status == SIDE_ABSENT)
		status = find_in_folder(side, file);
	if (status == SIDE_ABSENT)
		status = find_remains(side, file->tail);
	if (status == SIDE_TOO_NEW)
		return fail("%s was recorded by a newer pt-record than this pt-report reads\n"
			    "  Use the pt-report of that release, or a later one.",
			    side->source->name);
	if (status == SIDE_DAMAGED)
		warn_damaged(side);
	if (status != SIDE_FOUND)
		side->records = (struct bytes){ 0 };
	side->mapping = side->file.bytes.size ? &side->file : &file->segments.at[0]->mapping;
	return 0;
}

static const char *find_fact(const struct perf_side *side, const char *key, u32 before_type)
{
	struct bytes records = side->records, payload;

	for (u32 type;
	     side_next_in(side->mapping, &records, &type, &payload) && type != before_type;)
		if (type == SIDE_FACT && streq(take_string(&payload), key))
			return intern(take_string(&payload));
	return NULL;
}

/* These facts stand before everything that is written as the recording runs. */
const char *perf_side_fact(const struct perf_side *side, const char *key)
{
	return find_fact(side, key, SIDE_CLOCKS);
}

static u64 number_in(const char *fact)
{
	u64 number;

	return fact && parse_number(fact, INT64_MAX, &number) ? number : 0;
}

u64 perf_side_number(const struct perf_side *side, const char *key)
{
	return number_in(perf_side_fact(side, key));
}

u64 perf_side_last_number(const struct perf_side *side, const char *key)
{
	return number_in(find_fact(side, key, UINT32_MAX));
}

static void read_fact(struct node *node, struct bytes *payload)
{
	const char *key = intern(take_string(payload));

	map_put_ptr(&node->facts, (uintptr_t)key, intern(take_string(payload)));
}

static void read_program(struct node *node, struct bytes *payload)
{
	struct side_program program;

	take_struct(&program, payload);
	vec_push(&node->program.roots,
		 (struct program_root){ program.pid, MAX(program.rank, NO_ID) });
}

static void read_cpuidle(struct node *node, struct bytes *payload)
{
	u32 index = take32(payload);
	const char *name = intern(take_string(payload));
	/* intel_idle says "MWAIT 0x20", and acpi_idle "ACPI FFH MWAIT 0x20". */
	const char *hint = strstr(take_string(payload), "MWAIT 0x");

	if (*name && node->idle_states.n < UINT8_MAX)
		vec_push(&node->idle_states,
			 (struct idle_state){ index,
					      hint ? (u8)strtoul(hint + strlen("MWAIT "), NULL, 16)
						   : NO_ID,
					      name });
}

static void read_format(struct formats *formats, struct bytes *payload)
{
	const char *system = take_string(payload);

	formats_add(formats, system, *payload);
}

static void read_clocks(struct node *node, struct bytes *payload)
{
	struct side_clocks clocks;

	bytes_copy(&clocks, sizeof(clocks), *payload);
	take(payload, offsetof(struct side_clocks, ticks));
	if (!payload->overrun)
		clock_add_reading(&node->clock,
				  (struct reading){ { [HOST_PERF] = clocks.perf,
						      [HOST_MONOTONIC] = clocks.monotonic,
						      [HOST_RAW] = clocks.raw,
						      [HOST_TICKS] = clocks.ticks,
						      [HOST_REALTIME] = clocks.realtime },
						    clocks.error });
}

static void read_symbols(struct node *node, struct bytes *payload)
{
	const char *path = intern(take_string(payload));
	struct symtab *table = symtab_unpack(*payload);

	payload->overrun |= !table;
	if (!table)
		return;

	struct object *object = objects_get(node_objects(node), path, &table->build_id);

	/* An earlier file of the same recording may have given it already. */
	symtab_free(object->table);
	object->table = table;
	object->is_stored = true;
}

static void read_answers(struct node *node, struct bytes *payload)
{
	const char *path = intern(take_string(payload));

	payload->overrun |= !answers_unpack(node_objects(node), path, *payload);
}

static void read_cpu(struct node *node, struct bytes *payload)
{
	struct side_cpu place;

	take_struct(&place, payload);
	payload->overrun |= (u32)place.cpu >= CPUS_LIMIT;
	if (payload->overrun)
		return;

	struct cpu *cpu = node_add_cpu(node, place.cpu);

	cpu->socket = place.socket;
	cpu->core = place.core;
	cpu->numa = place.numa;
}

static void read_edge(struct pauses *pauses, struct bytes *payload)
{
	struct side_edge edge;

	take_struct(&edge, payload);
	vec_push(&pauses->edges, edge);
}

static u64 microseconds_in(const struct perf_side *side, const char *key)
{
	return MIN(perf_side_number(side, key), UINT32_MAX) * 1000;
}

static void read_ntp(const struct perf_side *side)
{
	const char *synchronized = perf_side_fact(side, "ntp-synchronized");
	struct ntp_status *ntp = &side->source->node->clock.ntp;

	if (synchronized && !ntp->known)
		*ntp = (struct ntp_status){ true, streq(synchronized, "1"),
					    microseconds_in(side, "ntp-maxerror-us"),
					    microseconds_in(side, "ntp-esterror-us") };
}

void perf_side_apply(const struct perf_side *side, struct formats *formats, struct pauses *pauses)
{
	struct node *node = side->source->node;
	struct bytes records = side->records, payload;
	bool damaged = false;

	read_ntp(side);
	pauses->begin = perf_side_number(side, "begin");
	for (u32 type; side_next_in(side->mapping, &records, &type, &payload);) {
		if (type == SIDE_FACT)
			read_fact(node, &payload);
		else if (type == SIDE_PROGRAM)
			read_program(node, &payload);
		else if (type == SIDE_CPUIDLE)
			read_cpuidle(node, &payload);
		else if (type == SIDE_CLOCKS)
			read_clocks(node, &payload);
		else if (type == SIDE_SYMBOLS)
			read_symbols(node, &payload);
		else if (type == SIDE_CODE)
			read_answers(node, &payload);
		else if (type == SIDE_CPU)
			read_cpu(node, &payload);
		else if (type == SIDE_FORMAT)
			read_format(formats, &payload);
		else if (type == SIDE_EDGE)
			read_edge(pauses, &payload);
		damaged |= payload.overrun;
	}
	if (damaged || (records.overrun && !side->open_ended))
		warn_damaged(side);
}

/* Adds the marks among some records to *@marks, which is made when the first are found. */
static void add_marks(struct marks **marks, const struct source *beside, source_list *sources,
		      struct bytes records, struct mapping *mapping)
{
	struct bytes payload;

	for (u32 type; side_next(&records, &type, &payload);) {
		if (type != SIDE_MARKS)
			continue;
		if (!*marks)
			*marks = marks_new(sources, beside);
		marks_add_chunk(*marks, payload, mapping);
		mapping_consumed(mapping, payload.at, payload.size);
	}
}

struct mark_reader *perf_side_open_marks(struct perf_side *side, source_list *sources)
{
	bool in_folder = side->file.bytes.size;
	struct marks *marks = NULL;

	if (in_folder && !map_in_folder(side, &side->marks_file, MARKS_FILE)) {
		if (perf_side_fact(side, "marks"))
			warn_of_missing(side, MARKS_FILE, "its marks");
		return NULL;
	}
	add_marks(&marks, side->source, sources, side->records, side->mapping);
	if (in_folder)
		add_marks(&marks, side->source, sources, side->marks_file.bytes, &side->marks_file);
	return marks ? marks_ptwrite_reader(marks) : NULL;
}

void perf_side_free(struct perf_side *side)
{
	mapping_close(&side->file);
	mapping_close(&side->marks_file);
}
