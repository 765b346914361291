#include "record/accounts/run_delays.h"

#include "lib/formats/accounts.h"
#include "lib/sys.h"
#include "record/host/clocks.h"

/* The file has the time on CPUs, the time waiting for them, and the number of turns. */
static bool read_delay(s32 pid, s32 tid, u64 *ran, u64 *delay)
{
	char *text = read_text("/proc/%d/task/%d/schedstat", pid, tid), *rest;

	if (!text)
		return false;
	*ran = strtoull(text, &rest, 10);
	*delay = strtoull(rest, NULL, 10);
	free(text);
	/* A kernel that does not keep this account shows zeros. */
	return *ran || *delay;
}

void run_delays_read(struct run_delays *delays, s32 pid, s32 tid, bool baseline)
{
	struct side_run_delay reading = { .pid = pid, .tid = tid };
	u64 key = key_pair(pid, tid), ran;

	if (!read_delay(pid, tid, &ran, &reading.ns))
		return;
	reading.time = clocks_now();
	/* That a thread has run and not waited is news too. */
	if (baseline || map_get(&delays->earlier, key) != ran + reading.ns)
		store_add(&delays->store, &reading, sizeof(reading));
	map_put(&delays->latest, key, ran + reading.ns);
}

void run_delays_end_round(struct run_delays *delays)
{
	store_end_record(&delays->store);
	map_free(&delays->earlier);
	delays->earlier = delays->latest;
	delays->latest = (struct map){ 0 };
}

void run_delays_free(struct run_delays *delays)
{
	store_free(&delays->store);
	map_free(&delays->earlier);
	map_free(&delays->latest);
}
