#include "decode/nanos6/rank.h"

#include "lib/diag.h"
#include "lib/intern.h"

s64 rank_fact_number(const struct rank *rank, const char *key, s64 otherwise)
{
	const char *text = ctf_fact(&rank->facts, key);

	return text ? strtoll(text, NULL, 10) : otherwise;
}

int rank_describe(struct rank *rank)
{
	if (ctf_describe(rank->folders.user, &rank->facts))
		return -1;

	const char *binary = ctf_fact(&rank->facts, "binary_name");
	bool has_start = ctf_fact(&rank->facts, "start_ts");

	if (!binary || !streq(ctf_fact(&rank->facts, "domain") ?: "", "ust"))
		return fail("%s is a CTF trace, but not of the Nanos6 runtime\n"
			    "  Name the folder that Nanos6 wrote, trace_PROGRAM.",
			    rank->folders.user);
	rank->binary = intern(binary);
	rank->pid = (s32)rank_fact_number(rank, "pid", 0);
	rank->job_size = (s32)rank_fact_number(rank, "nranks", 0);
	rank->number = rank->job_size > 0 ? (s32)rank_fact_number(rank, "rank", 0) : NO_ID;

	/* Before 2.6 the clock's offset is the start, and 2.5 alone uses the raw clock. */
	rank->start = rank_fact_number(rank, "start_ts", rank->facts.clock_offset);
	rank->correction = has_start ? rank->facts.clock_offset : 0;
	rank->clock = !has_start && ctf_fact(&rank->facts, "cpu_list") ? HOST_RAW : HOST_MONOTONIC;
	if (rank->pid <= 0)
		return fail("%s does not name its process\n  Copy it again.", rank->folders.user);
	return 0;
}

u64 rank_node_time(const struct rank *rank, u64 trace_time)
{
	const struct rank *anchor = rank->anchor;
	const struct node_clock *clock = &anchor->source.node->clock;

	return clock_convert(clock, anchor->clock, clock->id,
			     anchor->start + trace_time + rank->correction - anchor->correction);
}

u64 rank_own_time(const struct source *source, u64 node_time)
{
	const struct rank *rank = container_of(source, struct rank, source), *anchor = rank->anchor;
	const struct node_clock *clock = &anchor->source.node->clock;

	return clock_convert(clock, clock->id, anchor->clock, node_time) - anchor->start +
	       anchor->correction - rank->correction + rank->start;
}

void rank_free(struct rank *rank)
{
	strings_free(&rank->facts.env);
	rank_folders_free(&rank->folders);
}
