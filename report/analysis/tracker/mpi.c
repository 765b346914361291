#include "report/analysis/tracker/mpi.h"

#include "model/mpi.h"
#include "report/analysis/tracker/ideal.h"

/* A thread came to a call: really, and on the ideal network. */
struct arrival {
	u32 row; /* 0 if that was before the trace began */
	u64 time;
	struct stamp ideal;
	struct point *point; /* for the critical path, or NULL */
};

/* It is told of once it has returned, and all its partners are known. */
struct open_call {
	struct mpi_call_end fact;
	unsigned missing; /* partners, and 1 until it returns */
	u64 last_arrival;
	struct {
		u32 row;
		u64 time;
	} last_sender;
	bool has_partners;
	struct stamp entry;
	struct moment *exit;
	struct linked_call linked;
};

struct calling_thread {
	struct tracked_thread *thread;
	struct open_call *call; /* that it is in, or NULL */
	u64 site;
	/* Its latest entry or return up to MPI_Finalize: really, and on the ideal network. */
	u64 time;
	struct stamp ideal;
	bool has_finalized;
};

struct flight {
	struct arrival own, partner;
	bool is_matched, is_unposted;
	unsigned flags; /* of its ANNOTATION_MPI_AWAIT */
	struct open_call *waiter; /* that has completed it before its partner was known */
	bool is_counted; /* it is a send that began in the trace */
	struct mpi_message message;
};

struct gathering {
	struct map members; /* a struct arrival by place */
	struct arrival last; /* its ideal time is the latest of all members' so far */
	bool is_sealed;
};

static struct calling_thread *thread_of(struct mpi_tracker *t, struct tracked_thread *thread)
{
	struct calling_thread *own = map_ptr(&t->threads, thread->row);

	if (unlikely(!own)) {
		map_put_ptr(&t->threads, thread->row, own = NEW(struct calling_thread));
		own->thread = thread;
	}
	return own;
}

static void *entry_of(struct map *map, u32 id, size_t size)
{
	void *entry = map_ptr(map, id);

	if (!entry)
		map_put_ptr(map, id, entry = xcalloc(1, size));
	return entry;
}

static struct flight *flight_of(struct mpi_tracker *t, u32 id)
{
	struct flight *flight = map_ptr(&t->operations, id);

	if (!flight)
		map_put_ptr(&t->operations, id, flight = spares_take(&t->flights, sizeof(*flight)));
	return flight;
}

/* In an exchange a partner is late for both halves, and the message that is needed is its own. */
static void split(struct open_call *call)
{
	struct mpi_call_end *fact = &call->fact;

	fact->late_ns = MIN(call->last_arrival, fact->end) - fact->begin;
	if (fact->state == LATE_RECEIVER && call->last_sender.row == fact->late_row &&
	    call->last_arrival - call->last_sender.time <= fact->late_ns / 10)
		fact->state = LATE_SENDER;
}

static bool has_found_nothing(const struct open_call *call)
{
	enum mpi_kind kind = mpi_call_kind(call->fact.call);

	return !call->has_partners && (kind == KIND_TEST || kind == KIND_IPROBE);
}

static void drop_arrival(const struct mpi_tracker *t, struct arrival *arrival)
{
	stamp_drop(&arrival->ideal);
	if (arrival->point)
		point_drop(&t->links->graph, &arrival->point);
}

/* A call that is not understood takes as long on the ideal network as it did. */
static void count_down(struct mpi_tracker *t, struct open_call *call)
{
	struct mpi_call_end *fact = &call->fact;

	if (--call->missing)
		return;

	struct stamp exit =
		stamp_after(call->entry, fact->is_unknown ? fact->end - fact->begin : 0);

	moment_follow(call->exit, exit);
	moment_seal(call->exit);
	stamp_drop(&exit);
	stamp_drop(&call->entry);
	stamp_drop(&(struct stamp){ call->exit });
	fact->found_nothing = has_found_nothing(call);
	links_free_call(t->links, &call->linked);
	if (fact->late_row && !fact->is_unknown)
		split(call);
	tell(t->to, mpi_call_end, fact);
	spares_give(&t->calls, call);
}

/*
 * A sender that has returned before its receiver came has not waited for it. A receiver must have,
 * if only the clocks are off, but the ideal run follows nothing backwards in time.
 */
static void depend(struct mpi_tracker *t, struct open_call *call, const struct arrival *on,
		   enum wait_state state, bool is_needed)
{
	struct mpi_call_end *fact = &call->fact;

	if (on->time > fact->end && state == LATE_RECEIVER)
		return;
	links_call_needs(t->links, &call->linked, on->point, !is_needed, fact->end);
	if (is_needed && on->time < fact->end)
		moment_follow(call->exit, on->ideal);
	if (state == LATE_SENDER && on->row != fact->thread->row &&
	    on->time > call->last_sender.time) {
		call->last_sender.row = on->row;
		call->last_sender.time = on->time;
	}
	if (on->row && on->row != fact->thread->row &&
	    on->time > MAX(fact->begin, call->last_arrival)) {
		call->last_arrival = on->time;
		fact->late_row = on->row;
		fact->state = state;
	}
}

static void enter_call(struct mpi_tracker *t, struct calling_thread *own, enum mpi_call number,
		       u64 now)
{
	struct open_call *call = own->call = spares_take(&t->calls, sizeof(*call));
	enum mpi_kind kind = mpi_call_kind(number);

	call->fact =
		(struct mpi_call_end){ own->thread, number, own->site, now,
				       .is_unknown = kind == KIND_START || kind == KIND_FINISH };
	call->missing = 1;
	call->entry = stamp_after(own->ideal, now - own->time);
	call->exit = moment_new();
	links_enter_call(t->links, &call->linked, own->thread, kind, now);
	if (!own->has_finalized) {
		stamp_drop(&own->ideal);
		own->ideal = stamp_after(call->entry, 0);
		own->time = now;
	}
	own->has_finalized |= kind == KIND_FINISH;
}

static enum call_outcome outcome_of(const struct open_call *call)
{
	if (call->fact.is_unknown)
		return CALL_NOT_UNDERSTOOD;
	return has_found_nothing(call) ? CALL_FOUND_NOTHING : CALL_UNDERSTOOD;
}

static void leave_call(struct mpi_tracker *t, struct calling_thread *own, u64 now)
{
	struct open_call *call = own->call;

	own->call = NULL;
	call->fact.end = now;
	links_leave_call(t->links, &call->linked, outcome_of(call), call->missing - 1, now);
	if (!own->has_finalized) {
		stamp_drop(&own->ideal);
		own->ideal = stamp_after((struct stamp){ call->exit }, 0);
		own->time = now;
	}
	count_down(t, call);
}

void mpi_take_value(struct mpi_tracker *t, struct tracked_thread *thread, const struct record *r)
{
	struct calling_thread *own = thread_of(t, thread);

	if (r->type == TYPE_MPI_SITE) {
		own->site = r->value;
		if (own->call && r->value)
			own->call->fact.site = r->value;
		return;
	}
	if (own->call && !r->value)
		leave_call(t, own, r->time);
	/* No annotation has told of a call that was under way when the trace began. */
	if (!own->call && r->value)
		enter_call(t, own, r->value, r->time);
}

static struct arrival arrival_in(const struct mpi_tracker *t, const struct open_call *call, u64 now)
{
	return (struct arrival){ call->fact.thread->row, now, stamp_after(call->entry, 0),
				 links_point(t->links, call->fact.thread, now) };
}

static struct arrival copy_of(const struct arrival *arrival)
{
	return (struct arrival){ arrival->row, arrival->time, stamp_after(arrival->ideal, 0),
				 point_hold(arrival->point) };
}

static void begin_flight(struct mpi_tracker *t, const struct open_call *call,
			 const struct record *r)
{
	struct flight *flight = flight_of(t, r->value);

	flight->own = arrival_in(t, call, r->time);
	point_open(flight->own.point);
	flight->is_counted = r->to_row & MPI_IS_SEND;
	flight->message = (struct mpi_message){ t->ranks >> 32, (u32)t->ranks, t->bytes,
						.sender = flight->own.row, .sent = r->time };
}

static void depend_on_partner(struct mpi_tracker *t, struct open_call *call,
			      const struct flight *flight)
{
	depend(t, call, &flight->partner, flight->flags & MPI_IS_SEND ? LATE_RECEIVER : LATE_SENDER,
	       flight->flags & MPI_IS_NEEDED);
	call->fact.is_unknown |= flight->is_unposted;
}

static void await_flight(struct mpi_tracker *t, struct open_call *call, const struct record *r)
{
	struct flight *flight = flight_of(t, r->value);

	flight->flags = r->to_row;
	point_close(flight->own.point, r->time);
	if (!(flight->flags & MPI_IS_SEND)) {
		flight->message.receiver = r->row;
		flight->message.received = r->time;
	}
	if (flight->is_matched) {
		depend_on_partner(t, call, flight);
	} else if (!(r->to_row & MPI_IS_SETTLED)) {
		flight->waiter = call;
		call->missing++;
	}
}

static void give_partner(struct mpi_tracker *t, struct flight *flight,
			 const struct arrival *partner)
{
	struct open_call *waiter = flight->waiter;

	flight->is_matched = true;
	drop_arrival(t, &flight->partner);
	flight->partner = copy_of(partner);
	flight->waiter = NULL;
	if (!waiter)
		return;
	depend_on_partner(t, waiter, flight);
	count_down(t, waiter);
}

static void match(struct mpi_tracker *t, const struct record *r)
{
	struct flight *send = flight_of(t, r->value >> 32);
	struct flight *receive = flight_of(t, (u32)r->value);

	give_partner(t, receive, &send->own);
	if (r->to_row & MPI_IS_PROBE)
		return;
	send->is_unposted = r->to_row & MPI_IS_UNPOSTED;
	send->message.receiver = receive->message.receiver;
	send->message.received = MAX(receive->message.received, send->message.sent);
	give_partner(t, send, &receive->own);
}

static void end_flight(struct mpi_tracker *t, struct flight *flight, unsigned flags)
{
	if (flight->waiter) {
		flight->waiter->fact.is_unknown = true;
		count_down(t, flight->waiter);
	}
	flight->message.is_unmatched = flags & MPI_IS_UNMATCHED;
	if (flight->is_counted && !(flags & MPI_IS_CANCELLED))
		tell(t->to, mpi_message, &flight->message);
	if ((flags & (MPI_IS_UNMATCHED | MPI_IS_SEND | MPI_IS_PROBE)) == MPI_IS_UNMATCHED)
		tell(t->to, mpi_message, &(struct mpi_message){ NO_ID, NO_ID, 0, true });
	drop_arrival(t, &flight->own);
	drop_arrival(t, &flight->partner);
	spares_give(&t->flights, flight);
}

static void seal(struct gathering *gathering)
{
	if (gathering->last.ideal.after && !gathering->is_sealed)
		moment_seal(gathering->last.ideal.after);
	gathering->is_sealed = true;
}

/* A member that has left depends only on those that had come, so later ones need a new moment. */
static void join(struct mpi_tracker *t, const struct open_call *call, const struct record *r)
{
	struct gathering *gathering = entry_of(&t->meetings, r->value >> 32, sizeof(*gathering));
	struct arrival *member = entry_of(&gathering->members, (u32)r->value, sizeof(*member));
	struct stamp *all = &gathering->last.ideal;

	drop_arrival(t, member);
	*member = arrival_in(t, call, r->time);
	if (!all->after || gathering->is_sealed) {
		struct moment *more = moment_new();

		moment_follow(more, *all);
		stamp_drop(all);
		all->after = more;
		gathering->is_sealed = false;
	}
	moment_follow(all->after, member->ideal);
	links_join(t->links, call->fact.thread, &gathering->last.point, r->time);
	gathering->last.row = member->row;
	gathering->last.time = member->time;
}

static void await_members(struct mpi_tracker *t, struct open_call *call, const struct record *r)
{
	struct gathering *gathering = map_ptr(&t->meetings, r->value >> 32);
	bool is_needed = r->to_row & MPI_IS_NEEDED;
	u32 place = (u32)r->value;

	if (!gathering)
		return;
	if (r->what == ANNOTATION_MPI_AWAIT_ALL) {
		seal(gathering);
		depend(t, call, &gathering->last, LATE_MEMBER, is_needed);
	} else if (r->what == ANNOTATION_MPI_AWAIT_LOWER) {
		map_each(slot, &gathering->members)
			if (slot->key < place)
				depend(t, call, slot->ptr, LATE_MEMBER, is_needed);
	} else if (map_ptr(&gathering->members, place)) {
		depend(t, call, map_ptr(&gathering->members, place), LATE_MEMBER, is_needed);
	}
}

static void end_gathering(const struct mpi_tracker *t, struct gathering *gathering)
{
	seal(gathering);
	drop_arrival(t, &gathering->last);
	map_each(slot, &gathering->members)
		drop_arrival(t, slot->ptr);
	map_free_all(&gathering->members);
	free(gathering);
}

static void end_id(struct mpi_tracker *t, const struct record *r)
{
	struct flight *flight = map_ptr(&t->operations, r->value);
	struct gathering *gathering = flight ? NULL : map_ptr(&t->meetings, r->value);

	map_remove(flight ? &t->operations : &t->meetings, r->value);
	if (flight)
		end_flight(t, flight, r->to_row);
	if (gathering)
		end_gathering(t, gathering);
}

static void take_in_call(struct mpi_tracker *t, struct open_call *call, const struct record *r)
{
	/* What a call awaits comes in the instant of its return. */
	call->fact.end = r->time;
	switch (r->what) {
	case ANNOTATION_MPI_BYTES:
		t->bytes = r->value;
		call->fact.bytes += r->value;
		break;
	case ANNOTATION_MPI_RANKS:
		t->ranks = r->value;
		break;
	case ANNOTATION_MPI_BEGIN:
		begin_flight(t, call, r);
		break;
	case ANNOTATION_MPI_JOIN:
		join(t, call, r);
		break;
	case ANNOTATION_MPI_AWAIT:
		call->has_partners = true;
		await_flight(t, call, r);
		break;
	case ANNOTATION_MPI_AWAIT_ALL:
	case ANNOTATION_MPI_AWAIT_LOWER:
	case ANNOTATION_MPI_AWAIT_MEMBER:
		call->has_partners = true;
		await_members(t, call, r);
		break;
	case ANNOTATION_MPI_OVERTAKEN:
		links_call_overtakes(t->links, &call->linked, r->value, r->time);
		break;
	case ANNOTATION_MPI_UNKNOWN:
		call->fact.is_unknown = true;
		break;
	}
}

void mpi_take_annotation(struct mpi_tracker *t, struct tracked_thread *thread,
			 const struct record *r)
{
	if (r->what == ANNOTATION_MPI_MATCH) {
		match(t, r);
	} else if (r->what == ANNOTATION_MPI_END) {
		end_id(t, r);
	} else {
		struct calling_thread *own = thread_of(t, thread);

		if (own->call)
			take_in_call(t, own->call, r);
		else if (r->what == ANNOTATION_MPI_ENTER)
			enter_call(t, own, r->value, r->time);
	}
}

/* A call that the end cuts off has waited until then, or longer. */
void mpi_finish(struct mpi_tracker *t, u64 end)
{
	map_each(slot, &t->threads) {
		struct calling_thread *own = slot->ptr;

		if (!own->call)
			continue;
		own->has_finalized = own->call->fact.is_unknown = true;
		leave_call(t, own, MAX(end, own->call->fact.begin));
	}
	map_each(slot, &t->operations)
		end_flight(t, slot->ptr, 0);
	map_each(slot, &t->meetings)
		end_gathering(t, slot->ptr);
	map_each(slot, &t->threads) {
		struct calling_thread *own = slot->ptr;
		u64 idle = own->has_finalized ? 0 : (own->thread->exited_at ?: end) - own->time;

		own->thread->ideal.real_end = own->time + idle;
		own->thread->ideal.lead_ns = own->time - MIN(own->time, stamp_time(own->ideal));
		stamp_drop(&own->ideal);
	}
	map_free_all(&t->threads);
	map_free(&t->operations);
	map_free(&t->meetings);
	spares_free(&t->calls);
	spares_free(&t->flights);
}
