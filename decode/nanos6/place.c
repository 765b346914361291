#include "decode/nanos6/place.h"

#include "lib/cpulist.h"
#include "lib/diag.h"
#include "lib/intern.h"
#include "lib/sys.h"
#include "model/thread_scan.h"

#define SEPARATELY "Convert them one at a time."

/* How far an interval lies from a recording, or 0 if they overlap. */
static u64 distance(const struct source *recording, u64 from, u64 to)
{
	return to < recording->first_time ? recording->first_time - to
					  : from - MIN(from, recording->last_time);
}

/*
 * Puts a rank on the node of a recording that has its pid. The hosts of a cluster hand out much the
 * same pids, so the recording that is nearest in time wins.
 */
static int tie(const struct opening *opening, struct rank *rank)
{
	u64 least = U64_MAX;

	vec_each(each, opening->sources) {
		const struct source *recording = *each;
		const struct node_clock *clock = recording->node ? &recording->node->clock : NULL;

		if (!clock || !recording->timed_events ||
		    !thread_scan_has_pid(recording->node, rank->pid))
			continue;
		if (!clock_is_tied(clock, rank->clock))
			return fail(
				"%s and %s cannot be put on one clock: the first is timed by %s, and the second by %s\n"
				"  Record with pt-record, or with perf record -k %s.",
				recording->name, rank->source.name, host_clock_names[clock->id],
				host_clock_names[rank->clock], host_clock_names[rank->clock]);

		u64 start = clock_convert(clock, rank->clock, clock->id, rank->start);
		u64 apart = distance(recording, start, start);

		if (apart < least) {
			least = apart;
			rank->source.node = recording->node;
			rank->anchor = rank;
			rank->tied = true;
			rank->kernel_is_recorded =
				node_class(recording->node, "sched:sched_switch", true);
		}
	}
	return 0;
}

static int check_one_job(const rank_list *ranks)
{
	const struct rank *first = ranks->at[0];

	vec_each(each, ranks) {
		bool twice = false;

		for (struct rank **other = ranks->at; other < each; other++)
			twice |= (*other)->number == (*each)->number;
		if (twice || (*each)->job_size != first->job_size)
			return fail(
				"%s and %s are not ranks of one job, so nothing ties their clocks\n  " SEPARATELY,
				first->source.name, (*each)->source.name);
	}
	if (ranks->n < (size_t)MAX(first->job_size, 0))
		diag_note("%s: the job had %d ranks, of which %zu %s here", first->source.path,
			  first->job_size, ranks->n, ranks->n == 1 ? "is" : "are");
	return 0;
}

static void add_cpus(struct rank *rank)
{
	struct perf_cpu_map *cpus = cpulist_parse(
		ctf_fact(&rank->facts, "cpu_list")
			?: intern_format("0-%lld", rank_fact_number(rank, "ncpus", 1) - 1),
		CPUS_LIMIT);

	/* Before 2.5 a CPU is known by its place in the runtime's own list. */
	rank->floats = rank->tied && !ctf_fact(&rank->facts, "cpu_list");
	rank->cpus = cpus ? perf_cpu_map__nr(cpus) : 0;
	for (int i = 0; !rank->floats && i < (int)rank->cpus; i++)
		node_add_cpu(rank->source.node, perf_cpu_map__cpu(cpus, i).cpu);
	perf_cpu_map__put(cpus);
}

int nanos6_place(const struct opening *opening, rank_list *ranks)
{
	const struct source *recording =
		opening->sources->at[0]->node ? opening->sources->at[0] : NULL;
	const struct rank *anchor = NULL;
	bool all_tied = true;

	vec_each(rank, ranks) {
		if (rank_describe(*rank) || tie(opening, *rank))
			return -1;
		anchor = anchor ?: (*rank)->anchor;
		all_tied &= (*rank)->tied;
	}
	if (recording && !anchor)
		return fail(
			"%s and %s are not of one run: the first has no event of process %d, %s\n  " SEPARATELY,
			recording->name, ranks->at[0]->source.name, ranks->at[0]->pid,
			ranks->at[0]->binary);
	if (!all_tied && check_one_job(ranks))
		return -1;
	vec_each(each, ranks) {
		struct rank *rank = *each;

		if (!rank->tied) {
			rank->source.node = model_new_node(
				opening->model,
				rank->number < 0 ? NULL
						 : intern_format("host of rank %d", rank->number),
				NULL);
			rank->source.node->clock.id = rank->clock;
			rank->anchor = anchor = anchor ?: rank;
			rank->source.node->timed_by = anchor->source.node;
		}
		add_cpus(rank);
	}
	return 0;
}

int nanos6_check_overlap(const struct opening *opening, const struct rank *rank)
{
	const struct source *self = &rank->source, *nearest = NULL;
	u64 least = U64_MAX;

	vec_each(each, opening->sources) {
		const struct source *recording = *each;

		if (recording->node != self->node || recording->close == self->close ||
		    recording->first_time > recording->last_time)
			continue;

		u64 apart = distance(recording, self->first_time, self->last_time);

		if (apart < least) {
			least = apart;
			nearest = recording;
		}
	}
	if (!nearest || !least)
		return 0;
	return fail("%s and %s do not overlap: they are %s apart\n"
		    "  They are of different runs, or hosts. " SEPARATELY,
		    nearest->name, self->name, amount_ns(least).text);
}
