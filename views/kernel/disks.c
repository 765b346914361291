/* Disks: the block requests that each device is working on, on a row for each device. */
#include "lib/diag.h"
#include "model/rows.h"
#include "model/view.h"

#define SECTOR_BYTES 512
#define NO_SECTOR U64_MAX
#define OVERDUE_NS NS_PER_S
#define MATCHES_TRIED 1024 /* bounds the time for an event, however many requests share a key */
#define MINOR_BITS 20 /* in the kernel's own form of a device number */

enum {
	REQUEST_TRACK,
	IN_FLIGHT_TRACK,
	COMPLETED_TRACK,
	BYTES_TRACK,
	LATENCY_TRACK,
};

#define OPERATIONS LABELS("None", "Unknown", "Read", "Write", "Discard", "Flush", "Other")
#define POINTS (ON_THREADS | TRACK_POINTS)

static const struct track_spec tracks[] = {
	[REQUEST_TRACK] = { TYPE_DISK_REQUEST, "disk-request", "Block request",
			    ON_THREADS | TRACK_MAIN, OPERATIONS },
	[IN_FLIGHT_TRACK] = { TYPE_DISK_IN_FLIGHT, "disk-in-flight", "Block requests in flight",
			      ON_THREADS | TRACK_QUANTITY },
	[COMPLETED_TRACK] = { TYPE_DISK_COMPLETED, "disk-completed", "Block request completed",
			      POINTS, OPERATIONS },
	[BYTES_TRACK] = { TYPE_DISK_BYTES, "disk-bytes", "Block request size (bytes)",
			  POINTS | TRACK_QUANTITY },
	[LATENCY_TRACK] = { TYPE_DISK_LATENCY, "disk-latency", "Block request latency (ns)",
			    POINTS | TRACK_QUANTITY },
};

/* A request that a device has been given. */
struct request {
	u64 issued_at, sectors;
	s32 cpu; /* that issued it */
	u32 epoch; /* its disk's at the time; it is drawn only while that lasts */
	struct request *earlier; /* in flight too, with the same key */
};

struct disk {
	struct node *node;
	u32 number;
	struct lane *lane; /* NULL if it has no row */
	u32 epoch; /* counts the switches that were missed */
	struct map in_flight; /* the latest request, by key */
};

struct disks {
	VEC(struct disk *) all;
	struct map by_number; /* by node and device number */
};

/* Every hook has these fields. */
#define REQUEST_FIELDS FIELDS("dev", "sector", "nr_sector", "rwbs")

static u64 disk_key(const struct step *step)
{
	return key_pair(step->node->serial, step_number(step, 0));
}

/* The field is an F if the cache is flushed first, then the operation's letter, then flags. */
static enum disk_operation operation_of(const struct step *step)
{
	const char *rwbs = step_name(step, 3);

	if (rwbs[0] == 'F' && rwbs[1] && strchr("RWDFN", rwbs[1]))
		rwbs++;
	switch (rwbs[0]) {
	case 'R':
		return DISK_READ;
	case 'W':
		return rwbs[1] == 'Z' ? DISK_OTHER : DISK_WRITE; /* older kernels write N for WZ */
	case 'D':
		return DISK_DISCARD;
	case 'F':
		return DISK_FLUSH;
	default:
		return DISK_OTHER;
	}
}

/* An empty request other than a flush is a command to the device, or only stands for a flush. */
static bool is_counted(const struct step *step)
{
	return step_number(step, 2) || operation_of(step) == DISK_FLUSH;
}

/*
 * The tracepoints give a request no id, so it is known by its operation and its sector. A flush has
 * no sector, and an append to a zone, which is an "other", learns its sector only as it completes.
 */
static u64 request_key(enum disk_operation operation, u64 sector)
{
	bool has_sector = operation != DISK_FLUSH && operation != DISK_OTHER;

	return (has_sector ? sector : 0) * DISK_OPERATIONS + operation;
}

static void find_disk(const struct step *step)
{
	struct disks *disks = view_state(step);

	if (map_get(&disks->by_number, disk_key(step)) || !is_counted(step))
		return;

	struct disk *disk = NEW(struct disk);

	*disk = (struct disk){ step->node, step_number(step, 0) };
	vec_push(&disks->all, disk);
	map_put_ptr(&disks->by_number, disk_key(step), disk);
}

/* A request may complete on any CPU, while any thread runs. */
static bool sees_completions(const struct node *node)
{
	const struct event_class *class = node_class(node, "block:block_rq_complete", false);

	return class && (class->flags & CLASS_EVERY_THREAD) && !node->coverage.some_cpus_only;
}

static int by_number(const void *a, const void *b)
{
	return COMPARE((*(struct disk *const *)a)->number, (*(struct disk *const *)b)->number);
}

static void open_disks(void *state, struct model *model)
{
	struct disks *disks = state;
	bool complete = true;

	(void)model;
	vec_sort(&disks->all, by_number);
	vec_each(each, &disks->all) {
		struct disk *disk = *each;
		const char *number = intern_format("%u:%llu", disk->number >> MINOR_BITS,
						   disk->number & (BIT(MINOR_BITS) - 1));
		const char *name = node_fact(disk->node, intern_format("disk-%s", number));

		if (sees_completions(disk->node))
			disk->lane = rows_add_extra(disk->node, "Disks", "Disks", name ?: number);
		else
			complete = false;
	}
	if (!complete)
		diag_warn(
			"block requests are not drawn: their completions were not recorded on every CPU\n"
			"  Record with pt-record -a --with io, and without -C.");
}

/* The step's disk, or NULL if it is not drawn now. In a gap, any completion may be missing. */
static struct disk *disk_of(const struct step *step)
{
	struct disks *disks = view_state(step);
	struct disk *disk = map_ptr(&disks->by_number, disk_key(step));

	return disk && disk->lane && !step->node->open_gaps.in_records ? disk : NULL;
}

static void count_in_flight(const struct step *step, struct disk *disk, int change)
{
	struct track *track = view_track(step, IN_FLIGHT_TRACK);

	chan_set(track, disk->lane, chan_get(track, disk->lane) + change);
}

static void begin_request(const struct step *step, struct disk *disk, u64 key, struct request from)
{
	struct request *request = NEW(struct request);

	*request = from;
	request->epoch = disk->epoch;
	request->earlier = map_ptr(&disk->in_flight, key);
	map_put_ptr(&disk->in_flight, key, request);
	chan_begin(view_track(step, REQUEST_TRACK), disk->lane, key % DISK_OPERATIONS, key);
	count_in_flight(step, disk, 1);
}

/*
 * Finds the link to the request that an event is about, among those with one key; or NULL. The best
 * has the event's size, and then its CPU, since a device with a queue for each CPU answers there.
 * Of equals the latest is taken, so that an unrecorded completion spoils no later request.
 */
static struct request **best_match(const struct step *step, struct request **link)
{
	u64 sectors = step_number(step, 2);
	struct request **best = NULL;
	int best_score = -1;

	for (int tried = 0; *link && tried < MATCHES_TRIED; link = &(*link)->earlier, tried++) {
		int score = 2 * ((*link)->sectors == sectors) + ((*link)->cpu == step->event->cpu);

		if ((*link)->sectors >= sectors && score > best_score) {
			best = link;
			best_score = score;
		}
	}
	return best;
}

/* Returns false if no such request is in flight. */
static bool end_request(const struct step *step, struct disk *disk, u64 key, struct request *ended)
{
	struct request *latest = map_ptr(&disk->in_flight, key);
	struct request **link = best_match(step, &latest);

	if (!link)
		return false;
	*ended = **link;
	free(*link);
	*link = ended->earlier;
	if (latest)
		map_put_ptr(&disk->in_flight, key, latest);
	else
		map_remove(&disk->in_flight, key);
	if (ended->epoch == disk->epoch) {
		chan_end(view_track(step, REQUEST_TRACK), disk->lane, key);
		count_in_flight(step, disk, -1);
	}
	return true;
}

static void issue(const struct step *step)
{
	struct disk *disk = disk_of(step);

	if (disk && is_counted(step))
		begin_request(step, disk, request_key(operation_of(step), step_number(step, 1)),
			      (struct request){ step->event->time, step_number(step, 2),
						step->event->cpu });
}

/* The device had no room for it. It will be issued again. */
static void requeue(const struct step *step)
{
	struct disk *disk = disk_of(step);
	struct request request;

	if (disk && is_counted(step))
		end_request(step, disk, request_key(operation_of(step), step_number(step, 1)),
			    &request);
}

static void complete(const struct step *step)
{
	struct disk *disk = disk_of(step);
	enum disk_operation operation = operation_of(step);
	u64 sector = step_number(step, 1), sectors = step_number(step, 2);
	struct request request;

	/* A command to the device is issued empty, but may complete with data. */
	if (!disk || !is_counted(step) || (sector == NO_SECTOR && operation != DISK_FLUSH))
		return;
	chan_point(view_track(step, COMPLETED_TRACK), disk->lane, operation);
	chan_point(view_track(step, BYTES_TRACK), disk->lane, sectors * SECTOR_BYTES);
	if (!end_request(step, disk, request_key(operation, sector), &request))
		return;
	chan_point(view_track(step, LATENCY_TRACK), disk->lane,
		   step->event->time - request.issued_at);
	/* A device may complete the start of a request, and go on with the rest. */
	if (sectors < request.sectors)
		begin_request(step, disk, request_key(operation, sector + sectors),
			      (struct request){ request.issued_at, request.sectors - sectors,
						request.cpu });
}

static void forget_requests(struct disk *disk)
{
	map_each(slot, &disk->in_flight) {
		for (struct request *request = slot->ptr, *earlier; request; request = earlier) {
			earlier = request->earlier;
			free(request);
		}
	}
	map_free(&disk->in_flight);
}

static void draw_none_in_flight(const struct step *step, struct disk *disk)
{
	bool in_gap = step->node->open_gaps.in_records;

	chan_reset(view_track(step, REQUEST_TRACK), disk->lane, in_gap ? DISK_UNKNOWN : DISK_NONE);
	chan_reset(view_track(step, IN_FLIGHT_TRACK), disk->lane, 0);
}

static void follow_gap(const struct step *step)
{
	struct disks *disks = view_state(step);

	vec_each(disk, &disks->all) {
		if ((*disk)->node != step->node || !(*disk)->lane || !step_lost_records(step))
			continue;
		forget_requests(*disk);
		draw_none_in_flight(step, *disk);
	}
}

/*
 * Where a switch is missing, a completion may be too, and its request would be drawn for ever. So
 * the requests in flight are no longer drawn. They are kept, to be timed if they do complete.
 */
static void doubt_requests(const struct step *step)
{
	struct disks *disks = view_state(step);

	vec_each(disk, &disks->all) {
		if ((*disk)->node != step->node || !(*disk)->lane)
			continue;
		(*disk)->epoch++;
		draw_none_in_flight(step, *disk);
	}
}

/* A few young requests are always in flight at the end, and are no news. */
static u64 count_unfinished(const struct disk *disk, u64 now)
{
	u64 count = 0;

	map_each(slot, &disk->in_flight)
		for (const struct request *request = slot->ptr; request; request = request->earlier)
			count += request->epoch != disk->epoch ||
				 now >= request->issued_at + OVERDUE_NS;
	return count;
}

static void warn_of_unfinished(const struct step *step)
{
	struct disks *disks = view_state(step);
	const struct timeline *timeline = step_timeline(step);

	/* With --time, the events that follow are not read. */
	if (timeline->ended)
		return;
	vec_each(each, &disks->all) {
		const struct disk *disk = *each;
		u64 count = disk->node == step->node
				    ? count_unfinished(disk, step->node->model->now)
				    : 0;

		if (count && disk->lane->row)
			diag_warn(
				"%s: no completion was recorded for %llu block request%s, which the summary leaves out\n"
				"  Either the disk stalled, or the kernel recorded nothing at that moment. Such a request\n"
				"  is drawn in flight until the next missing context switch, or else to the end.",
				timeline->layout.rows.at[disk->lane->row - 1].name, count,
				plural(count));
	}
}

static void close_disks(void *state)
{
	struct disks *disks = state;

	vec_each(disk, &disks->all)
		forget_requests(*disk);
	vec_free(&disks->all);
	map_free_all(&disks->by_number);
}

static const struct hook first_pass[] = {
	{ "block:block_rq_issue", find_disk, REQUEST_FIELDS },
};

static const struct hook hooks[] = {
	{ "block:block_rq_issue", issue, REQUEST_FIELDS },
	{ "block:block_rq_requeue", requeue, REQUEST_FIELDS },
	{ "block:block_rq_complete", complete, REQUEST_FIELDS },
	{ "lost", follow_gap },
	{ "resumed", follow_gap },
	{ ON_MISSED_SWITCH, doubt_requests },
	{ ON_END, warn_of_unfinished },
};

const struct view view_disks = {
	"the block requests in flight, on a row for each device",
	HOOKS(hooks),
	TRACKS(tracks),
	STATE(struct disks),
	FIRST_PASS(first_pass),
	.open = open_disks,
	.close = close_disks,
};
