/* MPI: the call that a thread is in, where the program made it, and the messages as arrows. */
#include "model/marks.h"
#include "views/mpi/flights.h"

enum {
	CALL_TRACK,
	SITE_TRACK,
};

static const struct track_spec tracks[] = {
	[CALL_TRACK] = { TYPE_MPI_CALL, "mpi-call", "MPI call", ON_THREADS | TRACK_MAIN,
			 LABELS("Outside MPI"), .arrows = TAG_MESSAGE },
	[SITE_TRACK] = { TYPE_MPI_SITE, "mpi-site", "MPI call site", ON_THREADS | TRACK_MAIN,
			 LABELS("None"), .arrows = TAG_MESSAGE },
};

struct mpi_thread {
	enum mpi_call call; /* that it is in */
	unsigned depth; /* of the regions inside that, which a callback may have marked */
};

struct mpi_view {
	struct flights flights;
	struct map threads;
};

static struct mpi_thread *thread_of(const struct step *step)
{
	return map_ptr(&((struct mpi_view *)view_state(step))->threads, (uintptr_t)step->thread);
}

static void tell(const struct step *step, enum mpi_news_kind kind, const struct mpi_step *its)
{
	const struct mpi_news news = { kind, its ? *its : (struct mpi_step){ 0 } };

	_Static_assert(sizeof(news) <= RELAY_SIZE, "it can be relayed");
	if (step->thread->process->mpi)
		view_relay(step, &news, sizeof(news));
}

static u64 call_value(struct track *track, enum mpi_call call)
{
	if (unlikely(!track_recall(track, call)))
		track_label(track, track_memorize(track, call, call), intern(mpi_call_name(call)));
	return call;
}

static u64 site_value(struct track *track, const struct mark_name *site)
{
	u64 value = site ? track_recall(track, (uintptr_t)site) : 0;

	if (likely(value || !site))
		return value;

	bool has_line = *site->detail && site->detail != site->text;

	value = track_value(track, has_line ? intern_format("%s (%s)", site->text, site->detail)
					    : site->text);
	track_set_kind(track, value, strlen(site->text));
	return track_memorize(track, (uintptr_t)site, value);
}

static void show(const struct step *step, struct mpi_thread *own, enum mpi_call call,
		 const struct mark_name *site)
{
	struct track *calls = view_track(step, CALL_TRACK), *sites = view_track(step, SITE_TRACK);

	own->call = call;
	own->depth = 0;
	chan_set(sites, &step->thread->lane, site_value(sites, site));
	chan_set(calls, &step->thread->lane, call ? call_value(calls, call) : 0);
}

static void begin(const struct step *step)
{
	const struct mark_payload *mark = step_mark(step);
	struct mpi_view *view = view_state(step);
	struct mpi_thread *own = thread_of(step);

	if (!step->thread || mark->channel->text)
		return;
	if (own && own->call) {
		own->depth++;
		return;
	}
	if (!mark->name->mpi_call || !mark->waiting || mpi_rank_of(step->thread->process) < 0)
		return;
	if (!own)
		map_put_ptr(&view->threads, (uintptr_t)step->thread, own = NEW(struct mpi_thread));
	show(step, own, mark->name->mpi_call, mark->site);
	lane_annotate(step_timeline(step), &step->thread->lane, ANNOTATION_MPI_ENTER, own->call, 0);
	tell(step, NEWS_ENTER, NULL);
}

static void take_step(const struct step *step)
{
	const struct mpi_step *its = step_payload(step, struct mpi_step);
	struct mpi_thread *own = thread_of(step);

	if (!own || !own->call)
		return;
	tell(step, NEWS_STEP, its);
	if (its->kind == STEP_VOLUME ||
	    (its->kind == STEP_COLLECTIVE && (its->flags & STEP_SYMMETRIC)))
		lane_annotate(step_timeline(step), &step->thread->lane, ANNOTATION_MPI_BYTES,
			      its->bytes, MPI_IS_RECEIVED);
}

static void end(const struct step *step)
{
	struct mpi_thread *own = thread_of(step);

	if (!own || !own->call || step_mark(step)->channel->text)
		return;
	if (own->depth) {
		own->depth--;
		return;
	}
	tell(step, NEWS_RETURN, NULL);
	if (own->call == CALL_Finalize)
		tell(step, NEWS_FINISH, NULL);
	show(step, own, NO_MPI_CALL, NULL);
}

/* The call does not return, so whom it has waited for is not known. */
static void cut_call(const struct step *step)
{
	struct mpi_thread *own = thread_of(step);

	if (!own || !own->call)
		return;
	lane_annotate(step_timeline(step), &step->thread->lane, ANNOTATION_MPI_UNKNOWN, 0, 0);
	show(step, own, NO_MPI_CALL, NULL);
}

static void lose(const struct step *step)
{
	cut_call(step);
	tell(step, NEWS_LOSS, NULL);
}

static void end_thread(const struct step *step)
{
	cut_call(step);
	if (step->thread && step->thread == step->thread->process->leader)
		tell(step, NEWS_FINISH, NULL);
}

static void take_news(void *state, struct thread *thread, const void *news)
{
	flights_take(&((struct mpi_view *)state)->flights, thread, news);
}

static void finish(void *state)
{
	flights_finish(&((struct mpi_view *)state)->flights);
}

static void open_mpi(void *state, struct model *model)
{
	flights_open(&((struct mpi_view *)state)->flights, model);
}

static void close_mpi(void *state)
{
	struct mpi_view *view = state;

	flights_free(&view->flights);
	map_free_all(&view->threads);
}

static const struct hook hooks[] = {
	{ "mark:begin", begin }, { MPI_STEP, take_step },     { "mark:end", end },
	{ ON_MARKS_LOST, lose }, { "task:exit", end_thread },
};

const struct view view_mpi = {
	"the MPI call that a thread is in, its call site, and messages as arrows",
	HOOKS(hooks),
	TRACKS(tracks),
	STATE(struct mpi_view),
	.open = open_mpi,
	.take_relayed = take_news,
	.finish = finish,
	.close = close_mpi,
};
