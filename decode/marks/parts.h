/* What the files of this folder share. */
#pragma once

#include "decode/marks/marks.h"
#include "lib/heap.h"
#include "lib/symbols/lines.h"
#include "lib/formats/marks.h"
#include "model/marks.h"

enum mark_class {
	CLASS_BEGIN,
	CLASS_END,
	CLASS_INSTANT,
	CLASS_ADDRESS,
	CLASS_SET,
	CLASS_ADD,
	CLASS_FIBER,
	CLASS_JOB_END,
	CLASS_JOB_BEGIN,
	CLASS_DEPENDENCE_BEGIN,
	CLASS_DEPENDENCE_END, /* as at one instant */
	CLASS_MARKS_LOST,
	CLASS_DUE,
	MARK_CLASSES,
};

/* An event with room for its payload. */
struct made {
	struct event event;
	union {
		struct mark_payload mark;
		u64 words[sizeof(struct mark_payload) / sizeof(u64)];
	};
};

/* The events that one mark has turned into. */
struct outbox {
	VEC(struct made) events;
	size_t next;
};

/* Where a process has libptmark's two PTWRITE instructions. */
struct sites {
	s32 pid;
	u64 head, more;
};

struct marks {
	struct source source;
	struct event_class *classes[MARK_CLASSES];
	struct map names; /* by id */
	struct mark_name *plain_channel;
	u64 unnamed, dropped, damaged;

	/* buffers.c */
	struct map writers;
	VEC(struct writer *) writer_list;
	heap order;
	struct outbox from_buffers;

	/* ptwrites.c */
	VEC(struct sites) sites;
	struct map site_addresses, partials;
	struct outbox from_pt;

	/* readings.c */
	struct map reading_classes, held; /* by id, and by thread */

	struct jobs *jobs;
	struct openmp *openmp; /* NULL unless a runtime has started the OMPT tool */
	u64 announced; /* the time of the latest CLASS_DUE */
	struct lines lines;
};

/* definitions.c */
void definitions_read(struct marks *marks, const struct marks_chunk *chunk, struct bytes words);
/* What an id stands for. Never NULL: one whose definition was lost is named so. */
struct mark_name *definitions_name(struct marks *marks, u64 id);

/* interpret.c */
void interpret_prepare(struct marks *marks);
/* Adds an event at the time and on the thread of @like. */
struct made *outbox_add(struct outbox *outbox, const struct event *like, struct event_class *class);
const struct event *outbox_next(struct outbox *outbox);
/* @words are a head and those that go with it. */
void interpret(struct marks *marks, const struct event *like, const u64 *words,
	       struct outbox *outbox);

/* buffers.c */
void buffers_add(struct marks *marks, const struct marks_chunk *chunk, struct bytes words,
		 struct mapping *mapping);
void buffers_settle(struct marks *marks);
/* When the next is due, or U64_MAX; and interprets it. */
u64 buffers_next_time(struct marks *marks);
void buffers_take(struct marks *marks);
void buffers_free(struct marks *marks);

/* ptwrites.c */
void ptwrites_settle(struct marks *marks);
void ptwrites_free(struct marks *marks);

/* readings.c: a thread's are held until its next other mark. */
void readings_define(struct marks *marks, u64 id, const char *name);
void readings_hold(struct marks *marks, const struct event *like, u64 id, u64 increase);
void readings_release(struct marks *marks, const struct event *like, struct outbox *outbox);
void readings_free(struct marks *marks);

/* jobs.c: the last two are like those of buffers.c. */
void jobs_add(struct marks *marks, s32 pid, const struct definition *definition);
void jobs_settle(struct marks *marks);
u64 jobs_next_time(const struct marks *marks);
void jobs_take(struct marks *marks);
void jobs_free(struct marks *marks);

/* openmp.c: the first makes its classes, and comes before any mark. */
void openmp_expect(struct marks *marks);
void openmp_interpret(struct marks *marks, const struct event *like, const u64 *words,
		      struct outbox *outbox);
void openmp_free(struct marks *marks);

/* marks.c: a process's name in the rows of its fibers and jobs. */
const char *marks_process_name(const struct marks *marks, s32 pid);
