#include "model/matching/channels.h"

#define CLOCK_SLACK_NS 1000 /* between the CPUs of one node */

TAILQ_HEAD(line, operation);

struct channel {
	u64 key;
	struct line sends;
	heap receives; /* that have completed, by their serial numbers */
	u32 held_by; /* the id of the posted receive that it last had to wait for */
	const struct thread *receiver; /* that posted its latest receive */
	bool is_shared; /* among receiving threads, which may race */
	LIST_ENTRY(channel) in_list;
};

static u64 key_of(const struct operation *op, s32 from, s32 tag)
{
	return mix_key(mix_key(op->communicator, key_pair(from, op->to)), (u32)tag);
}

/* A channel mostly lasts for one message, so it is used again, with its room for receives. */
static struct channel *new_channel(struct channels *all, u64 key)
{
	struct channel *channel = LIST_FIRST(&all->unused);

	if (channel)
		LIST_REMOVE(channel, in_list);
	else
		channel = NEW(struct channel);
	*channel = (struct channel){ key, .receives = channel->receives };
	TAILQ_INIT(&channel->sends);
	return channel;
}

static struct channel *channel_of(struct channels *all, struct channel_list *list,
				  const struct operation *op)
{
	u64 key = key_of(op, op->from, op->tag);
	struct channel *channel = map_ptr(&all->by_key, key);

	if (!channel) {
		map_put_ptr(&all->by_key, key, channel = new_channel(all, key));
		LIST_INSERT_HEAD(list, channel, in_list);
	}
	return channel;
}

static void drop_if_empty(struct channels *all, struct channel *channel)
{
	if (channel->receives.n || !TAILQ_EMPTY(&channel->sends))
		return;
	map_remove(&all->by_key, channel->key);
	LIST_REMOVE(channel, in_list);
	LIST_INSERT_HEAD(&all->unused, channel, in_list);
}

/* A receive that was posted before this one, fits its message, and has not completed; or NULL. */
static struct operation *find_earlier(const struct channels *all, const struct operation *receive)
{
	for (unsigned any = 0; any < 4 && all->posted.n; any++) {
		const struct line *line =
			map_ptr(&all->posted, key_of(receive, any & 1 ? STEP_ANY : receive->from,
						     any & 2 ? STEP_ANY : receive->tag));

		if (line && TAILQ_FIRST(line)->serial < receive->serial)
			return TAILQ_FIRST(line);
	}
	return NULL;
}

/* By one clock the receive was over before the send began, so it got another message. */
static bool is_too_late(const struct operation *send, const struct operation *receive)
{
	return receive->completed + CLOCK_SLACK_NS < send->began &&
	       send->starter->process->node == receive->completer->process->node;
}

/* The two do not fit if threads have raced on the channel. Both then go, so the rest stay in step.
 */
static void pair_up(struct channels *all, struct channel *channel, struct operation *send,
		    struct operation *receive)
{
	bool fits = (receive->bytes == send->bytes || receive->bytes == STEP_ANY_SIZE) &&
		    !is_too_late(send, receive);
	enum outcome outcome = fits ? OUTCOME_MATCHED : OUTCOME_UNMATCHED;

	if (fits)
		tell_listener(all->listener, match, send, receive);
	if (receive->kind != STEP_PROBED) {
		TAILQ_REMOVE(&channel->sends, send, in_line);
		operation_settle(all->listener, send, outcome);
	}
	operation_settle(all->listener, receive, outcome);
}

static void drain(struct channels *all, struct channel *channel)
{
	while (channel->receives.n && !TAILQ_EMPTY(&channel->sends)) {
		struct operation *receive = channel->receives.at->item;
		struct operation *earlier = find_earlier(all, receive);

		if (earlier) {
			if (channel->held_by != earlier->id)
				vec_push(&earlier->held_up, channel->key);
			channel->held_by = earlier->id;
			return;
		}
		heap_pop(&channel->receives);
		/* Without a race, it got a message whose send was not recorded. */
		if (!channel->is_shared && is_too_late(TAILQ_FIRST(&channel->sends), receive)) {
			operation_settle(all->listener, receive, OUTCOME_UNMATCHED);
			continue;
		}
		// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow TAILQ_REMOVE()
		pair_up(all, channel, TAILQ_FIRST(&channel->sends), receive);
	}
	drop_if_empty(all, channel);
}

void channels_add_send(struct channels *all, struct channel_list *list, struct operation *send)
{
	send->channel = channel_of(all, list, send);
	TAILQ_INSERT_TAIL(&send->channel->sends, send, in_line);
	drain(all, send->channel);
}

void channels_add_receive(struct channels *all, struct channel_list *list,
			  struct operation *receive)
{
	struct channel *channel = channel_of(all, list, receive);

	channel->is_shared |= channel->receiver && channel->receiver != receive->starter;
	channel->receiver = receive->starter;
	heap_push(&channel->receives, (struct heap_entry){ receive->serial, 0, receive });
	drain(all, channel);
}

void channels_cancel_send(struct channels *all, struct operation *send)
{
	TAILQ_REMOVE(&send->channel->sends, send, in_line);
	drop_if_empty(all, send->channel);
}

static void flush_channel(struct channels *all, struct channel *channel)
{
	for (struct operation *send = TAILQ_FIRST(&channel->sends), *next; send; send = next) {
		next = TAILQ_NEXT(send, in_line);
		operation_settle(all->listener, send, OUTCOME_UNMATCHED);
	}
	vec_each(entry, &channel->receives)
		operation_settle(all->listener, entry->item, OUTCOME_UNMATCHED);
	TAILQ_INIT(&channel->sends);
	channel->receives.n = 0;
	drop_if_empty(all, channel);
}

void channels_flush(struct channels *all, struct channel_list *list)
{
	for (struct channel *channel = LIST_FIRST(list), *next; channel; channel = next) {
		next = LIST_NEXT(channel, in_list);
		flush_channel(all, channel);
	}
}

void channels_post(struct channels *all, struct operation *receive)
{
	u64 key = key_of(receive, receive->from, receive->tag);
	struct line *line = map_ptr(&all->posted, key);

	if (!line) {
		map_put_ptr(&all->posted, key, line = spares_take(&all->lines, sizeof(*line)));
		TAILQ_INIT(line);
	}
	TAILQ_INSERT_TAIL(line, receive, in_line);
	receive->is_posted = true;
}

void channels_unpost(struct channels *all, struct operation *receive)
{
	u64 key = key_of(receive, receive->from, receive->tag);
	struct line *line = map_ptr(&all->posted, key);

	TAILQ_REMOVE(line, receive, in_line);
	receive->is_posted = false;
	if (TAILQ_EMPTY(line)) {
		map_remove(&all->posted, key);
		spares_give(&all->lines, line);
	}
}

void channels_wake(struct channels *all, const u64 *keys, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct channel *channel = map_ptr(&all->by_key, keys[i]);

		if (channel)
			drain(all, channel);
	}
}

void channels_free(struct channels *all)
{
	for (struct channel *channel = LIST_FIRST(&all->unused), *next; channel; channel = next) {
		next = LIST_NEXT(channel, in_list);
		vec_free(&channel->receives);
		free(channel);
	}
	spares_free(&all->lines);
	map_free(&all->by_key);
	map_free(&all->posted);
}
