#include "views/mpi/flights.h"

#include "lib/diag.h"

/* On an ideal network, a larger message waits for its receiver. Dimemas is run with the same. */
#define EAGER_LIMIT (32 * KIB)

static struct flights *flights_of(struct match_listener *listener)
{
	return container_of(listener, struct flights, listener);
}

static void annotate(const struct flights *f, const struct thread *thread, enum annotation what,
		     u64 value, u32 other)
{
	lane_annotate(f->timeline, &thread->lane, what, value, other);
}

static void doubt(struct match_listener *listener, struct thread *thread)
{
	annotate(flights_of(listener), thread, ANNOTATION_MPI_UNKNOWN, 0, 0);
}

static void begin_send(struct flights *f, struct operation *send)
{
	struct timeline *t = f->timeline;
	const struct lane *lane = &send->starter->lane;

	annotate(f, send->starter, ANNOTATION_MPI_RANKS, key_pair(send->from, send->to), 0);
	annotate(f, send->starter, ANNOTATION_MPI_BYTES, send->bytes, 0);
	annotate(f, send->starter, ANNOTATION_MPI_BEGIN, send->id, MPI_IS_SEND);
	if (!lane->row || t->muted)
		return;
	if (t->takes_envelopes) {
		annotate(f, send->starter, ANNOTATION_ARROW_TAG, (u32)send->tag, 0);
		send->posted = stream_add(&t->stream, t->now, 0,
					  record_packed(RECORD_ANNOTATION, RECORD_OPEN,
							ANNOTATION_ARROW_POSTED, lane->row, 0));
	}
	arrow_start_sized(t, &send->arrow, lane, TAG_MESSAGE, send->bytes);
}

static void begin_collective(const struct flights *f, const struct operation *op)
{
	bool has_root = op->part.shape == SHAPE_FROM_ROOT || op->part.shape == SHAPE_TO_ROOT;

	annotate(f, op->starter, ANNOTATION_MPI_BYTES, op->bytes, 0);
	annotate(f, op->starter, ANNOTATION_MPI_JOIN,
		 key_pair(op->part.meeting->id, op->part.place), 0);
	annotate(f, op->starter, ANNOTATION_MPI_COMMUNICATOR, op->communicator,
		 has_root && op->part.place == op->part.root);
}

static void begin(struct match_listener *listener, struct operation *op)
{
	struct flights *f = flights_of(listener);

	if (op->kind == STEP_SEND)
		begin_send(f, op);
	else if (op->kind == STEP_COLLECTIVE)
		begin_collective(f, op);
	else
		annotate(f, op->starter, ANNOTATION_MPI_BEGIN, op->id, 0);
}

static void await(const struct flights *f, const struct operation *op, enum annotation what,
		  u32 place, bool is_needed)
{
	annotate(f, op->completer, what, key_pair(op->part.meeting->id, place),
		 is_needed ? MPI_IS_NEEDED : 0);
}

/* Whether a member that it depends on may have come unseen. */
static bool misses_members(const struct flights *f, const struct operation *op)
{
	const struct meeting *meeting = op->part.meeting;
	bool is_rooted = op->part.shape == SHAPE_FROM_ROOT || op->part.shape == SHAPE_TO_ROOT;

	if (is_rooted && op->part.place != op->part.root && meeting->has_root)
		return false;
	return meeting->entered < meeting->size &&
	       (f->matcher.has_gaps || meeting->expected < meeting->size);
}

/* A rank that only gives data may wait too, but on an ideal network only if it gives much. */
static void complete_collective(const struct flights *f, const struct operation *op)
{
	enum mpi_shape shape = op->part.shape;
	bool is_root = op->part.place == op->part.root, is_large = op->bytes > EAGER_LIMIT;
	bool takes = (shape == SHAPE_TO_ROOT) == is_root;

	if (shape == SHAPE_NEIGHBOURS) {
		vec_each(source, &op->part.sources)
			await(f, op, ANNOTATION_MPI_AWAIT_MEMBER, *source, true);
	} else if (shape == SHAPE_LOWER_RANKS) {
		await(f, op, ANNOTATION_MPI_AWAIT_LOWER, op->part.place, true);
	} else if (shape == SHAPE_ALL || is_root) {
		await(f, op, ANNOTATION_MPI_AWAIT_ALL, 0, shape == SHAPE_ALL || takes || is_large);
	} else {
		await(f, op, ANNOTATION_MPI_AWAIT_MEMBER, op->part.root, takes || is_large);
	}
	if (misses_members(f, op))
		annotate(f, op->completer, ANNOTATION_MPI_UNKNOWN, 0, 0);
}

static void complete(struct match_listener *listener, struct operation *op)
{
	struct flights *f = flights_of(listener);
	bool is_send = op->kind == STEP_SEND;
	bool is_needed = !is_send || (op->flags & STEP_SYNCHRONOUS) || op->bytes > EAGER_LIMIT;

	if (f->hides_ranks || op->outcome == OUTCOME_UNMATCHED)
		doubt(listener, op->completer);
	if (op->kind == STEP_COLLECTIVE) {
		complete_collective(f, op);
		return;
	}
	if (op->kind == STEP_POST && op->bytes != STEP_ANY_SIZE)
		annotate(f, op->completer, ANNOTATION_MPI_BYTES, op->bytes, 0);
	if (!(op->flags & STEP_BUFFERED))
		annotate(f, op->completer, ANNOTATION_MPI_AWAIT, op->id,
			 (is_send ? MPI_IS_SEND : 0) | (is_needed ? MPI_IS_NEEDED : 0) |
				 (op->outcome == OUTCOME_OPEN ? 0 : MPI_IS_SETTLED));
}

static void end_arrow(struct flights *f, struct operation *send, const struct operation *receive)
{
	if (send->posted)
		stream_complete(&f->timeline->stream, send->posted, receive ? receive->began : 0,
				RECORD_ANNOTATION, ANNOTATION_ARROW_POSTED, send->arrow.row, 0);
	send->posted = 0;
	arrow_end_at(f->timeline, &send->arrow, receive ? &receive->completer->lane : NULL,
		     receive ? MAX(receive->completed, send->began) : 0);
}

static void match(struct match_listener *listener, struct operation *send,
		  struct operation *receive)
{
	struct flights *f = flights_of(listener);
	bool is_probe = receive->kind == STEP_PROBED;

	annotate(f, send->starter->lane.row ? send->starter : receive->completer,
		 ANNOTATION_MPI_MATCH, key_pair(send->id, receive->id),
		 (is_probe ? MPI_IS_PROBE : 0) | (receive->has_begun ? 0 : MPI_IS_UNPOSTED));
	if (is_probe)
		return;
	f->backwards += receive->completed < send->began &&
			receive->completer->process->node != send->starter->process->node;
	end_arrow(f, send, receive);
}

static void end(struct match_listener *listener, struct operation *op)
{
	struct flights *f = flights_of(listener);
	bool is_unmatched = op->outcome == OUTCOME_UNMATCHED;

	if (op->kind == STEP_COLLECTIVE)
		return;
	end_arrow(f, op, NULL);
	annotate(f, op->starter, ANNOTATION_MPI_END, op->id,
		 (is_unmatched ? MPI_IS_UNMATCHED : 0) |
			 (op->outcome == OUTCOME_CANCELLED ? MPI_IS_CANCELLED : 0) |
			 (op->kind == STEP_PROBED ? MPI_IS_PROBE : 0) |
			 (op->kind == STEP_SEND ? MPI_IS_SEND : 0));
	if (is_unmatched && !f->timeline->muted) {
		f->unmatched_sends += op->kind == STEP_SEND;
		f->unmatched_receives += op->kind == STEP_POST;
	}
}

/* The annotation is about no thread, and any row but a CPU's will do. */
static void end_meeting(struct match_listener *listener, const struct meeting *meeting)
{
	struct timeline *t = flights_of(listener)->timeline;

	if (t->layout.applications.n >= APPLICATION_THREADS)
		lane_annotate(t, &(struct lane){ .row = t->layout.rows.n }, ANNOTATION_MPI_END,
			      meeting->id, 0);
}

static void overtake(struct match_listener *listener, const struct operation *op,
		     const struct process *late)
{
	const struct flights *f = flights_of(listener);

	if (f->timeline->takes_links && late->mpi->caller && late->mpi->caller->lane.row)
		annotate(f, op->completer, ANNOTATION_MPI_OVERTAKEN, late->mpi->caller->lane.row,
			 0);
}

void flights_open(struct flights *f, struct model *model)
{
	f->listener = (struct match_listener){ begin,	    complete, match,   end,
					       end_meeting, doubt,    overtake };
	f->timeline = &model->timeline;
	matcher_open(&f->matcher, model, &f->listener);
}

static struct caller *caller_of(struct flights *f, struct thread *thread)
{
	struct caller *caller = map_ptr(&f->callers, (uintptr_t)thread);

	if (unlikely(!caller)) {
		map_put_ptr(&f->callers, (uintptr_t)thread, caller = NEW(struct caller));
		caller->thread = thread;
		f->hides_ranks |= !thread->lane.row;
	}
	return caller;
}

void flights_take(struct flights *f, struct thread *thread, const struct mpi_news *news)
{
	switch (news->kind) {
	case NEWS_ENTER:
		thread->process->mpi->caller = thread;
		matcher_enter(&f->matcher, caller_of(f, thread));
		break;
	case NEWS_STEP:
		matcher_take(&f->matcher, caller_of(f, thread), &news->step, f->timeline->now);
		break;
	case NEWS_RETURN:
		matcher_return(&f->matcher, caller_of(f, thread), f->timeline->now);
		break;
	case NEWS_LOSS:
		matcher_lose(&f->matcher, thread->process);
		break;
	case NEWS_FINISH:
		matcher_finish(&f->matcher, thread->process);
		break;
	}
}

void flights_finish(struct flights *f)
{
	matcher_flush(&f->matcher);
	if (f->matcher.was_confused)
		diag_warn("several MPI jobs ran at once, so their messages cannot be matched\n"
			  "  Record and convert each job by itself.");
	if (f->matcher.job_size > f->matcher.n_recorded)
		diag_warn(
			"MPI's calls are there for only %zu of the job's %zu ranks, so whom they waited for may be unknown\n"
			"  Name the files of all ranks, and keep any folder FILE.side beside its file.",
			f->matcher.n_recorded, f->matcher.job_size);
	if (f->unmatched_sends || f->unmatched_receives)
		diag_warn(
			"%llu of MPI's sends and %llu of its receives have no known partner, and are not drawn\n"
			"  That comes of a gap, a crash, a freed receive, threads that race on one tag, or a rank that is not among the inputs.",
			f->unmatched_sends, f->unmatched_receives);
	if (f->backwards)
		diag_warn(
			"%llu message%s seem%s to arrive before leaving, and %s drawn as taking no time\n"
			"  The nodes' clocks disagree: check any --offset.",
			f->backwards, plural(f->backwards), f->backwards == 1 ? "s" : "",
			f->backwards == 1 ? "is" : "are");
}

void flights_free(struct flights *f)
{
	matcher_free(&f->matcher);
	map_each(slot, &f->callers)
		vec_free(&((struct caller *)slot->ptr)->at_return);
	map_free_all(&f->callers);
}
