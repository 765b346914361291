#include "decode/accounts/stored.h"

#include <ctype.h>

#include "lib/diag.h"
#include "lib/formats/side.h"
#include "lib/intern.h"

/* How far a reading may lie outside the clock readings, which a crash cuts short. */
#define SLACK_NS (60 * NS_PER_S)
#define YEAR_NS (NS_PER_S * 3600 * 24 * 365)
#define LONGEST_PERIOD_NS (60 * NS_PER_S) /* the kernel allows one second */
#define SIGNAL_NAME_LIMIT 32

static const u32 side_types[ACCOUNT_KINDS] = {
	[ACCOUNT_RUN_DELAY] = SIDE_RUN_DELAYS,
	[ACCOUNT_THROTTLE] = SIDE_THROTTLE,
	[ACCOUNT_STEAL] = SIDE_STEAL,
};

static bool is_sound_time(const struct node_clock *clock, u64 raw)
{
	return raw && raw <= INT64_MAX &&
	       (!clock->readings.n || (raw + SLACK_NS >= clock->readings.at->at[HOST_RAW] &&
				       raw <= vec_last(&clock->readings)->at[HOST_RAW] + SLACK_NS));
}

/* These three return the time of the reading, or 0 if it is absurd. */
static u64 take_run_delay(struct account_walk *walk)
{
	struct side_run_delay *r = &walk->run_delay;

	take_struct(r, &walk->payload);
	return r->pid > 0 && r->tid > 0 && r->ns <= 10 * YEAR_NS ? r->time : 0;
}

static u64 take_steal(struct account_walk *walk)
{
	struct side_steal *r = &walk->steal;

	take_struct(r, &walk->payload);
	return r->cpu < CPUS_LIMIT && r->stolen_ns <= r->busy_ns && r->busy_ns <= YEAR_NS ? r->time
											  : 0;
}

static u64 take_throttle(struct account_walk *walk)
{
	struct side_throttle *r = &walk->throttle;

	take_struct(r, &walk->payload);
	walk->cgroup = intern(take_string(&walk->payload));
	walk->payload.size = 0;
	if (!*walk->cgroup || !is_sound_time(&walk->stored->source->node->clock, r->begin) ||
	    r->begin > r->end || !r->quota_ns || !r->period_ns || r->period_ns > LONGEST_PERIOD_NS)
		return 0;
	return r->ns <= YEAR_NS && r->ns / CPUS_LIMIT <= r->end - r->begin + r->period_ns ? r->end
											  : 0;
}

static u64 take_reading(struct account_walk *walk)
{
	if (walk->kind == ACCOUNT_RUN_DELAY)
		return take_run_delay(walk);
	return walk->kind == ACCOUNT_STEAL ? take_steal(walk) : take_throttle(walk);
}

static bool find_payload(struct account_walk *walk)
{
	for (u32 type; !walk->payload.size;) {
		if (!side_next_in(walk->stored->mapping, &walk->records, &type, &walk->payload))
			return false;
		if (type == side_types[walk->kind])
			mapping_consumed(walk->stored->mapping, walk->payload.at,
					 walk->payload.size);
		else
			walk->payload.size = 0;
	}
	return true;
}

static u64 node_time(const struct source *source, u64 raw)
{
	const struct node_clock *clock = &source->node->clock;

	return clock_convert(clock, HOST_RAW, clock->id, raw);
}

/* A flight recorder may have kept more readings than events. */
static bool is_of_recording(const struct stored_accounts *stored, u64 time)
{
	const struct source *source = stored->source;

	return time >= source->late_start && !(stored->lacks_start && time < source->first_time) &&
	       !(stored->lacks_end && time > source->last_time);
}

/* A recording that has only PT does not know its first and last time. */
static u64 within_recording(const struct source *source, u64 time)
{
	if (source->first_time <= source->last_time)
		time = MIN(MAX(time, source->first_time), source->last_time);
	return MAX(time, 1);
}

/* The kernel books a throttle when it ends, which is up to a period after it began. */
static u64 start_of_window(const struct source *source, const struct side_throttle *throttle)
{
	u64 begin = node_time(source, throttle->begin);

	return within_recording(source, begin - MIN(begin, throttle->period_ns));
}

bool account_walk_next(struct account_walk *walk)
{
	const struct source *source = walk->stored->source;

	while (find_payload(walk)) {
		u64 raw = take_reading(walk);

		if (!is_sound_time(&source->node->clock, raw)) {
			walk->skipped++;
			continue;
		}
		walk->read_at = node_time(source, raw);
		if (!is_of_recording(walk->stored, walk->read_at))
			continue;
		walk->begin = walk->end = within_recording(source, walk->read_at);
		if (walk->kind == ACCOUNT_THROTTLE)
			walk->begin = start_of_window(source, &walk->throttle);
		return true;
	}
	return false;
}

static bool is_signal_name(const char *name)
{
	for (const char *at = name; *at; at++)
		if (!isalnum((u8)*at) && *at != '+')
			return false;
	return skip_prefix(name, "SIG") && strlen(name) <= SIGNAL_NAME_LIMIT;
}

/* Returns whether it is sound. Each part of one recording has the same endings. */
static bool read_ending(struct node *node, struct bytes payload)
{
	struct side_ending ending;

	take_struct(&ending, &payload);

	const char *signal = take_string(&payload);

	if (payload.overrun || ending.pid <= 0 ||
	    (*signal ? !is_signal_name(signal) : (u32)ending.exit_status > UINT8_MAX))
		return false;
	vec_each(known, &node->program.endings)
		if (known->pid == ending.pid && known->rank == MAX(ending.rank, NO_ID))
			return true;
	vec_push(&node->program.endings,
		 (struct program_ending){ ending.pid, MAX(ending.rank, NO_ID),
					  *signal ? NO_ID : ending.exit_status,
					  *signal ? intern(signal) : NULL });
	return true;
}

/* Returns how many endings were damaged. */
static u64 find_records(struct stored_accounts *stored, struct bytes records)
{
	const u8 *start = records.at;
	struct bytes payload;
	u64 skipped = 0;

	for (u32 type; side_next_in(stored->mapping, &records, &type, &payload);
	     start = records.at) {
		if (type == SIDE_ENDING)
			skipped += !read_ending(stored->source->node, payload);
		for (enum account_kind kind = 0; kind < ACCOUNT_KINDS; kind++) {
			struct bytes *span = &stored->records[kind];

			if (type != side_types[kind])
				continue;
			span->at = span->at ?: start;
			span->size = records.at - span->at;
		}
	}
	return skipped;
}

static void note_throttle(struct node_accounts *accounts, struct map *sums,
			  const struct account_walk *walk)
{
	u64 sum = map_get(sums, (uintptr_t)walk->cgroup) + walk->throttle.ns;

	accounts->has_quotas = true;
	if (!sum)
		return;
	map_put(sums, (uintptr_t)walk->cgroup, sum);
	if (sum <= accounts->quota.throttled_ns)
		return;
	accounts->quota.cgroup = walk->cgroup;
	accounts->quota.quota_ns = walk->throttle.quota_ns;
	accounts->quota.period_ns = walk->throttle.period_ns;
	accounts->quota.throttled_ns = sum;
}

/* Returns how many readings were damaged. */
static u64 scan_kind(struct stored_accounts *stored, enum account_kind kind)
{
	struct node_accounts *accounts = &stored->source->node->accounts;
	struct account_walk walk = account_walk(stored, kind);
	struct map sums = { 0 };

	while (account_walk_next(&walk)) {
		accounts->has_run_delays |= kind == ACCOUNT_RUN_DELAY;
		accounts->has_steal |= kind == ACCOUNT_STEAL;
		if (kind == ACCOUNT_THROTTLE)
			note_throttle(accounts, &sums, &walk);
	}
	map_free(&sums);
	return walk.skipped;
}

void stored_accounts_scan(struct stored_accounts *stored, struct bytes records)
{
	struct source *source = stored->source;
	u64 skipped = find_records(stored, records);

	if (clock_is_tied(&source->node->clock, HOST_RAW)) {
		source->accounts = stored;
		source->node->accounts.has_quotas |= !!node_fact(source->node, QUOTAS_FACT);
		for (enum account_kind kind = 0; kind < ACCOUNT_KINDS; kind++)
			skipped += scan_kind(stored, kind);
	}
	if (!skipped)
		return;
	source->damaged = true;
	diag_warn("%s: skipped %llu damaged reading%s of the kernel's accounts", source->name,
		  skipped, plural(skipped));
}
