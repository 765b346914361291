/* Makes every call of ptmark.h. It is C99 and also C++. */
#include <ptmark.h>
#include <stdio.h>
#include <string.h>

long table[100];

static void named(const char *name)
{
	PTMARK_SCOPE(name);
}

static void regions(void)
{
	static char name[16];
	char long_name[1200] = "x";

	PTMARK_BEGIN("outer");
	for (int i = 0; i < 2; i++) {
		snprintf(name, sizeof(name), "step %d", i);
		PTMARK_BEGIN(name);
		named(i ? "odd" : "even");
		PTMARK_END();
	}
	PTMARK(ptmark_begin_waiting(ptmark_name("wait")));
	named("spin");
	PTMARK_END();
	PTMARK_END();

	/* One end too many, and names that Paraver or the view has a use for. */
	PTMARK_END();
	named("None");
	named("");
	named("two\nlines");
	for (size_t i = 1; i + 2 < sizeof(long_name); i += 2)
		memcpy(long_name + i, "\303\251", 3);
	PTMARK(ptmark_begin(long_name));
	PTMARK_END();
	PTMARK_INSTANT("hello");
	PTMARK_INSTANT("hello");
	PTMARK(ptmark_address(&table[50]));
	PTMARK(ptmark_address(long_name));
}

#ifndef PTMARK_DISABLE
static void channels(void)
{
	ptmark_id disk = ptmark_channel("I/O", "disk"), phase = ptmark_channel(NULL, "phase");

	ptmark_color(disk, "read", 0x123456);
	ptmark_color(disk, NULL, 0x654321);
	ptmark_channel_begin(disk, "read");
	ptmark_channel_begin(phase, "setup");
	ptmark_channel_begin(disk, "seek");
	ptmark_channel_end(disk);
	ptmark_channel_end(disk);
	ptmark_channel_end(phase);
}

static void counters(void)
{
	ptmark_id heat = ptmark_counter("heat", "K", 2), sum = ptmark_counter("sum", NULL, 0);

	ptmark_set(heat, 1.25);
	ptmark_add(heat, 0.5);
	ptmark_add(heat, -3);
	for (int i = 0; i < 8; i++)
		ptmark_add(sum, 0.25);
}

static void jobs(void)
{
	ptmark_id link = ptmark_track("link");
	uint64_t now = ptmark_now() - 10000;

	ptmark_job_depends(3, 1);
	ptmark_job(link, 3, "third", now + 5000, now + 9000);
	ptmark_job(link, 1, "first", now, now + 3000);
	ptmark_job(link, 2, "second", now + 1000, now + 6000);
	ptmark_job(link, 4, "by the wall clock", now + (1ULL << 60), now + (1ULL << 61));
}

static void fibers(void)
{
	ptmark_id own = ptmark_counter("own", NULL, 0), all = ptmark_shared_counter("all", "B", 0);

	for (int turn = 0; turn < 4; turn++) {
		if (turn % 2)
			ptmark_fiber(7, "reader");
		else
			ptmark_rank(3);
		if (turn < 2)
			ptmark_begin_id(ptmark_name(turn ? "of the fiber" : "of the rank"));
		else
			ptmark_end();
		ptmark_add(own, turn % 2 ? 10 : 1);
		ptmark_add(all, 100);
	}
	ptmark_thread();
	named("last");
}
#endif

int main(void)
{
	regions();
#ifndef PTMARK_DISABLE
	channels();
	counters();
	jobs();
	fibers();
	printf("%d\n", ptmark_active);
#endif
	return 0;
}
