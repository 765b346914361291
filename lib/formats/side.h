/*
 * Side data: what pt-record knows and perf does not store. docs/side-data.md gives the format.
 * Every version that was ever released must stay readable.
 */
#pragma once

#include "lib/bytes.h"
#include "lib/mem.h"
#include "lib/formats/marks.h"
#include "lib/mapping.h"

#define SIDE_MAGIC "PTPRVSID"
#define SIDE_VERSION 1
#define SIDE_FOLDER_SUFFIX ".side" /* where it grows while perf runs */
#define SIDE_FILE "records"
#define OWN_CONTROL "fd:0,1" /* perf's --control, by which its command line shows pt-record */

/* Stands before the records, and again after them with their size. */
struct side_mark {
	char magic[8];
	u32 version, reserved;
	u64 size;
};

enum side_type {
	SIDE_FACT = 1, /* key, value */
	SIDE_PROGRAM, /* struct side_program */
	SIDE_CPUIDLE, /* u32 index, name, description */
	SIDE_FORMAT, /* system, the text of a tracepoint's format file */
	SIDE_CLOCKS, /* struct side_clocks */
	SIDE_SYMBOLS, /* path, a symbol table as symtab_pack() writes it */
	SIDE_CPU, /* struct side_cpu */
	SIDE_MARKS, /* the rest of a struct marks_chunk */
	SIDE_EDGE, /* struct side_edge */
	SIDE_SERIES, /* struct side_series, name, unit, CPUs */
	SIDE_READINGS, /* any number of struct side_reading */
	SIDE_RUN_DELAYS, /* any number of struct side_run_delay */
	SIDE_THROTTLE, /* struct side_throttle, cgroup */
	SIDE_STEAL, /* any number of struct side_steal */
	SIDE_ENDING, /* struct side_ending, signal */
	SIDE_CODE, /* path, an object's answers as answers_pack() writes them */
};

struct side_program {
	s32 pid, rank; /* rank is -1 outside a parallel job */
};

/*
 * The recording was paused, or resumed. If the first such record says resumed, the recording began
 * paused.
 */
struct side_edge {
	u64 time; /* by CLOCK_MONOTONIC_RAW */
	u64 on;
};

struct side_cpu {
	s32 cpu, socket, core, numa;
};

/* The clocks at one instant, each within @error ns. */
struct side_clocks {
	u64 perf, monotonic, raw, realtime, error;
	u64 ticks; /* marks_ticks() */
};

/* Appends one record, padded to 8 bytes. */
void side_add(buffer *out, enum side_type type, const void *data, size_t size);
struct side_mark side_mark(u64 size);

enum side_status {
	SIDE_ABSENT,
	SIDE_FOUND,
	SIDE_DAMAGED,
	SIDE_TOO_NEW,
};

/* Finds the records at the end of a finished perf.data. */
enum side_status side_in_recording(struct bytes file, struct bytes *records);
/* Finds the records in SIDE_FILE, where they grow while perf runs. */
enum side_status side_in_file(struct bytes file, struct bytes *records);
/* Takes the next record. Returns false at the end, with @records overrun if one is cut short. */
bool side_next(struct bytes *records, u32 *type, struct bytes *payload);
/* The same for a reader that passes over marks. Their pages in @mapping are given back. */
bool side_next_in(struct mapping *mapping, struct bytes *records, u32 *type, struct bytes *payload);

/* Fills in the chunk whose payload this is, and yields the words that are in use. */
struct bytes marks_chunk_of(struct bytes payload, struct marks_chunk *chunk);

/* Takes the next whole definition from a chunk's words. Returns false at the end. */
bool marks_next_definition(struct bytes *words, struct definition *definition, struct bytes *texts);
