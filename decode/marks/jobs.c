#include "decode/marks/jobs.h"

#include "lib/diag.h"
#include "lib/heap.h"
#include "model/rows.h"

#define SLACK_NS (2 * NS_PER_S) /* around the recording's clock readings */

/* Whoever wrote a run of jobs and dependences. */
struct job_writer {
	struct origin origin;
	struct process *process;
};

struct job {
	size_t writer;
	const struct process *process;
	u64 id, track_id, name_id, begin, end;
	struct mark_name *track, *name;
	struct lane *lane;
};

struct dependence {
	size_t writer;
	u64 job, on;
	struct arrow arrow;
};

struct job_edge {
	u64 time;
	enum mark_class class;
	u32 order;
	const struct job *job;
	struct arrow *arrow;
};

static struct job job_of(size_t writer, const struct definition *d)
{
	return (struct job){ writer,	    NULL,	   d->id,	 d->numbers[0],
			     d->numbers[1], d->numbers[2], d->numbers[3] };
}

void jobs_add(struct jobs *j, const struct origin *origin, const struct definition *d)
{
	if (!j->writers.n || memcmp(&vec_last(&j->writers)->origin, origin, sizeof(*origin)) != 0)
		vec_push(&j->writers, (struct job_writer){ *origin });
	if (d->kind == DEFINE_JOB)
		vec_push(&j->jobs, job_of(j->writers.n - 1, d));
	else
		vec_push(&j->dependences,
			 (struct dependence){ j->writers.n - 1, d->id, d->numbers[0] });
}

/* A time from the wrong clock would stretch the trace to years. */
static bool is_plausible(const struct node_clock *clock, const struct job *job)
{
	return clock_is_tied(clock, HOST_MONOTONIC) && clock->readings.n &&
	       job->begin <= job->end &&
	       job->end <= vec_last(&clock->readings)->at[HOST_MONOTONIC] + SLACK_NS &&
	       job->begin + SLACK_NS >= clock->readings.at->at[HOST_MONOTONIC];
}

u64 jobs_end_of(const struct node_clock *clock, const struct definition *definition)
{
	const struct job job = job_of(0, definition);

	return is_plausible(clock, &job) ? clock_convert(clock, HOST_MONOTONIC, clock->id, job.end)
					 : 0;
}

static void keep_plausible(struct jobs *j, struct source *source, struct mark_ids *ids)
{
	const struct node_clock *clock = &source->node->clock;
	size_t kept = 0, early = 0;

	vec_each(job, &j->jobs) {
		if (!is_plausible(clock, job))
			continue;
		job->process = j->writers.at[job->writer].process;
		job->track = mark_ids_find(ids, job->track_id);
		job->name = mark_ids_find(ids, job->name_id);
		job->begin = clock_convert(clock, HOST_MONOTONIC, clock->id, job->begin);
		job->end = MAX(clock_convert(clock, HOST_MONOTONIC, clock->id, job->end),
			       job->begin + 1);
		job->begin = MAX(job->begin, source->late_start);
		early += job->end <= job->begin;
		if (job->end > job->begin)
			j->jobs.at[kept++] = *job;
	}
	if (kept + early < j->jobs.n) {
		diag_warn(
			"%s: %zu of the jobs end before they begin, or lie outside the recording, and are not drawn\n"
			"  Take their times from ptmark_now().",
			source->name, j->jobs.n - kept - early);
		source->damaged = true;
	}
	j->jobs.n = kept;
	source->timed_events += kept;
}

static int by_track(const void *pa, const void *pb)
{
	const struct job *a = pa, *b = pb;
	int order = owners_compare(a->process, b->process)
			    ?: strverscmp(a->track->text, b->track->text);

	if (order)
		return order;
	return COMPARE(a->begin, b->begin) ?: COMPARE(a->id, b->id);
}

/* Puts a job on a free row of its track. @rows has each row's latest job, ordered by its end. */
static void place(struct node *node, struct job *job, heap *rows, const char *process)
{
	if (!rows->n || rows->at->time > job->begin) {
		job->lane = rows_add_extra(
			node, "Jobs", process,
			rows->n ? intern_format("%s (%zu)", job->track->text, rows->n + 1)
				: job->track->text);
		heap_push(rows, (struct heap_entry){ job->end, rows->n, job });
		return;
	}

	struct job *before = rows->at->item;

	/* Two jobs of one name that touch would be drawn, and counted, as one. */
	before->end -= before->name == job->name && before->end == job->begin &&
		       before->end > before->begin + 1;
	job->lane = before->lane;
	heap_replace(rows, (struct heap_entry){ job->end, rows->at->rank, job });
}

static void add_edge(struct jobs *j, u64 time, enum mark_class class, const struct job *job,
		     struct arrow *arrow)
{
	vec_push(&j->edges, (struct job_edge){ time, class, j->edges.n, job, arrow });
}

static u64 job_key(const struct process *process, u64 id)
{
	return id + process->serial * MAP_GOLDEN;
}

static void add_edges(struct jobs *j, const struct source *source)
{
	struct map by_id = { 0 };
	u64 loose = 0;

	vec_each(job, &j->jobs) {
		add_edge(j, job->begin, CLASS_JOB_BEGIN, job, NULL);
		add_edge(j, job->end, CLASS_JOB_END, job, NULL);
		map_put_ptr(&by_id, job_key(job->process, job->id), job);
	}
	vec_each(d, &j->dependences) {
		const struct process *process = j->writers.at[d->writer].process;
		const struct job *job = map_ptr(&by_id, job_key(process, d->job)),
				 *on = map_ptr(&by_id, job_key(process, d->on));

		loose += !job || !on;
		if (job && on) {
			add_edge(j, MIN(on->end, job->begin), CLASS_DEPENDENCE_BEGIN, on,
				 &d->arrow);
			add_edge(j, job->begin, CLASS_DEPENDENCE_END, job, &d->arrow);
		}
	}
	if (j->jobs.n && j->whole_from > source->late_start)
		diag_warn(
			"%s: the flight recorder wrote over the oldest jobs, so their rows begin late",
			source->name);
	if (loose && !j->whole_from)
		diag_warn("%s: %llu of the dependences name a job that is not in the recording",
			  source->name, loose);
	map_free(&by_id);
}

static int by_time(const void *pa, const void *pb)
{
	const struct job_edge *a = pa, *b = pb;

	if (a->time != b->time)
		return COMPARE(a->time, b->time);
	return COMPARE(a->class, b->class) ?: COMPARE(a->order, b->order);
}

void jobs_settle(struct jobs *j, struct source *source, struct mark_reader *reader,
		 struct owners *owners)
{
	heap rows = { 0 };

	j->classes = reader->classes;
	vec_each(writer, &j->writers)
		writer->process = owners_process(owners, &writer->origin);
	keep_plausible(j, source, &reader->ids);
	vec_sort(&j->jobs, by_track);
	vec_each(job, &j->jobs) {
		if (job == j->jobs.at || job->process != job[-1].process ||
		    job->track != job[-1].track)
			rows.n = 0;
		place(source->node, job, &rows, owners_name(owners, job->process));
	}
	vec_free(&rows);
	add_edges(j, source);
	vec_sort(&j->edges, by_time);
}

u64 jobs_next_time(const struct jobs *j)
{
	return j->next < j->edges.n ? MIN(j->edges.at[j->next].time, U64_MAX - 1) : U64_MAX;
}

const struct event *jobs_take(struct jobs *j)
{
	if (j->next == j->edges.n)
		return NULL;

	const struct job_edge *edge = &j->edges.at[j->next++];

	j->payload = (struct mark_payload){ edge->job->name, .lane = edge->job->lane,
					    .arrow = edge->arrow };
	j->event = (struct event){
		.time = edge->time,
		.class = j->classes[edge->class],
		.data = (const u8 *)&j->payload,
		.size = sizeof(j->payload),
		.cpu = NO_ID,
		.pid = edge->job->process->pid,
		.tid = NO_ID,
		.kernel_tid = NO_ID,
	};
	return &j->event;
}

void jobs_free(struct jobs *j)
{
	vec_free(&j->writers);
	vec_free(&j->jobs);
	vec_free(&j->dependences);
	vec_free(&j->edges);
}
