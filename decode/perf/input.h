/* A perf.data file as a source, and what the files of this folder share. */
#pragma once

#include "decode/perf/attr.h"
#include "decode/perf/payload.h"
#include "decode/source.h"
#include "lib/heap.h"
#include "lib/formats/perfdata.h"
#include "lib/formats/side.h"
#include "decode/marks/marks.h"

struct perf_input;

/* What comes first among events of one instant. A CPU's number is added to it. */
#define RANK_RESUMED (0ULL << 60)
#define RANK_RECORD (1ULL << 60)
#define RANK_PT (2ULL << 60)
#define RANK_LOST (3ULL << 60)

static inline u64 rank_of(u64 kind, s32 cpu, u64 order)
{
	return kind | (u64)(u16)(cpu + 1) << 44 | order;
}

/* A record as an event. */
struct parsed {
	struct event event;
	struct attr *attr;
	struct bytes counters, aux; /* a sample's */
	bool from_pt; /* so that its thread is still to be found */
	union {
		struct task_payload task;
		struct switch_payload sw;
		struct map_payload map;
		struct sample_payload sample;
		struct loss_payload loss;
		struct pt_payload pt;
	} payload;
};

/* One of the ordered streams that are merged. */
struct cursor {
	/* Moves to the next event and sets its rank. At the end, frees itself and returns false. */
	bool (*advance)(struct cursor *self, struct perf_input *in);
	u64 rank;
	struct parsed now;
};

/* Records that stand in time order in the file. */
struct run {
	u64 time, rank; /* of the first */
	struct segment *segment;
	struct bytes records;
	bool backward; /* the newest first, as from a ring that is written over */
};

struct occupant {
	s32 pid, tid;
	bool known;
};

/* Where tracepoint formats come from, if the recording lacks them. */
struct loan {
	bool asked;
	struct perfdata file; /* if --formats names a recording */
	struct build_id kernel, own_kernel; /* of that, and of the input */
	strings texts; /* if from tracefs */
};

struct pause {
	u64 from, to; /* 0 and U64_MAX at the ends */
};

/* What is left in a ring that is written over. */
struct kept {
	u64 oldest, bytes;
	u32 largest; /* of its records */
};

struct perf_input {
	struct source source;
	struct source_settings settings;
	struct model *model;
	struct perfdata file;
	struct attrs attrs;
	struct formats *formats;
	struct loan loan;

	struct mapping side_file, marks_file;
	struct marks *marks; /* if some are in PT */
	struct bytes side;
	enum host_clock clock;
	bool side_open_ended; /* so that it may end in half a record */

	bool per_task; /* events follow some processes, not CPUs */
	bool cpus_chosen; /* by -C */
	u64 from, to; /* when it was on, as far as its records show */
	const char *formatless; /* the first tracepoint that has samples and no format */
	struct {
		struct event_class *fork, *exit, *name, *exec, *map, *sw, *pt_start;
		struct loss_classes loss;
	} classes;
	struct event_class *payloads[PT_PAYLOAD_KINDS];

	VEC(struct run) runs;
	size_t next_run;
	struct losses *losses;
	VEC(struct pause) pauses;
	VEC(struct side_edge) edges;
	VEC(struct kept) rings; /* by CPU number + 1 */
	struct aux *aux;
	struct decoded *decoded; /* NULL unless perf decodes PT */

	heap cursors;
	bool started;
	bool first_taken; /* the first cursor's event has been handed out */
	struct parsed member; /* of a group read */
	VEC(struct occupant) occupants; /* by CPU, as PT is to be told */
};

/* describe.c: what the file says about its host and how it was recorded. Makes the node. */
void perf_describe(struct perf_input *in);

/* borrow.c: formats from what --formats names, or from this host if it runs the same kernel. */
int borrow_open(struct perf_input *in);
void borrow_note_map(struct perf_input *in, const u8 *record);
/* Adds those that the recording lacks. Only the first call does anything. */
void borrow_formats(struct perf_input *in);
void borrow_free(struct perf_input *in);

/* side.c */
int perf_side_find(struct perf_input *in, const char *path);
/* The value of a SIDE_FACT as a name, or NULL. */
const char *perf_side_fact(const struct perf_input *in, const char *key);
void perf_side_apply(struct perf_input *in);
/* The mapping that the side data lies in. */
struct mapping *perf_side_mapping(struct perf_input *in);
/* Adds a source for the program's marks, if it made any. */
void perf_side_add_marks(struct perf_input *in, source_list *sources);

/* record.c */
enum parse_result {
	PARSED_EVENT,
	PARSED_OTHER,
	PARSED_DAMAGED
};
void perf_add_classes(struct perf_input *in);
struct event_class *perf_attr_class(struct perf_input *in, struct attr *attr);
enum parse_result perf_parse_any(struct perf_input *in, const u8 *record, struct parsed *out);

/* roles.c: which views draw which samples. The first pass notes group reads, and then casts. */
void perf_note_members(struct perf_input *in, const struct parsed *group);
void perf_cast_roles(struct perf_input *in);

/* scan.c: the first pass. */
int perf_scan(struct perf_input *in);

/* losses.c: where the kernel's records are missing. */
void losses_note(struct perf_input *in, const u8 *record, const struct parsed *parsed);
void losses_end_round(struct perf_input *in);
void losses_add(struct perf_input *in, s32 cpu, u64 from, u64 to, struct loss_payload what);
void losses_finish(struct perf_input *in, bool cut_short);
bool losses_saw_samples(const struct perf_input *in, s32 cpu);
void losses_start(struct perf_input *in);
void losses_free(struct perf_input *in);

/* pauses.c: when the recording was on. */
void pauses_note_ring(struct perf_input *in, const struct event *event, u32 size);
void pauses_finish(struct perf_input *in);
bool pauses_hide(const struct perf_input *in, const struct event *event);

/* siblings.c: adds the gaps between a node's inputs, or refuses those that repeat each other. */
int siblings_compare(source_list *sources);

/* aux.c: Intel PT. */
void aux_note(struct perf_input *in, struct segment *segment, const u8 *record, struct bytes extra,
	      const struct parsed *parsed);
void aux_finish(struct perf_input *in, bool cut_short);
void aux_start(struct perf_input *in);
/* Keeps track of who runs where as events go by, and tells those from PT. */
void aux_follow_threads(struct perf_input *in, struct parsed *parsed);
void aux_free(struct perf_input *in);

/* engine.c: has perf decode PT, if the options say so. */
int engine_run(struct perf_input *in, const char *path);

/* decoded.c: what it makes of it. Receiving yields 1 if all came, 0 if not, or -1 after an error.
 */
int decoded_receive(struct perf_input *in, int fd);
void decoded_start(struct perf_input *in);
/* Whether one of our own decoder's events gives way to perf's. Gaps and restated ratios do not. */
bool decoded_replaces(struct perf_input *in, const struct pt_event *own);
/* At the end, warns if perf gave fewer than that. */
void decoded_compare(struct perf_input *in);
void decoded_free(struct perf_input *in);

/* merge.c: the second pass. */
void perf_add_cursor(struct perf_input *in, struct cursor *cursor);
const struct event *perf_next(struct source *source);
