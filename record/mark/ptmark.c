// SPDX-License-Identifier: MIT
#pragma GCC visibility push(default)
#include "record/mark/ptmark.h"
#include "record/mark/private.h"
#pragma GCC visibility pop

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/param.h>

#include "record/mark/chunks.h"
#include "record/mark/define.h"
#include "record/mark/ptwrite.h"
#include "record/mark/readings.h"

#define DEPTH_UNKNOWN (1U << 30) /* so large that a depth counted from it is unknown too */
/* Room that an outermost region finds in its chunk, so that its first marks need no new one. */
#define HEADROOM_WORDS 128
#define MARK_WORDS_MAX (2 + MARK_EXTRA_MAX)

int ptmark_active;

static bool by_ptwrite, with_readings;
static pid_t process;

static void note_process(void)
{
	process = getpid();
}

__attribute__((constructor(101))) static void start(void)
{
	int saved_errno = errno;

	chunks_connect();
	if (control) {
		by_ptwrite = ptwrite_prepare();
		with_readings = control->counters.count;
		note_process();
		pthread_atfork(NULL, NULL, note_process);
		ptmark_active = 1;
	}
	errno = saved_errno;
}

static inline uint64_t mark_time(void)
{
	return __builtin_expect(control->uses_ticks, 1) ? marks_ticks() : chunks_time();
}

static inline bool is_recording(void)
{
	return control && __atomic_load_n(&control->state, __ATOMIC_RELAXED) == MARKS_RECORDING;
}

static bool is_openmp_beginning(uint64_t what)
{
	return what == OPENMP_THREAD_BEGIN || what == OPENMP_OUTERMOST_BEGIN ||
	       what == OPENMP_PARALLEL_BEGIN || what == OPENMP_PRIMARY_BEGIN ||
	       what == OPENMP_MEMBER_BEGIN || what == OPENMP_TASK_BEGIN ||
	       what == OPENMP_WAIT_BEGIN;
}

/* The library's own work must come before the time of a beginning, and after that of other marks.
 */
static bool is_beginning(uint64_t head)
{
	switch (mark_op(head)) {
	case MARK_BEGIN:
	case MARK_BEGIN_WAITING:
	case MARK_CHANNEL_BEGIN:
		return true;
	case MARK_FIBER:
		return head & MARK_ID_MASK;
	case MARK_OPENMP:
		return is_openmp_beginning(head & MARK_ID_MASK);
	default:
		return false;
	}
}

/* The words that a beginning wants free after it. Inside a region it puts off a new chunk. */
static unsigned headroom_of(uint64_t head)
{
	bool has_depth = mark_op(head) == MARK_BEGIN || mark_op(head) == MARK_BEGIN_WAITING;

	return (has_depth ? mark_depth(head) : this_thread.depth % DEPTH_UNKNOWN) ? 0
										  : HEADROOM_WORDS;
}

static inline void store(uint64_t *to, uint64_t time, uint64_t head, uint64_t first,
			 uint64_t second)
{
	to[0] = head;
	barrier();
	if (mark_extra(head) > 0)
		to[2] = first;
	if (mark_extra(head) > 1)
		to[3] = second;
	barrier();
	to[1] = time;
}

/* @to is the room that the mark has claimed, or NULL. Readers skip room that is left as zeros. */
static __attribute__((cold, noinline)) void
write_near_end(uint64_t *to, uint64_t time, uint64_t head, uint64_t first, uint64_t second)
{
	unsigned words = 2 + mark_extra(head);

	if (is_beginning(head) && (!to || headroom_of(head))) {
		chunks_make_room(words + headroom_of(head));
		time = mark_time();
		to = claim_in(this_thread.writers[FOR_MARKS].chunk, words);
	}
	to = to ?: chunks_claim_slow(&this_thread.writers[FOR_MARKS], words);
	if (to)
		store(to, time, head, first, second);
}

/*
 * @time is read before the space is claimed. A signal handler that runs between the two then
 * appears to have run before this mark.
 */
static inline __attribute__((always_inline)) void write_to_buffer(uint64_t time, uint64_t head,
								  uint64_t first, uint64_t second)
{
	unsigned words = 2 + mark_extra(head);

	chunks_enter();

	struct marks_chunk *chunk = this_thread.writers[FOR_MARKS].chunk;
	uint64_t at = chunk ? claim_words(&chunk->used, words) : 0;

	if (__builtin_expect(chunk && at + words + HEADROOM_WORDS <= chunk->room, 1))
		store(chunk->words + at, time, head, first, second);
	else
		write_near_end(chunk && at + words <= chunk->room ? chunk->words + at : NULL, time,
			       head, first, second);
	chunks_done();
}

static inline __attribute__((always_inline)) void mark(uint64_t head, uint64_t first,
						       uint64_t second)
{
	if (by_ptwrite) {
		ptwrite_head(head);
		if (mark_extra(head) > 0)
			ptwrite_more(first);
		if (mark_extra(head) > 1)
			ptwrite_more(second);
	} else if (is_recording()) {
		write_to_buffer(mark_time(), head, first, second);
	}
}

static void mark_id(enum mark_op op, uint64_t id)
{
	mark(mark_head(op, 0, 0, id), 0, 0);
}

static void mark_word(enum mark_op op, uint64_t id, uint64_t word)
{
	mark(mark_head(op, 1, 0, id), word, 0);
}

/* A @time of 0 stands for now. */
static void mark_at(uint64_t time, uint64_t head, uint64_t first, uint64_t second)
{
	if (time)
		write_to_buffer(time, head, first, second);
	else
		mark(head, first, second);
}

/*
 * A beginning gets its space, then reads the counters, and takes its time last. Any other mark does
 * the three in the opposite order, unless it is a PTWRITE, which cannot be given an earlier time.
 */
static __attribute__((cold, noinline)) void mark_with_readings(uint64_t head, uint64_t first,
							       uint64_t second)
{
	struct reading readings[MARKS_COUNTERS];
	bool is_buffered = !by_ptwrite && is_recording();
	uint64_t time = is_buffered && !is_beginning(head) ? mark_time() : 0;

	if (is_buffered && is_beginning(head)) {
		chunks_enter();
		chunks_make_room((MARKS_COUNTERS + 1) * MARK_WORDS_MAX + headroom_of(head));
		chunks_done();
	}

	unsigned count = readings_take(readings);

	for (unsigned i = 0; i < count; i++)
		mark_at(time, mark_head(MARK_READING, 1, 0, readings[i].id), readings[i].increase,
			0);
	mark_at(time, head, first, second);
}

/* A mark at which the thread changes what it is doing, and so reads the region counters. */
static inline __attribute__((always_inline)) void mark_boundary(uint64_t head, uint64_t first,
								uint64_t second)
{
	if (__builtin_expect(with_readings, 0))
		mark_with_readings(head, first, second);
	else
		mark(head, first, second);
}

/*
 * The depth is unknown while the mark is written: a signal handler that runs then cannot know
 * whether its marks land before or after this mark.
 */
static inline __attribute__((always_inline)) void mark_region(enum mark_op op, ptmark_id name)
{
	unsigned enclosing = this_thread.depth - (op == MARK_END && this_thread.depth);

	this_thread.depth = DEPTH_UNKNOWN;
	barrier();
	mark_boundary(mark_head(op, 0, MIN(enclosing, MARK_DEPTH_UNKNOWN), name), 0, 0);
	barrier();
	this_thread.depth = enclosing + (op != MARK_END);
}

ptmark_id ptmark_name(const char *name)
{
	return define(&(struct meaning){ DEFINE_NAME, name });
}

void ptmark_begin_id(ptmark_id name)
{
	mark_region(MARK_BEGIN, name);
}

void ptmark_begin_waiting(ptmark_id name)
{
	mark_region(MARK_BEGIN_WAITING, name);
}

void ptmark_begin(const char *name)
{
	ptmark_begin_id(define_name_for_now(name));
}

void ptmark_end(void)
{
	mark_region(MARK_END, 0);
}

ptmark_id ptmark_channel(const char *group, const char *name)
{
	return define(&(struct meaning){ DEFINE_CHANNEL, name, group });
}

void ptmark_channel_begin(ptmark_id channel, const char *name)
{
	ptmark_id id = define_name_for_now(name);

	if (channel)
		mark_boundary(mark_head(MARK_CHANNEL_BEGIN, 1, 0, channel), id, 0);
	else
		ptmark_begin_id(id);
}

void ptmark_channel_end(ptmark_id channel)
{
	if (channel)
		mark_boundary(mark_head(MARK_CHANNEL_END, 0, 0, channel), 0, 0);
	else
		ptmark_end();
}

void ptmark_color(ptmark_id channel, const char *name, uint32_t rgb)
{
	define(&(struct meaning){ DEFINE_COLOR,
				  .numbers = { channel, name ? ptmark_name(name) : 0, rgb } });
}

void ptmark_instant(const char *text)
{
	mark_id(MARK_INSTANT, define_name_for_now(text));
}

void ptmark_address(const void *address)
{
	mark_word(MARK_ADDRESS, 0, (uintptr_t)address);
}

static ptmark_id define_counter(const char *name, const char *unit, int decimals, bool shared)
{
	decimals = MIN(MAX(decimals, 0), DECIMALS_MAX);
	return define(&(struct meaning){ DEFINE_COUNTER, name, unit, { decimals, shared } });
}

ptmark_id ptmark_counter(const char *name, const char *unit, int decimals)
{
	return define_counter(name, unit, decimals, false);
}

ptmark_id ptmark_shared_counter(const char *name, const char *unit, int decimals)
{
	return define_counter(name, unit, decimals, true);
}

static uint64_t bits_of(double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return bits;
}

void ptmark_set(ptmark_id counter, double value)
{
	mark_word(MARK_SET, counter, bits_of(value));
}

void ptmark_add(ptmark_id counter, double change)
{
	mark_word(MARK_ADD, counter, bits_of(change));
}

uint64_t ptmark_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

ptmark_id ptmark_track(const char *name)
{
	return define(&(struct meaning){ DEFINE_TRACK, name });
}

void ptmark_job(ptmark_id track, uint64_t job, const char *name, uint64_t begin, uint64_t end)
{
	if (!is_recording())
		return;
	define_as(job, &(struct meaning){ DEFINE_JOB, .numbers = { track, define_name_for_now(name),
								   begin - clock_offset,
								   end - clock_offset } });
	/* The job may have begun a new chunk, which will outlast the one that has its name. */
	if (control->recycles)
		define_name_for_now(name);
}

void ptmark_job_depends(uint64_t job, uint64_t on)
{
	if (is_recording())
		define_as(job, &(struct meaning){ DEFINE_DEPENDENCE, .numbers = { on } });
}

static void switch_to(uint64_t number, bool is_rank, const char *name)
{
	ptmark_id fiber =
		define(&(struct meaning){ DEFINE_FIBER, name, NULL, { number, is_rank, process } });

	/* Each fiber has a depth of its own, which only pt-report keeps track of. */
	this_thread.depth = DEPTH_UNKNOWN;
	mark_boundary(mark_head(MARK_FIBER, 0, 0, fiber), 0, 0);
}

void ptmark_rank(int rank)
{
	switch_to(rank, true, NULL);
}

void ptmark_fiber(uint64_t fiber, const char *name)
{
	switch_to(fiber, false, name);
}

void ptmark_thread(void)
{
	mark_boundary(mark_head(MARK_FIBER, 0, 0, 0), 0, 0);
}

struct marks_control *ptmark_private_control(void)
{
	return control;
}

/* After these marks the thread goes on with the same work, so its counters are not read. */
static bool is_about_another_task(enum openmp_mark what)
{
	return what == OPENMP_TASK_CREATE || what == OPENMP_LINKED_CREATE ||
	       what == OPENMP_TASK_FULFILL || what == OPENMP_DEPENDENCE;
}

void ptmark_private_mark(enum mark_op op, uint64_t id, uint64_t first, uint64_t second)
{
	if (__builtin_expect(with_readings, 0) && !is_about_another_task(id))
		mark_with_readings(mark_head(op, 2, 0, id), first, second);
	else
		mark(mark_head(op, 2, 0, id), first, second);
}

uint64_t ptmark_private_time(void)
{
	return mark_time();
}

uint64_t ptmark_private_begin_call(uint64_t name, uint64_t site)
{
	unsigned enclosing = this_thread.depth;
	uint64_t head = mark_head(MARK_BEGIN_WAITING, 1, MIN(enclosing, MARK_DEPTH_UNKNOWN), name);
	bool is_recorded = is_recording(), is_plain = !with_readings && !by_ptwrite;

	this_thread.depth = DEPTH_UNKNOWN;
	barrier();
	if (!is_plain)
		mark_boundary(head, site, 0);

	uint64_t now = mark_time();

	if (is_plain && is_recorded)
		write_to_buffer(now, head, site, 0);
	barrier();
	this_thread.depth = enclosing + 1;
	this_thread.call_began = is_recorded && !by_ptwrite ? now : 0;
	this_thread.loose_end = NULL;
	return now;
}

void ptmark_private_mark_in_call(const uint64_t *words)
{
	if (!this_thread.call_began)
		return;

	uint64_t *to = chunks_claim(FOR_MARKS, 2 + mark_extra(words[0]));

	if (to) {
		to[0] = words[0];
		barrier();
		for (unsigned i = 1; i <= mark_extra(words[0]); i++)
			to[1 + i] = words[i];
		barrier();
		to[1] = this_thread.call_began;
	}
	chunks_done();
}

/* The room of the thread's latest mark, if that has no further words. Call chunks_enter() first. */
static uint64_t *latest_mark(void)
{
	struct marks_chunk *chunk = this_thread.writers[FOR_MARKS].chunk;

	return chunk && chunk->used >= 2 && chunk->used <= chunk->room
		       ? chunk->words + chunk->used - 2
		       : NULL;
}

static bool has_loose_end(void)
{
	return this_thread.loose_end && this_thread.loose_end == latest_mark() && is_recording();
}

/* Readers skip a mark that has no time. So an end is moved or taken back by its time alone. */
uint64_t ptmark_private_end_for_now(void)
{
	chunks_enter();

	bool is_moved = has_loose_end();
	uint64_t now = is_moved ? mark_time() : 0;

	if (is_moved) {
		this_thread.loose_end[1] = now;
		this_thread.depth--;
	}
	chunks_done();
	if (is_moved)
		return now;
	ptmark_end();
	chunks_enter();

	uint64_t *end = this_thread.call_began && is_recording() ? latest_mark() : NULL;

	this_thread.loose_end = end && mark_op(*end) == MARK_END ? end : NULL;
	now = this_thread.loose_end ? end[1] : mark_time();
	chunks_done();
	return now;
}

bool ptmark_private_may_reopen(void)
{
	return this_thread.loose_end;
}

bool ptmark_private_reopen(void)
{
	chunks_enter();

	bool is_open = has_loose_end();

	if (is_open) {
		this_thread.loose_end[1] = 0;
		this_thread.depth++;
	}
	chunks_done();
	return is_open;
}

uint64_t ptmark_private_define(enum definition_kind kind, const char *text, uint64_t first,
			       uint64_t second)
{
	return define(&(struct meaning){ kind, text, NULL, { first, second } });
}

void ptmark_private_define_as(uint64_t id, enum definition_kind kind, const uint64_t *numbers)
{
	struct meaning meaning = { kind };

	memcpy(meaning.numbers, numbers, sizeof(meaning.numbers));
	if (kind == DEFINE_BARRIER) {
		meaning.numbers[1] -= clock_offset;
		meaning.numbers[2] -= clock_offset;
	}
	define_as(id, &meaning);
}
