/* A mark's words as events, whichever way they came. */
#include "decode/marks/parts.h"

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
	[CLASS_DUE] = { "mark:due" },
};

void interpret_prepare(struct marks *marks)
{
	for (enum mark_class i = 0; i < MARK_CLASSES; i++) {
		marks->classes[i] = class_new(marks->source.node, classes[i].name,
					      classes[i].describe ? 0 : CLASS_SILENT);
		marks->classes[i]->describe = classes[i].describe;
	}
}

struct made *outbox_add(struct outbox *outbox, const struct event *like, struct event_class *class)
{
	vec_push(&outbox->events, (struct made){ *like });

	struct made *made = vec_last(&outbox->events);

	made->event.class = class;
	made->event.data = NULL;
	made->event.size = sizeof(made->mark);
	return made;
}

const struct event *outbox_next(struct outbox *outbox)
{
	if (outbox->next == outbox->events.n) {
		outbox->next = outbox->events.n = 0;
		return NULL;
	}

	struct made *made = &outbox->events.at[outbox->next++];

	made->event.data = made->event.data ?: (const u8 *)&made->mark;
	return &made->event;
}

void interpret(struct marks *marks, const struct event *like, const u64 *words,
	       struct outbox *outbox)
{
	enum mark_op op = mark_op(words[0]);
	u64 id = words[0] & MARK_ID_MASK;
	struct mark_payload mark = { .channel = marks->plain_channel,
				     .depth = NO_ID,
				     .address = words[1] };
	enum mark_class class;

	if (unlikely(marks->held.n) && op != MARK_READING)
		readings_release(marks, like, outbox);
	switch (op) {
	case MARK_READING:
		readings_hold(marks, like, id, words[1]);
		return;
	case MARK_BEGIN:
	case MARK_BEGIN_WAITING:
	case MARK_END:
		class = op == MARK_END ? CLASS_END : CLASS_BEGIN;
		mark.name = op == MARK_END ? NULL : definitions_name(marks, id);
		mark.waiting = op == MARK_BEGIN_WAITING;
		if (mark_depth(words[0]) != MARK_DEPTH_UNKNOWN)
			mark.depth = (s32)mark_depth(words[0]);
		break;
	case MARK_CHANNEL_BEGIN:
	case MARK_CHANNEL_END:
		class = op == MARK_CHANNEL_END ? CLASS_END : CLASS_BEGIN;
		mark.channel = definitions_name(marks, id);
		mark.name = op == MARK_CHANNEL_END ? NULL : definitions_name(marks, words[1]);
		break;
	case MARK_INSTANT:
	case MARK_SET:
	case MARK_ADD:
		class = op == MARK_INSTANT ? CLASS_INSTANT : op == MARK_SET ? CLASS_SET : CLASS_ADD;
		mark.name = definitions_name(marks, id);
		break;
	case MARK_ADDRESS:
		class = CLASS_ADDRESS;
		break;
	case MARK_FIBER:
		class = CLASS_FIBER;
		mark.name = id ? definitions_name(marks, id) : NULL;
		break;
	case MARK_OPENMP:
		openmp_interpret(marks, like, words, outbox);
		return;
	default:
		marks->damaged++;
		return;
	}
	outbox_add(outbox, like, marks->classes[class])->mark = mark;
}
