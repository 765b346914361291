// SPDX-License-Identifier: MIT
#include "record/mark/mpi/polling.h"

#include <sys/param.h>

#include "record/mark/private.h"
#include "record/mark/sites/code.h"

#define LOOP_NS 250 /* what the loop's own code may take between two polls */
#define LONG_NS 20000 /* a gap or a poll in which the thread may have left its CPU */
#define WORK_NS 200000 /* more CPU time than an interrupt or a sleep takes */

/* Times are in ns. */
static __thread struct loop {
	uint64_t entered, left; /* the latest poll; @left is 0 unless that has failed */
	uint64_t waited, worked; /* in this loop: in polls or off the CPU, and otherwise */
	uint64_t checked_at, cpu_then; /* when the thread's CPU time was last read, and that */
} loop __attribute__((tls_model("initial-exec")));

static struct {
	uint64_t time, ns;
} loaded;
static double ns_per_tick;

__attribute__((constructor)) static void note_clocks(void)
{
	if (ptmark_private_control()) {
		loaded.time = ptmark_private_time();
		loaded.ns = clock_ns(CLOCK_MONOTONIC_RAW);
	}
}

void polling_calibrate(void)
{
	ns_per_tick = (double)(clock_ns(CLOCK_MONOTONIC_RAW) - loaded.ns) /
		      (double)(ptmark_private_time() - loaded.time);
}

static uint64_t in_ns(uint64_t time)
{
	return (uint64_t)(int64_t)((double)(int64_t)(time - loaded.time) * ns_per_tick);
}

/* For how long the thread has been off its CPU since it last asked. It costs a system call. */
static uint64_t take_time_off_cpu(uint64_t now)
{
	uint64_t cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	uint64_t passed = now - loop.checked_at, ran = cpu - loop.cpu_then;
	bool is_known = loop.checked_at;

	loop.checked_at = now;
	loop.cpu_then = cpu;
	return is_known && passed > ran ? passed - ran : 0;
}

/* It is still a wait while the thread has spent less time on its own code than on waiting. */
static bool goes_on(uint64_t now)
{
	uint64_t gap = now - loop.left;
	uint64_t off_cpu = gap < LONG_NS ? 0 : take_time_off_cpu(now);
	uint64_t work = gap - MIN(gap, off_cpu);

	loop.waited += gap - work + LOOP_NS;
	loop.worked += work;
	return work < WORK_NS && loop.worked <= loop.waited;
}

void polling_begin(uint64_t name, const void *site)
{
	bool goes_back = loop.left && ptmark_private_may_reopen();

	if (goes_back) {
		loop.entered = in_ns(ptmark_private_time());
		goes_back = goes_on(loop.entered) && ptmark_private_reopen();
	} else {
		loop.checked_at = 0;
	}
	if (!goes_back) {
		loop.entered =
			in_ns(ptmark_private_begin_call(name, code_of_call((uintptr_t)site)));
		loop.waited = loop.worked = 0;
	}
	loop.left = 0;
}

void polling_end_for_now(void)
{
	loop.left = in_ns(ptmark_private_end_for_now());
	loop.waited += loop.left - loop.entered;
	/* Time off the CPU in a poll must not pass for that of a later gap. */
	if (loop.checked_at ? loop.left - loop.entered >= LONG_NS : loop.waited >= LONG_NS)
		take_time_off_cpu(loop.left);
}

static unsigned place_of_flag(enum mpi_call call)
{
	switch (call) {
	case CALL_Test:
	case CALL_Request_get_status:
		return 1;
	case CALL_Testall:
	case CALL_Testsome:
		return 2;
	default:
		return 3;
	}
}

bool polling_has_failed(enum mpi_call call, const word *arguments)
{
	return !*(const int *)arguments[place_of_flag(call)]; // NOLINT(performance-no-int-to-ptr)
}
