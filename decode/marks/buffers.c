#include "decode/marks/buffers.h"

#include "lib/diag.h"
#include "lib/intern.h"
#include "model/thread_scan.h"

#define WORD sizeof(u64)

/* The marks of one chunk, or only the header of a chunk with CHUNK_RECENT. */
struct piece {
	struct bytes words;
	struct mapping *mapping;
	enum host_clock clock;
	u64 dropped_at; /* by @clock: when marks were dropped after these, or 0 */
	u64 first; /* by @clock: the time of the first mark */
	struct origin origin;
	u32 flags;
};

/* A thread, as one copy of libptmark knows it. */
struct writer {
	struct origin origin;
	struct thread *thread; /* NULL if the node has none for it */
	bool wrapped; /* it has written over its oldest marks */
	bool wrapped_names; /* and over its oldest recent definitions */
	u64 names_from; /* when its oldest chunk of those was begun, or 0 */
	u64 from; /* its earlier marks are left out */
	struct event event; /* its next mark */
	VEC(struct piece) pieces;
	size_t next_piece;
	struct bytes rest;
	u64 words[1 + MARK_EXTRA_MAX]; /* of that mark; the head is 0 where marks were dropped */
};

/* Skips a head that has no time: it was being written when the program died. */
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

static struct event event_of(struct event_class *class, const struct origin *origin)
{
	return (struct event){
		.class = class,
		.cpu = NO_ID,
		.pid = origin->pid,
		.tid = origin->tid,
		.kernel_tid = NO_ID,
	};
}

static struct writer *new_writer(struct buffers *b, const struct origin *origin,
				 struct thread *thread)
{
	struct writer *writer = NEW(struct writer);

	*writer = (struct writer){ *origin, thread, .event = event_of(b->words_class, origin) };
	writer->event.data = (const u8 *)writer->words;
	writer->event.size = sizeof(writer->words);
	writer->event.unresolved = UNRESOLVED_MARK;
	vec_push(&b->writer_list, writer);
	return writer;
}

/* Threads that had the same ids one after the other are different writers. */
static struct writer *writer_of(struct buffers *b, struct map *writers, const struct piece *piece)
{
	const struct origin *origin = &piece->origin;
	struct thread *thread =
		origin->pid_namespace ? NULL : owners_thread(b->owners, origin->tid, origin->time);
	u64 which = origin->pid_namespace * MAP_GOLDEN +
		    key_pair(thread ? thread->index : 0, piece->flags >> CHUNK_COPY_SHIFT);
	u64 key = key_pair(origin->pid, origin->tid) + which * MAP_GOLDEN;
	struct writer *writer = map_ptr(writers, key);

	if (!writer)
		map_put_ptr(writers, key, writer = new_writer(b, origin, thread));
	return writer;
}

static u64 node_time(const struct buffers *b, const struct piece *piece, u64 time)
{
	const struct node_clock *clock = &b->source->node->clock;

	return clock_convert(clock, piece->clock, clock->id, time);
}

static struct piece piece_of(const struct marks_chunk *chunk)
{
	return (struct piece){
		.clock = chunk->flags & CHUNK_TICKS ? HOST_TICKS : HOST_RAW,
		.dropped_at = chunk->dropped_at,
		.origin = { chunk->pid, chunk->tid, chunk->pid_namespace },
		.flags = chunk->flags,
	};
}

void buffers_note_recent(struct buffers *b, const struct marks_chunk *chunk)
{
	struct piece piece = piece_of(chunk);

	if (!clock_is_tied(&b->source->node->clock, piece.clock))
		return;
	piece.origin.time = node_time(b, &piece, chunk->dropped_at);
	vec_push(&b->pieces, piece);
}

void buffers_add(struct buffers *b, const struct marks_chunk *chunk, struct bytes words,
		 struct mapping *mapping)
{
	struct piece piece = piece_of(chunk);
	struct source *source = b->source;
	u64 first[1 + MARK_EXTRA_MAX], time;

	piece.words = words;
	piece.mapping = mapping;
	if (!take_mark(&words, first, &time))
		time = piece.dropped_at;
	if (!chunk->tid && (chunk->flags & CHUNK_REUSED))
		b->recycled_until = node_time(b, &piece, chunk->dropped_at);
	if (!time || chunk->tid <= 0)
		return;
	if (!clock_is_tied(&source->node->clock, piece.clock)) {
		source->untimed = "its marks cannot be put on perf's clock\n  Record without -k.";
		return;
	}

	struct event thread_ref = event_of(b->scan_class, &piece.origin);

	piece.first = time;
	piece.origin.time = thread_ref.time = node_time(b, &piece, time);
	source->total += piece.words.size;
	source->timed_events++;
	source->first_time = MIN(source->first_time, thread_ref.time);
	source->last_time = MAX(source->last_time, thread_ref.time);
	thread_scan_prepare(thread_ref.class);
	if (chunk->pid_namespace || !thread_scan_count(&thread_ref, source->name))
		vec_push(&b->pieces, piece);
}

static void give_pieces_to_writers(struct buffers *b)
{
	struct map writers = { 0 };

	vec_each(piece, &b->pieces) {
		struct writer *writer = writer_of(b, &writers, piece);
		u64 begun = piece->origin.time;

		if (!(piece->flags & CHUNK_DEFINITIONS)) {
			vec_push(&writer->pieces, *piece);
			writer->wrapped |= piece->flags & CHUNK_REUSED;
		} else {
			writer->wrapped_names |= piece->flags & CHUNK_REUSED;
			writer->names_from = MIN(writer->names_from ?: begun, begun);
		}
	}
	map_free(&writers);
	vec_free(&b->pieces);
}

/* Takes the next mark, and returns its time, or 0 after the last. */
static inline u64 take_next(struct buffers *b, struct writer *writer)
{
	if (unlikely(!writer->pieces.n))
		return 0;

	const struct piece *piece =
		&writer->pieces.at[writer->next_piece ? writer->next_piece - 1 : 0];
	u64 time;

	while (unlikely(!take_mark(&writer->rest, writer->words, &time))) {
		if (writer->rest.at) {
			mapping_consumed(piece->mapping, piece->words.at, piece->words.size);
			b->source->done += piece->words.size;
			writer->rest = (struct bytes){ 0 };
			writer->words[0] = 0;
			if ((time = piece->dropped_at))
				break;
		}
		if (writer->next_piece == writer->pieces.n)
			return 0;
		piece = &writer->pieces.at[writer->next_piece++];
		writer->rest = piece->words;
	}
	return MAX(node_time(b, piece, time), 1);
}

/* Moves to the next mark that is to be drawn. Returns false after the last. */
static bool advance(struct buffers *b, struct writer *writer)
{
	u64 time;

	do
		time = take_next(b, writer);
	while (unlikely(time < writer->from) && time);
	/* The CPU's counter may stand still for tens of ns, and a region of no length is not drawn.
	 */
	writer->event.time =
		MAX(writer->event.time + (mark_op(writer->words[0]) != MARK_MPI), time);
	return time;
}

/* In another PID namespace a thread's ids are not those that perf saw, so it gets a new thread. */
static void add_contained_thread(struct buffers *b, struct writer *writer, bool is_first)
{
	struct process *process = owners_process(b->owners, &writer->origin);

	if (is_first)
		diag_warn(
			"%s: some marks come from another PID namespace, and get rows of their own\n"
			"  Run pt-record inside the container to have them beside the kernel's events.",
			b->source->name);
	process->in_program = true;
	writer->thread = node_add_thread(b->source->node, process, writer->origin.tid);
	writer->thread->name = intern("contained");
	writer->event.thread = writer->thread;
}

static int by_first(const void *a, const void *b)
{
	return COMPARE(((const struct piece *)a)->first, ((const struct piece *)b)->first);
}

/* The time of a writer's oldest mark that can be drawn, or a little less; U64_MAX if it has none.
 */
static u64 oldest_mark(const struct buffers *b, const struct writer *writer)
{
	const struct piece *oldest = writer->pieces.at;

	return writer->pieces.n ? MAX(writer->from, node_time(b, oldest, oldest->first)) : U64_MAX;
}

/*
 * Moves to a writer's first mark in the recording, or to the gap before it. Returns false if there
 * is neither.
 */
static bool begin(struct buffers *b, struct writer *writer)
{
	struct thread *thread = writer->thread;

	writer->from = MAX(b->source->late_start, writer->wrapped_names ? writer->names_from : 0);
	if (writer->wrapped)
		vec_sort(&writer->pieces, by_first);
	if (!thread || !(writer->wrapped || writer->wrapped_names))
		return advance(b, writer);
	thread->marks_from = oldest_mark(b, writer);
	writer->event.time = MIN(MAX(thread->born + 1, b->start), thread->marks_from - 1);
	writer->event.time = MAX(writer->event.time, b->source->late_start);
	/* The gap of a thread that had ended by then would be taken for its successor's. */
	return writer->event.time < (thread->successor ? thread->successor->born : U64_MAX - 1);
}

/* A thread without marks may be one whose chunks a flight recorder has given to others. */
static void add_recycled_threads(struct buffers *b)
{
	struct map known = { 0 };

	vec_each(writer, &b->writer_list)
		map_put(&known, (uintptr_t)(*writer)->thread, true);
	vec_each(each, &b->source->node->threads) {
		struct thread *thread = *each;
		const struct origin origin = { thread->process->pid, thread->tid };

		if (thread->born < b->recycled_until && !thread->outside &&
		    !map_get(&known, (uintptr_t)thread))
			new_writer(b, &origin, thread)->wrapped = true;
	}
	map_free(&known);
}

void buffers_settle(struct buffers *b)
{
	size_t contained = 0;

	give_pieces_to_writers(b);
	if (b->recycled_until)
		add_recycled_threads(b);
	b->jobs_from = b->recycled_until;
	for (size_t i = 0; i < b->writer_list.n; i++) {
		struct writer *writer = b->writer_list.at[i];

		if (writer->wrapped_names)
			b->jobs_from = MAX(b->jobs_from, writer->names_from);
		if (writer->origin.pid_namespace && writer->pieces.n)
			add_contained_thread(b, writer, !contained++);
		if (begin(b, writer))
			heap_push(&b->order, (struct heap_entry){ writer->event.time, i, writer });
	}
}

void buffers_find_fibers(const struct buffers *b,
			 void (*found)(const void *context, struct process *process, u64 id),
			 const void *context)
{
	vec_each(each, &b->writer_list) {
		const struct writer *writer = *each;
		u64 words[1 + MARK_EXTRA_MAX], time;

		if (!writer->thread || !owners_share_pid(b->owners, &writer->origin))
			continue;
		vec_each(piece, &writer->pieces) {
			for (struct bytes rest = piece->words; take_mark(&rest, words, &time);)
				if (mark_op(words[0]) == MARK_FIBER)
					found(context, writer->thread->process,
					      words[0] & MARK_ID_MASK);
			mapping_consumed(piece->mapping, piece->words.at, piece->words.size);
		}
	}
}

u64 buffers_next_time(struct buffers *b)
{
	if (b->first_taken) {
		struct writer *writer = b->order.at->item;

		if (advance(b, writer))
			heap_replace(&b->order, (struct heap_entry){ writer->event.time,
								     b->order.at->rank, writer });
		else
			heap_pop(&b->order);
		b->first_taken = false;
	}
	return b->order.n ? b->order.at->time : U64_MAX;
}

const struct event *buffers_take(struct buffers *b)
{
	const struct writer *writer = b->order.at->item;

	b->first_taken = true;
	return &writer->event;
}

struct thread *buffers_thread(const struct buffers *b)
{
	return ((const struct writer *)b->order.at->item)->thread;
}

struct buffers buffers_copy(const struct buffers *b, struct source *source)
{
	struct buffers copy = { source, b->words_class };

	vec_each(entry, &b->order) {
		const struct writer *writer = entry->item;
		struct writer *twin = memcpy(NEW(struct writer), writer, sizeof(*writer));

		twin->event.data = (const u8 *)twin->words;
		twin->pieces = (__typeof__(twin->pieces)){ 0 };
		vec_each(piece, &writer->pieces)
			vec_push(&twin->pieces, *piece);
		vec_push(&copy.writer_list, twin);
		vec_push(&copy.order, (struct heap_entry){ entry->time, entry->rank, twin });
	}
	return copy;
}

void buffers_free(struct buffers *b)
{
	vec_each(writer, &b->writer_list) {
		vec_free(&(*writer)->pieces);
		free(*writer);
	}
	vec_free(&b->pieces);
	vec_free(&b->writer_list);
	vec_free(&b->order);
}
