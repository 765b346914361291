#include "model/matching/matcher.h"

static struct rank *rank_at(struct matcher *m, s32 number)
{
	struct rank *rank = map_ptr(&m->ranks, (u32)number);

	if (!rank) {
		map_put_ptr(&m->ranks, (u32)number, rank = NEW(struct rank));
		rank->number = number;
	}
	return rank;
}

/* NULL if the process has no steps. */
static struct rank *rank_for(const struct matcher *m, const struct process *process)
{
	return process->mpi && process->mpi->rank >= 0 ? map_ptr(&m->ranks, process->mpi->rank)
						       : NULL;
}

static struct pair *pair_of(struct matcher *m, const struct operation *op)
{
	struct pair *pair = map_ptr(&m->pairs, key_pair(op->from, op->to));

	if (!pair)
		map_put_ptr(&m->pairs, key_pair(op->from, op->to),
			    pair = pair_new(rank_at(m, op->from), rank_at(m, op->to)));
	return pair;
}

static u32 take_id(struct matcher *m)
{
	return ++m->latest_id ?: ++m->latest_id;
}

static void add_process(struct matcher *m, const struct process *process)
{
	const struct membership *world = map_ptr(&process->mpi->communicators, WORLD_NUMBER);
	struct rank *rank = rank_at(m, process->mpi->rank);

	m->job_size = MAX(m->job_size, world ? world->size : 0);
	m->n_recorded += !rank->is_recorded;
	rank->is_recorded = true;
	map_each(slot, &process->mpi->communicators)
		meetings_add_member(&m->meetings, slot->ptr, process);
}

void matcher_open(struct matcher *m, const struct model *model, struct match_listener *listener)
{
	*m = (struct matcher){ listener, .channels = { listener }, .meetings = { listener } };
	vec_each(node, &model->nodes)
		vec_each(process, &(*node)->processes)
			if ((*process)->mpi && (*process)->mpi->rank >= 0)
				add_process(m, *process);
}

static void count_posted(struct rank *rank, const struct operation *receive, int change)
{
	if (receive->flags & STEP_BLOCKING)
		return;

	u64 count = map_get(&rank->posted, receive->communicator) + change;

	if (count)
		map_put(&rank->posted, receive->communicator, count);
	else
		map_remove(&rank->posted, receive->communicator);
}

static void unpost(struct matcher *m, struct rank *rank, struct operation *receive)
{
	if (!receive->is_posted)
		return;
	channels_unpost(&m->channels, receive);
	count_posted(rank, receive, -1);
}

/* Ends an operation that is no longer open, and that no call has been seen to complete. */
static void give_up(struct matcher *m, struct rank *rank, struct operation *op, bool is_cancelled)
{
	op->is_completed = true;
	if (op->kind == STEP_POST) {
		unpost(m, rank, op);
		channels_wake(&m->channels, op->held_up.at, op->held_up.n);
		vec_free(&op->held_up);
		op->outcome = OUTCOME_CANCELLED;
	} else if (op->kind == STEP_COLLECTIVE) {
		meetings_leave(&m->meetings, op);
	} else if (is_cancelled && op->outcome != OUTCOME_MATCHED) {
		if (op->outcome == OUTCOME_OPEN)
			channels_cancel_send(&m->channels, op);
		op->outcome = OUTCOME_CANCELLED;
	}
	operation_release(m->listener, op);
}

static void drop_flights(struct matcher *m, struct rank *rank)
{
	vec_each(pair, &rank->pairs)
		pair_lose_step(&m->channels, *pair);
	map_each(slot, &rank->open)
		give_up(m, rank, slot->ptr, false);
	map_clear(&rank->open);
}

void matcher_flush(struct matcher *m)
{
	map_each(slot, &m->ranks)
		drop_flights(m, slot->ptr);
	meetings_flush(&m->meetings);
}

static void forget_job(struct matcher *m)
{
	matcher_flush(m);
	map_each(slot, &m->ranks) {
		struct rank *rank = slot->ptr;

		rank->process = NULL;
		rank->is_finished = false;
		rank->pairs.n = 0;
	}
	map_free_all(&m->pairs);
	m->is_confused = false;
}

void matcher_free(struct matcher *m)
{
	struct match_listener nobody = { 0 };

	m->listener = m->channels.listener = m->meetings.listener = &nobody;
	forget_job(m);
	map_each(slot, &m->ranks) {
		struct rank *rank = slot->ptr;

		vec_free(&rank->pairs);
		map_free(&rank->open);
		map_free(&rank->posted);
	}
	map_free_all(&m->ranks);
	channels_free(&m->channels);
	meetings_free(&m->meetings);
	spares_free(&m->operations);
	*m = (struct matcher){ 0 };
}

void matcher_lose(struct matcher *m, const struct process *process)
{
	struct rank *rank = rank_for(m, process);

	if (!rank || rank->is_in_gap || (rank->process && rank->process != process))
		return;
	m->has_gaps = rank->has_lost = rank->is_in_gap = true;
	drop_flights(m, rank);
}

void matcher_suspect_gaps(struct matcher *m)
{
	m->has_gaps = true;
	map_each(slot, &m->ranks)
		((struct rank *)slot->ptr)->has_lost = true;
}

void matcher_finish(struct matcher *m, const struct process *process)
{
	struct rank *rank = rank_for(m, process);

	if (!rank || rank->process != process || rank->is_finished)
		return;
	rank->is_finished = true;
	if (!--m->n_live)
		forget_job(m);
}

void matcher_enter(struct matcher *m, struct caller *caller)
{
	const struct process *process = caller->thread->process;
	struct rank *rank = rank_for(m, process);

	caller->at_return.n = 0;
	if (rank && !rank->process) {
		rank->process = process;
		m->n_live++;
	}
	if (rank && rank->process != process && !m->is_confused) {
		m->is_confused = m->was_confused = true;
		matcher_flush(m);
		matcher_suspect_gaps(m);
	}
	if (rank)
		rank->is_in_gap = false;
	if (!rank || m->is_confused)
		tell_listener(m->listener, doubt, caller->thread);
}

/* What a step is taken with. */
struct taking {
	struct matcher *m;
	struct caller *caller;
	struct rank *rank;
	const struct mpi_step *step;
	u64 time;
};

static void doubt(const struct taking *t)
{
	tell_listener(t->m->listener, doubt, t->caller->thread);
}

static const struct membership *membership_of(const struct taking *t)
{
	return map_ptr(&t->caller->thread->process->mpi->communicators, t->step->communicator);
}

static struct operation *new_operation(const struct taking *t, enum mpi_step_kind kind)
{
	const struct mpi_step *step = t->step;
	struct operation *op = spares_take(&t->m->operations, sizeof(*op));

	*op = (struct operation){
		.kind = kind,
		.flags = step->flags,
		.id = take_id(t->m),
		.from = kind == STEP_SEND ? t->rank->number : step->peer,
		.to = kind == STEP_SEND ? step->peer : t->rank->number,
		.tag = step->tag,
		.communicator = membership_of(t)->id,
		.serial = step->serial,
		.bytes = step->bytes,
		.starter = t->caller->thread,
		.began = t->time,
		.spares = &t->m->operations,
	};
	return op;
}

static void begin(const struct taking *t, struct operation *op)
{
	op->has_begun = true;
	map_put_ptr(&t->rank->open, op->serial, op);
	tell_listener(t->m->listener, begin, op);
}

static void complete_at_return(const struct taking *t)
{
	if (t->step->flags & STEP_BLOCKING)
		vec_push(&t->caller->at_return,
			 (struct mpi_step){ STEP_DONE, .serial = t->step->serial });
}

static void begin_send(const struct taking *t)
{
	struct operation *send = new_operation(t, STEP_SEND);

	begin(t, send);
	pair_send(&t->m->channels, pair_of(t->m, send), send, t->step->ordinal);
	complete_at_return(t);
}

static void begin_receive(const struct taking *t)
{
	struct operation *receive = new_operation(t, STEP_POST);

	begin(t, receive);
	channels_post(&t->m->channels, receive);
	count_posted(t->rank, receive, 1);
}

static void begin_collective(const struct taking *t)
{
	const struct membership *member = membership_of(t);
	struct operation *op = new_operation(t, STEP_COLLECTIVE);

	op->outcome = OUTCOME_MATCHED;
	op->part.shape = t->step->ordinal < SHAPES ? t->step->ordinal : SHAPE_ALL;
	op->part.place = member->place;
	op->part.root = t->step->peer;
	meetings_enter(&t->m->meetings, op, member->size, t->step->tag, take_id(t->m),
		       t->m->has_gaps);
	begin(t, op);
	complete_at_return(t);
}

static void add_source(const struct taking *t)
{
	struct operation *op = map_ptr(&t->rank->open, t->step->serial);

	if (op && op->kind == STEP_COLLECTIVE)
		vec_push(&op->part.sources, t->step->peer);
}

/* Whether a step that begins an operation can be believed. */
static bool may_begin(const struct taking *t)
{
	if (membership_of(t) && !map_get(&t->rank->open, t->step->serial))
		return true;
	doubt(t);
	return false;
}

void matcher_take(struct matcher *m, struct caller *caller, const struct mpi_step *step, u64 time)
{
	const struct taking t = { m, caller, rank_for(m, caller->thread->process), step, time };

	if (!t.rank || m->is_confused)
		return;
	switch (step->kind) {
	case STEP_SEND:
		if (may_begin(&t))
			begin_send(&t);
		break;
	case STEP_POST:
		if (may_begin(&t))
			begin_receive(&t);
		break;
	case STEP_COLLECTIVE:
		if (may_begin(&t))
			begin_collective(&t);
		break;
	case STEP_VOLUME:
		break;
	case STEP_SOURCE:
		add_source(&t);
		break;
	case STEP_UNKNOWN:
		doubt(&t);
		break;
	default:
		if (step->kind == STEP_RECEIVED && (step->flags & STEP_BLOCKING) && may_begin(&t))
			begin_receive(&t);
		vec_push(&caller->at_return, *step);
	}
}

/* Takes the step's operation out of those that are open. NULL if its beginning was not seen. */
static struct operation *take_open(const struct taking *t)
{
	struct operation *op = map_ptr(&t->rank->open, t->step->serial);

	map_remove(&t->rank->open, t->step->serial);
	return op;
}

static void complete(const struct taking *t, struct operation *op)
{
	op->is_completed = true;
	op->completer = t->caller->thread;
	op->completed = t->time;
	tell_listener(t->m->listener, complete, op);
}

static void end_receive(const struct taking *t, struct operation *receive)
{
	const struct mpi_step *step = t->step;
	struct channels *channels = &t->m->channels;
	__typeof__(receive->held_up) held_up = receive->held_up;

	unpost(t->m, t->rank, receive);
	receive->from = step->peer;
	receive->tag = step->tag;
	receive->bytes = step->bytes;
	complete(t, receive);
	pair_receive(channels, pair_of(t->m, receive), receive, step->ordinal,
		     step->open > map_get(&t->rank->posted, receive->communicator));
	channels_wake(channels, held_up.at, held_up.n);
	vec_free(&held_up);
}

static void end_other(const struct taking *t, struct operation *op)
{
	complete(t, op);
	if (op->kind == STEP_COLLECTIVE) {
		const struct process *late =
			t->m->has_gaps ? NULL : meetings_absentee(&t->m->meetings, op);

		if (late)
			tell_listener(t->m->listener, overtake, op, late);
		meetings_leave(&t->m->meetings, op);
	}
	operation_release(t->m->listener, op);
}

/* The receive stays posted for good, so no later one on its communicator is matched. */
static void abandon_receive(const struct taking *t, const struct operation *receive)
{
	t->rank->has_lost = true;
	vec_each(pair, &t->rank->pairs)
		if ((*pair)->to == t->rank && (!receive || receive->from == STEP_ANY ||
					       receive->from == (*pair)->from->number))
			pair_lose_step(&t->m->channels, *pair);
}

static void take_at_return(const struct taking *t)
{
	enum mpi_step_kind kind = t->step->kind;
	struct operation *op = take_open(t);
	bool is_receive = op && op->kind == STEP_POST;

	if (kind == STEP_ABANDONED)
		abandon_receive(t, op);
	if (kind == STEP_RECEIVED && is_receive)
		end_receive(t, op);
	else if (kind == STEP_DONE && op && !is_receive)
		end_other(t, op);
	else if (op)
		give_up(t->m, t->rank, op, kind == STEP_CANCELLED);
	else if ((kind == STEP_RECEIVED || kind == STEP_PROBED) && membership_of(t))
		end_receive(t, new_operation(t, kind == STEP_PROBED ? STEP_PROBED : STEP_POST));
	else if (kind != STEP_FREED && kind != STEP_CANCELLED)
		doubt(t);
}

void matcher_return(struct matcher *m, struct caller *caller, u64 time)
{
	struct rank *rank = rank_for(m, caller->thread->process);

	for (size_t i = 0; rank && i < caller->at_return.n && !m->is_confused; i++)
		take_at_return(&(struct taking){ m, caller, rank, &caller->at_return.at[i], time });
	caller->at_return.n = 0;
}
