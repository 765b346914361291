#include "record/accounts/steal.h"

#include <ctype.h>
#include <unistd.h>

#include "lib/formats/accounts.h"
#include "lib/sys.h"
#include "record/host/clocks.h"

#define LATE_NS (10 * NS_PER_S) /* the kernel books stolen time only when the CPU runs again */

/* The first columns of a line. Time in guests is a part of the first two. */
enum column {
	USER,
	NICE,
	SYSTEM,
	IDLE,
	IOWAIT,
	IRQ,
	SOFTIRQ,
	STEAL,
	COLUMNS
};

/* Fills in the CPU and its totals from a line like "cpu3 10 0 5 ...". Returns false for others. */
static bool parse_line(const char *line, struct side_steal *reading)
{
	const char *number = skip_prefix(line, "cpu");
	u64 tick_ns = NS_PER_S / sysconf(_SC_CLK_TCK);
	char *rest;

	if (!number || !isdigit((u8)*number))
		return false;
	reading->cpu = (u16)strtoul(number, &rest, 10);
	for (enum column column = 0; column < COLUMNS; column++) {
		u64 ns = strtoull(rest, &rest, 10) * tick_ns;

		if (column != IDLE && column != IOWAIT)
			reading->total_busy_ns += ns;
		if (column == STEAL)
			reading->total_stolen_ns = ns;
	}
	return true;
}

/* The totals can jump either way when a virtual machine moves to another host. */
static bool follows_on(const struct cpu_steal *cpu, const struct side_steal *reading)
{
	u64 stolen = reading->total_stolen_ns - cpu->stolen_ns;
	u64 busy = reading->total_busy_ns - cpu->busy_ns;

	return cpu->read_at && stolen <= busy &&
	       busy <= 2 * (reading->time - cpu->read_at) + LATE_NS;
}

static void take_reading(struct steal *steal, struct side_steal reading, bool baseline, bool last)
{
	while (steal->cpus.n <= reading.cpu)
		vec_push(&steal->cpus, (struct cpu_steal){ 0 });

	struct cpu_steal *cpu = &steal->cpus.at[reading.cpu];

	if (!baseline && follows_on(cpu, &reading)) {
		reading.stolen_ns = reading.total_stolen_ns - cpu->stolen_ns;
		cpu->unstored_busy_ns += reading.total_busy_ns - cpu->busy_ns;
		reading.busy_ns = cpu->unstored_busy_ns;
	}
	if (reading.stolen_ns || (last && cpu->had_any && reading.busy_ns)) {
		store_add(&steal->store, &reading, sizeof(reading));
		cpu->unstored_busy_ns = 0;
		cpu->had_any = true;
	}
	cpu->read_at = reading.time;
	cpu->stolen_ns = reading.total_stolen_ns;
	cpu->busy_ns = reading.total_busy_ns;
}

void steal_read(struct steal *steal, bool baseline, bool last)
{
	char *text = read_text("/proc/stat");
	u64 now = clocks_now();

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		struct side_steal reading = { now };

		if (parse_line(line, &reading))
			take_reading(steal, reading, baseline, last);
	}
	store_end_record(&steal->store);
	free(text);
}

void steal_free(struct steal *steal)
{
	store_free(&steal->store);
	vec_free(&steal->cpus);
}
