#include "model/resolve/mark_reader.h"

#include "lib/formats/marks.h"
#include "model/resolve/openmp.h"

static void describe_region(const struct event *event, buffer *out)
{
	const struct mark_payload *mark = (const void *)event->data;

	if (mark->channel->text)
		buffer_printf(out, "[%s%s%s]%s", mark->channel->detail,
			      *mark->channel->detail ? ": " : "", mark->channel->text,
			      mark->name ? " " : "");
	if (mark->name)
		buffer_printf(out, "%s%s", mark->name->text, mark->waiting ? " (waiting)" : "");
}

static void describe_name(const struct event *event, buffer *out)
{
	const struct mark_payload *mark = (const void *)event->data;

	buffer_printf(out, "%s", mark->name ? mark->name->text : "the thread itself");
}

static void describe_address(const struct event *event, buffer *out)
{
	buffer_printf(out, "%#llx",
		      ((const struct mark_payload *)(const void *)event->data)->address);
}

static void describe_amount(const struct event *event, buffer *out)
{
	const struct mark_payload *mark = (const void *)event->data;

	buffer_printf(out, "%s %.15g%s%s", mark->name->text, mark->amount,
		      *mark->name->detail ? " " : "", mark->name->detail);
}

static const struct {
	const char *name;
	void (*describe)(const struct event *event, buffer *out); /* NULL if it is silent */
} classes[MARK_CLASSES] = {
	[CLASS_BEGIN] = { "mark:begin", describe_region },
	[CLASS_END] = { "mark:end", describe_region },
	[CLASS_INSTANT] = { "mark:instant", describe_name },
	[CLASS_ADDRESS] = { "mark:address", describe_address },
	[CLASS_SET] = { "mark:set", describe_amount },
	[CLASS_ADD] = { "mark:add", describe_amount },
	[CLASS_FIBER] = { "mark:fiber", describe_name },
	[CLASS_JOB_BEGIN] = { "mark:job_begin", describe_name },
	[CLASS_JOB_END] = { "mark:job_end", describe_name },
	[CLASS_DEPENDENCE_BEGIN] = { "mark:dependence_begin" },
	[CLASS_DEPENDENCE_END] = { "mark:dependence_end" },
	[CLASS_MARKS_LOST] = { "mark:lost" },
	[CLASS_WORDS] = { "mark:words" },
};

void mark_reader_init(struct mark_reader *reader, struct node *node)
{
	*reader = (struct mark_reader){ node, .ids.node = node };
	reader->plain_channel = mark_name_new(node, NULL, "");
	for (enum mark_class i = 0; i < MARK_CLASSES; i++) {
		reader->classes[i] =
			class_new(node, classes[i].name, classes[i].describe ? 0 : CLASS_SILENT);
		reader->classes[i]->describe = classes[i].describe;
	}
	reader->classes[CLASS_WORDS]->mark_reader = reader;
}

void mark_reader_free(struct mark_reader *reader)
{
	mark_ids_free(&reader->ids);
	readings_free(&reader->readings);
	ptwrites_free(&reader->ptwrites);
	openmp_free(reader->openmp);
}

/* The thread, unlike its ids, tells apart processes that had the same pid. */
static bool take_openmp(struct mark_reader *reader, const struct event *like, const u64 *words,
			struct event_queue *queue)
{
	struct event with_thread = *like;

	with_thread.thread = like->thread ?: node_thread(reader->node, NULL, like->tid);
	return reader->openmp && openmp_take_mark(reader->openmp, &with_thread, words, queue);
}

static bool take_mpi(const struct mark_reader *reader, const struct event *like, const u64 *words,
		     struct event_queue *queue)
{
	const struct mpi_step step = mpi_step_unpack(words);

	if (!reader->mpi_step || !step.kind || step.kind >= STEP_KINDS)
		return false;
	event_queue_add(queue, like, reader->mpi_step)->step = step;
	return true;
}

/* Queues the events of a whole mark, with the time and the thread of @like. */
static ALWAYS_INLINE void interpret(struct mark_reader *reader, const struct event *like,
				    const u64 *words, struct event_queue *queue)
{
	enum mark_op op = mark_op(words[0]);
	u64 id = words[0] & MARK_ID_MASK;
	struct mark_payload mark = { .channel = reader->plain_channel,
				     .depth = NO_ID,
				     .address = words[1] };
	enum mark_class class;

	if (unlikely(reader->readings.held.n) && op != MARK_READING && op != MARK_MPI)
		readings_release(&reader->readings, like, queue);
	switch (op) {
	case MARK_READING:
		reader->damaged += !readings_hold(&reader->readings, like, id, words[1]);
		return;
	case MARK_BEGIN:
	case MARK_BEGIN_WAITING:
	case MARK_END:
		class = op == MARK_END ? CLASS_END : CLASS_BEGIN;
		mark.name = op == MARK_END ? NULL : mark_ids_find(&reader->ids, id);
		mark.waiting = op == MARK_BEGIN_WAITING;
		if (mark.waiting && words[1])
			mark.site = mark_ids_find(&reader->ids, words[1]);
		if (mark_depth(words[0]) != MARK_DEPTH_UNKNOWN)
			mark.depth = (s32)mark_depth(words[0]);
		break;
	case MARK_CHANNEL_BEGIN:
	case MARK_CHANNEL_END:
		class = op == MARK_CHANNEL_END ? CLASS_END : CLASS_BEGIN;
		mark.channel = mark_ids_find(&reader->ids, id);
		mark.name = op == MARK_CHANNEL_END ? NULL : mark_ids_find(&reader->ids, words[1]);
		break;
	case MARK_INSTANT:
		class = CLASS_INSTANT;
		mark.name = mark_ids_find(&reader->ids, id);
		break;
	case MARK_SET:
	case MARK_ADD:
		class = op == MARK_SET ? CLASS_SET : CLASS_ADD;
		mark.name = mark_ids_find(&reader->ids, id);
		break;
	case MARK_ADDRESS:
		class = CLASS_ADDRESS;
		break;
	case MARK_FIBER:
		class = CLASS_FIBER;
		mark.name = id ? mark_ids_find(&reader->ids, id) : NULL;
		break;
	case MARK_OPENMP:
		reader->damaged += !take_openmp(reader, like, words, queue);
		return;
	case MARK_MPI:
		reader->damaged += !take_mpi(reader, like, words, queue);
		return;
	default:
		reader->damaged++;
		return;
	}
	event_queue_add(queue, like, reader->classes[class])->mark = mark;
}

void mark_reader_take_words(struct mark_reader *reader, const struct event *event,
			    struct event_queue *queue)
{
	const u64 *words = (const void *)event->data;

	if (likely(words[0]))
		interpret(reader, event, words, queue);
	else
		event_queue_add(queue, event, reader->classes[CLASS_MARKS_LOST]);
	/* Some of OpenMP's marks draw nothing, but the trace still lasts up to them. */
	if (reader->openmp && !queue->events.n)
		event_queue_add(queue,
				&(struct event){ event->time, .cpu = NO_ID, .pid = NO_ID,
						 .tid = NO_ID, .kernel_tid = NO_ID },
				event->class);
}

/* A switch must be missing, so the word may come from any thread that is not seen elsewhere. */
static void lose_unseen_threads(const struct mark_reader *reader, const struct event *word,
				struct event_queue *queue)
{
	const struct event no_thread = { word->time, .cpu = word->cpu, .pid = NO_ID, .tid = NO_ID,
					 .kernel_tid = NO_ID };

	event_queue_add(queue, &no_thread, reader->classes[CLASS_MARKS_LOST]);
}

void mark_reader_take_ptwrite(struct mark_reader *reader, const struct event *event,
			      struct event_queue *queue)
{
	if (!ptwrites_is_site(&reader->ptwrites, event->ip)) {
		event_queue_copy(queue, event);
		return;
	}

	u64 word = load64(event->data + sizeof(u32)), words[1 + MARK_EXTRA_MAX];
	struct event like = *event;

	like.thread = node_thread(reader->node, NULL, event->tid);
	if (!like.thread) {
		lose_unseen_threads(reader, event, queue);
		return;
	}
	switch (ptwrites_take(&reader->ptwrites, like.thread, event->ip, word, words)) {
	case PTWRITE_WHOLE:
		interpret(reader, &like, words, queue);
		break;
	case PTWRITE_PARTIAL:
		break;
	case PTWRITE_HEADLESS:
		/* The lost mark may undo what a signal handler's marks have said since the gap. */
		event_queue_add(queue, &like, reader->classes[CLASS_MARKS_LOST]);
		break;
	case PTWRITE_STRAY:
		/* It is either this process's own PTWRITE, or a mark of another process. */
		event_queue_copy(queue, event);
		lose_unseen_threads(reader, event, queue);
		break;
	}
}
