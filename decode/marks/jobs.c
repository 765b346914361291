/* Jobs are told in any order, so they are sorted here, and given rows on which none overlaps. */
#include "decode/marks/parts.h"
#include "lib/diag.h"
#include "model/rows.h"

#define SLACK_NS (2 * NS_PER_S) /* around the recording's clock readings */

struct job {
	s32 pid;
	u64 id, track_id, name_id, begin, end;
	struct mark_name *track, *name;
	struct lane *lane;
};

struct dependence {
	s32 pid;
	u64 job, on;
	struct arrow arrow;
};

struct edge {
	u64 time;
	enum mark_class class;
	u32 order;
	const struct job *job;
	struct arrow *arrow;
};

struct jobs {
	VEC(struct job) jobs;
	VEC(struct dependence) dependences;
	VEC(struct edge) edges;
	size_t next;
};

void jobs_add(struct marks *marks, s32 pid, const struct definition *d)
{
	if (!marks->jobs)
		marks->jobs = NEW(struct jobs);
	if (d->kind == DEFINE_JOB)
		vec_push(&marks->jobs->jobs, (struct job){ pid, d->id, d->numbers[0], d->numbers[1],
							   d->numbers[2], d->numbers[3] });
	else
		vec_push(&marks->jobs->dependences,
			 (struct dependence){ pid, d->id, d->numbers[0] });
}

/* A time from the wrong clock would stretch the trace to years. */
static bool is_plausible(const struct node_clock *clock, const struct job *job)
{
	return clock_is_tied(clock, HOST_MONOTONIC) && clock->readings.n &&
	       job->begin <= job->end &&
	       job->end <= vec_last(&clock->readings)->at[HOST_MONOTONIC] + SLACK_NS &&
	       job->begin + SLACK_NS >= clock->readings.at->at[HOST_MONOTONIC];
}

static void keep_plausible(struct marks *marks)
{
	const struct node_clock *clock = &marks->source.node->clock;
	struct jobs *j = marks->jobs;
	size_t kept = 0, early = 0;

	vec_each(job, &j->jobs) {
		if (!is_plausible(clock, job))
			continue;
		job->track = definitions_name(marks, job->track_id);
		job->name = definitions_name(marks, job->name_id);
		job->begin = clock_convert(clock, HOST_MONOTONIC, clock->id, job->begin);
		job->end = MAX(clock_convert(clock, HOST_MONOTONIC, clock->id, job->end),
			       job->begin + 1);
		job->begin = MAX(job->begin, marks->source.late_start);
		early += job->end <= job->begin;
		if (job->end > job->begin)
			j->jobs.at[kept++] = *job;
	}
	if (kept + early < j->jobs.n) {
		diag_warn(
			"%s: %zu of the jobs end before they begin, or lie outside the recording, and are not drawn\n"
			"  Take their times from ptmark_now().",
			marks->source.name, j->jobs.n - kept - early);
		marks->source.damaged = true;
	}
	j->jobs.n = kept;
	marks->source.timed_events += kept;
}

static int by_track(const void *pa, const void *pb)
{
	const struct job *a = pa, *b = pb;

	return COMPARE(a->pid, b->pid) ?: strverscmp(a->track->text, b->track->text) ?: COMPARE(a->begin, b->begin) ?: COMPARE(a->id, b->id);
}

/* @rows has the latest job on each row of the track, under the time at which it ends. */
static void place(struct marks *marks, struct job *job, heap *rows, const char *process)
{
	if (!rows->n || rows->at->time > job->begin) {
		job->lane = rows_add_extra(
			marks->source.node, "Jobs", process,
			rows->n ? intern_format("%s (%zu)", job->track->text, rows->n + 1)
				: job->track->text);
		heap_push(rows, (struct heap_entry){ job->end, rows->n, job });
		return;
	}

	struct job *before = rows->at->item;

	/* Two of a name that touch would be drawn, and counted, as one. */
	before->end -= before->name == job->name && before->end == job->begin &&
		       before->end > before->begin + 1;
	job->lane = before->lane;
	heap_replace(rows, (struct heap_entry){ job->end, rows->at->rank, job });
}

static void add_edge(struct jobs *j, u64 time, enum mark_class class, const struct job *job,
		     struct arrow *arrow)
{
	vec_push(&j->edges, (struct edge){ time, class, j->edges.n, job, arrow });
}

static u64 job_key(s32 pid, u64 id)
{
	return id + (u64)pid * 0x9e3779b97f4a7c15ULL;
}

static void add_edges(struct marks *marks)
{
	struct jobs *j = marks->jobs;
	struct map by_id = { 0 };
	u64 loose = 0;

	vec_each(job, &j->jobs) {
		add_edge(j, job->begin, CLASS_JOB_BEGIN, job, NULL);
		add_edge(j, job->end, CLASS_JOB_END, job, NULL);
		map_put_ptr(&by_id, job_key(job->pid, job->id), job);
	}
	vec_each(d, &j->dependences) {
		const struct job *job = map_ptr(&by_id, job_key(d->pid, d->job)),
				 *on = map_ptr(&by_id, job_key(d->pid, d->on));

		loose += !job || !on;
		if (job && on) {
			add_edge(j, MIN(on->end, job->begin), CLASS_DEPENDENCE_BEGIN, on,
				 &d->arrow);
			add_edge(j, job->begin, CLASS_DEPENDENCE_END, job, &d->arrow);
		}
	}
	if (loose)
		diag_warn("%s: %llu of the dependences name a job that is not in the recording",
			  marks->source.name, loose);
	map_free(&by_id);
}

static int by_time(const void *pa, const void *pb)
{
	const struct edge *a = pa, *b = pb;

	return COMPARE(a->time, b->time) ?: COMPARE(a->class, b->class) ?: COMPARE(a->order, b->order);
}

void jobs_settle(struct marks *marks)
{
	struct jobs *j = marks->jobs;
	const char *process = NULL;
	heap rows = { 0 };

	if (!j)
		return;
	keep_plausible(marks);
	vec_sort(&j->jobs, by_track);
	vec_each(job, &j->jobs) {
		bool new_process = job == j->jobs.at || job->pid != job[-1].pid;

		if (new_process)
			process = marks_process_name(marks, job->pid);
		if (new_process || job->track != job[-1].track)
			rows.n = 0;
		place(marks, job, &rows, process);
	}
	vec_free(&rows);
	add_edges(marks);
	vec_sort(&j->edges, by_time);
}

u64 jobs_next_time(const struct marks *marks)
{
	const struct jobs *j = marks->jobs;

	return j && j->next < j->edges.n ? MIN(j->edges.at[j->next].time, U64_MAX - 1) : U64_MAX;
}

void jobs_take(struct marks *marks)
{
	const struct edge *edge = &marks->jobs->edges.at[marks->jobs->next++];
	const struct event like = { edge->time, .cpu = NO_ID, .pid = edge->job->pid, .tid = NO_ID,
				    .kernel_tid = NO_ID };

	outbox_add(&marks->from_buffers, &like, marks->classes[edge->class])->mark =
		(struct mark_payload){ edge->job->name, .lane = edge->job->lane,
				       .arrow = edge->arrow };
}

void jobs_free(struct marks *marks)
{
	if (!marks->jobs)
		return;
	vec_free(&marks->jobs->jobs);
	vec_free(&marks->jobs->dependences);
	vec_free(&marks->jobs->edges);
	free(marks->jobs);
}
