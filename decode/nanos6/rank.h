/* The trace of one Nanos6 process as a source, and what the files of this folder share. */
#pragma once

#include "decode/ctf/ctf.h"
#include "decode/source.h"
#include "lib/sorter.h"

/* One of the runtime's threads, which its trace knows by the low 16 bits of the tid. */
struct member {
	u16 short_tid;
	bool created; /* in the trace */
	u64 first; /* by the trace's clock */
	struct thread *thread; /* once the source has settled */
	struct member *later; /* that was created with the same bits */
};

struct rank {
	struct source source;
	char *user_folder, *kernel_folder; /* the second may be NULL */
	struct ctf_facts facts;
	const char *binary;
	s32 pid, number, job_size; /* the number is NO_ID outside MPI */

	enum host_clock clock;
	u64 start; /* that clock at the trace's time 0 */
	s64 correction; /* from the trace's time to that of rank 0 */

	/* The rank whose clock places this one: itself, unless it is on a node of its own. */
	const struct rank *anchor;
	bool tied; /* to a perf recording */
	bool kernel_is_recorded; /* by that one */
	u32 cpus; /* how many it ran on */
	bool floats; /* its numbers for them are not the node's, so the kernel places its workers */

	VEC(struct member *) members;
	struct map by_short_tid; /* the first of each */
	struct process *process;

	struct sorter sorter;
	struct event event;
};

typedef VEC(struct rank *) rank_list;

/* input.c */
void nanos6_close(struct source *source);

/* folders.c: the second adds the ranks that it finds, with their folders and names. */
bool nanos6_recognises(const char *path);
void nanos6_find_ranks(const char *path, rank_list *ranks);

/* place.c: reads the metadata, and gives each rank a node and a clock. */
int nanos6_place(const struct opening *opening, rank_list *ranks);
u64 nanos6_node_time(const struct rank *rank, u64 trace_time);
u64 nanos6_own_time(const struct source *source, u64 node_time);
/* Once it is read. Fails if it has no moment in common with the recording that it is tied to. */
int nanos6_check_overlap(const struct opening *opening, const struct rank *rank);

/* names.c */
struct event_class *nanos6_runtime_class(struct rank *rank, const char *name);
struct event_class *nanos6_kernel_class(struct rank *rank, const char *name);
/* Once a runtime class has its fields. */
void nanos6_refine_role(struct event_class *class);
const char *nanos6_field_name(const char *field);

/* members.c */
void nanos6_note_member(struct rank *rank, u16 short_tid, u64 time, bool created);
void nanos6_settle(struct source *source);
/* The thread with these bits at some time, or NULL. */
struct thread *nanos6_thread(struct rank *rank, u16 short_tid, u64 time);

/* scan.c: the first pass, which leaves the events in the sorter in this form. */
struct stored {
	struct event_class *class;
	s32 cpu;
	s32 tid; /* the kernel's, or the short one for a runtime's event, or NO_ID */
	u8 payload[];
};

#define RUNTIME_LINES BIT(62) /* in the sorter; those of the kernel are below */

int nanos6_scan(struct rank *rank);
