#include "record/host/clocks.h"

#include <perf/evsel.h>
#include <sys/mman.h>

#include "lib/formats/time_offset.h"
#include "lib/sys.h"

#define TRIES 8

struct fault_sample {
	struct perf_event_header header;
	u64 time, address, period;
};

void clocks_open(struct clocks *clocks)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD,
		.disabled = true,
		.exclude_kernel = true,
		.exclude_hv = true,
	};
	void *page = MAP_FAILED;

	if (probe_event_open(&clocks->faults, attr) == 0 && probe_event_map(&clocks->faults) == 0)
		page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	clocks->page = page == MAP_FAILED ? NULL : page;
}

/* When the page was last touched, by perf's clock, or 0. */
static u64 time_of_fault(struct clocks *clocks)
{
	struct perf_event_mmap_page *ring = clocks->faults.page;
	u64 head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE), time = 0;

	for (u64 at = ring->data_tail; at < head; at += sizeof(struct fault_sample)) {
		const struct fault_sample *sample =
			(const void *)((u8 *)ring + ring->data_offset + at % ring->data_size);

		if (sample->header.type == PERF_RECORD_SAMPLE &&
		    sample->address == (uintptr_t)clocks->page)
			time = sample->time;
	}
	__atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
	return time;
}

/*
 * Converts ticks to perf's clock exactly, or returns 0 if the kernel does not publish the
 * conversion. It does wherever PT has timestamps.
 */
static u64 time_of_ticks(const struct perf_event_mmap_page *page, u64 ticks)
{
	if (!page->cap_user_time_zero || page->cap_user_time_short)
		return 0;
	return page->time_zero +
	       (u64)((unsigned __int128)ticks * page->time_mult >> page->time_shift);
}

/* A process never leaves its time namespace. */
static u64 own_offset(void)
{
	static u64 offset;
	static bool known;

	if (!known)
		offset = time_offset();
	known = true;
	return offset;
}

u64 clocks_now(void)
{
	return clock_ns(CLOCK_MONOTONIC_RAW) - own_offset();
}

static struct side_clocks read_once(struct clocks *clocks)
{
	struct side_clocks now;

	if (clocks->page)
		madvise((void *)clocks->page, 1, MADV_DONTNEED);

	/*
	 * Each clock is read before and after the fault, in mirrored order, and averaged. The clock
	 * that measures the error is outermost, so that an interruption anywhere counts against it.
	 */
	u64 raw = clock_ns(CLOCK_MONOTONIC_RAW);
	u64 ticks = marks_ticks();
	u64 monotonic = clock_ns(CLOCK_MONOTONIC), realtime = clock_ns(CLOCK_REALTIME);

	if (clocks->page)
		(void)*clocks->page;
	now.realtime = (realtime + clock_ns(CLOCK_REALTIME)) / 2;
	now.monotonic = (monotonic + clock_ns(CLOCK_MONOTONIC)) / 2;
	now.ticks = ticks + (marks_ticks() - ticks) / 2;
	now.error = (clock_ns(CLOCK_MONOTONIC_RAW) - raw + 1) / 2;
	now.raw = raw + now.error;
	now.perf = clocks->page ? time_of_fault(clocks) : 0;
	if (clocks->page && now.ticks)
		now.perf = time_of_ticks(clocks->faults.page, now.ticks) ?: now.perf;
	return now;
}

/* A reading that has perf's clock beats one that lacks it. Otherwise the smaller error wins. */
static bool is_better(const struct side_clocks *a, const struct side_clocks *b)
{
	if (!a->perf != !b->perf)
		return a->perf;
	return a->error < b->error;
}

struct side_clocks clocks_read(struct clocks *clocks)
{
	struct side_clocks best = { .error = U64_MAX };

	if (clocks->page)
		perf_evsel__enable(clocks->faults.evsel);
	for (int i = 0; i < TRIES; i++) {
		struct side_clocks now = read_once(clocks);

		if (is_better(&now, &best))
			best = now;
	}
	if (clocks->page)
		perf_evsel__disable(clocks->faults.evsel);
	best.raw -= own_offset();
	best.monotonic -= own_offset();
	return best;
}

void clocks_close(struct clocks *clocks)
{
	probe_event_close(&clocks->faults);
	if (clocks->page)
		munmap((void *)clocks->page, 1);
}

bool clocks_have_ticks(void)
{
	/* The kernel uses a counter as its clock source only while it finds it steady. */
	char *source =
		read_text("/sys/devices/system/clocksource/clocksource0/current_clocksource");
	bool steady = source && (streq(source, "tsc") || streq(source, "arch_sys_counter"));

	free(source);
	return steady && marks_ticks();
}
