/* SPDX-License-Identifier: MIT */
/*
 * Marks: named regions, counters and messages for the timeline that pt-record records.
 *
 *	cc app.c $(pkg-config --cflags --libs ptmark)
 *
 * Every function may be called at any time, from any thread and from signal handlers. None fails,
 * or changes errno. Texts are copied, and cut at 1000 bytes. With no recorder, a macro is one
 * branch and does not evaluate its arguments; with PTMARK_DISABLE defined, it is nothing at all.
 */
#ifndef PTMARK_H
#define PTMARK_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Stands for a name, a channel, a counter or a track, also after fork(). 0 with no recorder. */
typedef uint64_t ptmark_id;

/* Not 0 if the program runs under a recorder. */
extern int ptmark_active;

/* Regions nest on each thread. An id saves reading the name each time. */
void ptmark_begin(const char *name);
void ptmark_end(void);
ptmark_id ptmark_name(const char *name);
void ptmark_begin_id(ptmark_id name);

/* A region in which the thread only waits for others, even if it spins. */
void ptmark_begin_waiting(ptmark_id name);

/* A channel has regions of its own, and a view of its own. @group may be NULL. */
ptmark_id ptmark_channel(const char *group, const char *name);
void ptmark_channel_begin(ptmark_id channel, const char *name);
void ptmark_channel_end(ptmark_id channel);

/* Gives a region the colour 0xRRGGBB. Channel 0 is the plain regions; a NULL name, all others. */
void ptmark_color(ptmark_id channel, const char *name, uint32_t rgb);

/* A message at this instant. */
void ptmark_instant(const char *text);

/* An instant that is shown as the global variable that @address points into. */
void ptmark_address(const void *address);

/*
 * A counter is drawn with up to 9 @decimals; @unit may be NULL. Each thread or fiber has its own
 * value, which starts at 0, except that a shared counter has one for the process.
 */
ptmark_id ptmark_counter(const char *name, const char *unit, int decimals);
ptmark_id ptmark_shared_counter(const char *name, const char *unit, int decimals);
void ptmark_set(ptmark_id counter, double value);
void ptmark_add(ptmark_id counter, double change);

/*
 * A job is work that is told of afterwards, or that no thread does: a transfer, say. @job is any
 * number that the process uses once. Times are CLOCK_MONOTONIC in ns, as from ptmark_now().
 */
uint64_t ptmark_now(void);
ptmark_id ptmark_track(const char *name);
void ptmark_job(ptmark_id track, uint64_t job, const char *name, uint64_t begin, uint64_t end);
void ptmark_job_depends(uint64_t job, uint64_t on);

/*
 * Says who runs on this thread from now on: a rank, a fiber, or the thread itself again. Each has
 * its own row, regions and counters. A fiber is known by its number; @name may be NULL.
 */
void ptmark_rank(int rank);
void ptmark_fiber(uint64_t fiber, const char *name);
void ptmark_thread(void);

/*
 * These steer the whole recording, and return once it is done, which takes milliseconds. A pause is
 * waited for at most 50 ms. ptmark_finish() ends the recording, and so has a flight recorder write
 * what it holds.
 */
void ptmark_pause(void);
void ptmark_resume(void);
void ptmark_finish(void);

#ifdef __cplusplus
}
#endif

#ifdef PTMARK_DISABLE
#define PTMARK_ON 0
#else
#define PTMARK_ON __builtin_expect(ptmark_active, 0)
#endif

/* Any of the functions, behind the one branch: PTMARK(ptmark_set(residual, norm(r))); */
#define PTMARK(call)           \
	do {                   \
		if (PTMARK_ON) \
			call;  \
	} while (0)

/* A literal is read once, and any other name each time. */
#define PTMARK_BEGIN(name)                                                               \
	do {                                                                             \
		enum {                                                                   \
			ptmark_literal_ = __builtin_constant_p(name)                     \
		};                                                                       \
		static ptmark_id ptmark_id_;                                             \
		if (!PTMARK_ON)                                                          \
			break;                                                           \
		if (!ptmark_literal_ || !__atomic_load_n(&ptmark_id_, __ATOMIC_RELAXED)) \
			ptmark_begin_first_(name, ptmark_literal_ ? &ptmark_id_ : 0);    \
		else                                                                     \
			ptmark_begin_id(__atomic_load_n(&ptmark_id_, __ATOMIC_RELAXED)); \
	} while (0)

#define PTMARK_END() PTMARK(ptmark_end())
#define PTMARK_INSTANT(text) PTMARK(ptmark_instant(text))

/* A region that ends with the enclosing block, however that is left. */
#define PTMARK_SCOPE(name)  \
	PTMARK_BEGIN(name); \
	__attribute__((cleanup(ptmark_end_scope_), unused)) char PTMARK_UNIQUE_(__COUNTER__) = 0

/* The rest serves those macros. */
#define PTMARK_UNIQUE_(number) PTMARK_JOIN_(ptmark_scope_, number)
#define PTMARK_JOIN_(a, b) a##b

static __inline__ void ptmark_begin_first_(const char *name, ptmark_id *memory)
{
#ifndef PTMARK_DISABLE
	if (memory) {
		__atomic_store_n(memory, ptmark_name(name), __ATOMIC_RELAXED);
		ptmark_begin_id(__atomic_load_n(memory, __ATOMIC_RELAXED));
	} else {
		ptmark_begin(name);
	}
#endif
	(void)name, (void)memory;
}

static __inline__ void ptmark_end_scope_(const char *scope)
{
	(void)scope;
	PTMARK_END();
}

#endif
