/* Marks that threads wrote to their buffers. They are read where they lie, and merged by time. */
#include "decode/marks/parts.h"
#include "lib/diag.h"
#include "model/thread_scan.h"

#define WORD sizeof(u64)

struct piece {
	struct bytes words;
	struct mapping *mapping;
	enum host_clock clock;
	u64 dropped_at; /* by that clock, or 0 unless marks are missing after these */
	u64 first; /* by that clock */
};

struct writer {
	u64 pid_namespace;
	bool wrapped; /* it has written over its oldest */
	struct event like; /* has the time of the next mark */
	VEC(struct piece) pieces;
	size_t next_piece;
	struct bytes rest;
	u64 words[1 + MARK_EXTRA_MAX]; /* the next mark; the head is 0 where some were dropped */
};

/* A head without its time was being written when the program died. */
static bool take_mark(struct bytes *rest, u64 *words, u64 *time)
{
	while (rest->size >= WORD) {
		words[0] = take64(rest);
		*time = words[0] ? take64(rest) : 0;
		for (unsigned i = 1; i <= MARK_EXTRA_MAX; i++)
			words[i] = i <= mark_extra(words[0]) ? take64(rest) : 0;
		if (*time && !rest->overrun)
			return true;
	}
	return false;
}

/* A writer's chunks lie in the order in which it filled them. */
static struct writer *writer_of(struct marks *marks, const struct marks_chunk *chunk)
{
	u64 key = key_pair(chunk->pid, chunk->tid) +
		  (chunk->pid_namespace << 32 | chunk->flags >> CHUNK_COPY_SHIFT) *
			  0x9e3779b97f4a7c15ULL;
	struct writer *writer = map_ptr(&marks->writers, key);

	if (!writer) {
		writer = NEW(struct writer);
		writer->pid_namespace = chunk->pid_namespace;
		writer->like = (struct event){
			.cpu = NO_ID, .pid = chunk->pid, .tid = chunk->tid, .kernel_tid = NO_ID
		};
		map_put_ptr(&marks->writers, key, writer);
		vec_push(&marks->writer_list, writer);
	}
	return writer;
}

static u64 node_time(const struct marks *marks, const struct piece *piece, u64 time)
{
	const struct node_clock *clock = &marks->source.node->clock;

	return clock_convert(clock, piece->clock, clock->id, time);
}

void buffers_add(struct marks *marks, const struct marks_chunk *chunk, struct bytes words,
		 struct mapping *mapping)
{
	struct piece piece = { words, mapping, chunk->flags & CHUNK_TICKS ? HOST_TICKS : HOST_RAW,
			       .dropped_at = chunk->dropped_at };
	struct source *source = &marks->source;
	u64 first[1 + MARK_EXTRA_MAX], time;

	if (!take_mark(&words, first, &time))
		time = piece.dropped_at;
	if (!time || chunk->tid <= 0)
		return;
	if (!clock_is_tied(&source->node->clock, piece.clock)) {
		source->untimed = "its marks cannot be put on perf's clock\n  Record without -k.";
		return;
	}

	struct writer *writer = writer_of(marks, chunk);
	struct event thread_ref = writer->like;

	piece.first = time;
	vec_push(&writer->pieces, piece);
	writer->wrapped |= chunk->flags & CHUNK_REUSED;
	source->total += piece.words.size;
	source->timed_events++;
	thread_ref.time = node_time(marks, &piece, time);
	thread_ref.class = marks->classes[CLASS_MARKS_LOST];
	source->first_time = MIN(source->first_time, thread_ref.time);
	source->last_time = MAX(source->last_time, thread_ref.time);
	thread_scan_prepare(thread_ref.class);
	if (!chunk->pid_namespace && thread_scan_count(&thread_ref, source->name))
		writer->pieces.n = 0;
}

/* Moves to the next mark. Returns false after the last. */
static bool advance(struct marks *marks, struct writer *writer)
{
	const struct piece *piece =
		&writer->pieces.at[writer->next_piece ? writer->next_piece - 1 : 0];
	u64 time;

	while (unlikely(!take_mark(&writer->rest, writer->words, &time))) {
		if (writer->rest.at) {
			mapping_consumed(piece->mapping, piece->words.at, piece->words.size);
			marks->source.done += piece->words.size;
			writer->rest = (struct bytes){ 0 };
			writer->words[0] = 0;
			if ((time = piece->dropped_at))
				break;
		}
		if (writer->next_piece == writer->pieces.n)
			return false;
		piece = &writer->pieces.at[writer->next_piece++];
		writer->rest = piece->words;
	}
	/* A counter may stand still for tens of ns, and what lasts for no time is not drawn. */
	writer->like.time = MAX(writer->like.time + 1, node_time(marks, piece, time));
	return true;
}

/* The ids that a thread knows itself by in another PID namespace are not those that perf saw. */
static void make_stranger(struct marks *marks, struct writer *writer, struct map *processes)
{
	struct node *node = marks->source.node;
	u64 key = key_pair(writer->pid_namespace, writer->like.pid);
	struct process *process = map_ptr(processes, key);

	if (!processes->n)
		diag_warn(
			"%s: some marks come from another PID namespace, and get rows of their own\n"
			"  Run pt-record inside the container to have them beside the kernel's events.",
			marks->source.name);
	if (!process) {
		process = node_add_process(node, writer->like.pid);
		process->in_program = true;
		map_put_ptr(processes, key, process);
	}
	writer->like.thread = node_add_thread(node, process, writer->like.tid);
	writer->like.thread->name = intern("contained");
}

static int by_first(const void *a, const void *b)
{
	return COMPARE(((const struct piece *)a)->first, ((const struct piece *)b)->first);
}

/* Moves to its first mark in the recording, or to the gap before that. */
static bool begin(struct marks *marks, struct writer *writer)
{
	const struct node *node = marks->source.node;
	const struct thread *thread = map_ptr(&node->by_tid, writer->like.tid);

	if (writer->wrapped)
		vec_sort(&writer->pieces, by_first);
	if (writer->wrapped && thread && thread->born > marks->source.late_start) {
		writer->like.time = thread->born + 1;
		return true;
	}
	while (advance(marks, writer))
		if (writer->like.time >= marks->source.late_start)
			return true;
	return false;
}

void buffers_settle(struct marks *marks)
{
	struct map strangers = { 0 };

	for (size_t i = 0; i < marks->writer_list.n; i++) {
		struct writer *writer = marks->writer_list.at[i];

		if (writer->pid_namespace)
			make_stranger(marks, writer, &strangers);
		if (begin(marks, writer))
			heap_push(&marks->order,
				  (struct heap_entry){ writer->like.time, i, writer });
	}
	map_free(&strangers);
}

u64 buffers_next_time(struct marks *marks)
{
	return marks->order.n ? marks->order.at->time : U64_MAX;
}

void buffers_take(struct marks *marks)
{
	struct writer *writer = marks->order.at->item;

	if (likely(writer->words[0]))
		interpret(marks, &writer->like, writer->words, &marks->from_buffers);
	else
		outbox_add(&marks->from_buffers, &writer->like, marks->classes[CLASS_MARKS_LOST]);
	if (advance(marks, writer))
		heap_replace(&marks->order, (struct heap_entry){ writer->like.time,
								 marks->order.at->rank, writer });
	else
		heap_pop(&marks->order);
}

void buffers_free(struct marks *marks)
{
	vec_each(writer, &marks->writer_list)
		vec_free(&(*writer)->pieces);
	map_free_all(&marks->writers);
	vec_free(&marks->writer_list);
	vec_free(&marks->order);
	vec_free(&marks->from_buffers.events);
}
