#include "report/analysis/mpi/usage.h"

#include "model/mpi.h"

void usage_open(void *state, const struct trace *trace)
{
	struct usage *usage = state;

	usage->trace = trace;
	usage->by_row = trace_array_by_row(trace, sizeof(*usage->by_row));
}

void usage_close(void *state)
{
	struct usage *usage = state;

	vec_each(thread, &usage->trace->rows.threads)
		map_free(&usage->by_row[thread->row].by_function);
	map_free(&usage->waits);
	free(usage->by_row);
}

static bool some_count(const struct usage *usage)
{
	return usage->n[USEFUL] || usage->n[USEFUL_IN_MPI] || usage->n[USEFUL_NOT];
}

static bool time_counts(const struct usage *usage)
{
	return some_count(usage) && !usage->n[USEFUL_UNKNOWN];
}

static void advance(struct usage *usage, u64 now)
{
	if (now > usage->since && time_counts(usage)) {
		if (!usage->counted_ns)
			usage->span.begin = usage->since;
		usage->span.end = now;
		usage->counted_ns += now - usage->since;
	} else if (some_count(usage)) {
		usage->partly_known_ns += now - usage->since;
	}
	usage->since = now;
}

static void book(struct usage *usage, struct thread_usage *thread, u64 now)
{
	advance(usage, now);

	u64 ns = usage->counted_ns - thread->since;

	thread->since = usage->counted_ns;
	thread->ns[thread->now] += ns;
	thread->system_ns[thread->now] += thread->is_stalled ? ns : 0;
	if (ns && thread->now == USEFUL_NOT)
		map_add(&usage->waits, thread->construct, ns);
}

void usage_take_value(void *state, const struct row_value *fact)
{
	struct usage *usage = state;
	struct thread_usage *thread = &usage->by_row[fact->row];

	if (trace_cpu(usage->trace, fact->row))
		return;
	book(usage, thread, fact->time);
	if (fact->type == TYPE_USEFUL) {
		usage->n[thread->now]--;
		thread->now = fact->value;
		usage->n[thread->now]++;
		thread->calls_mpi |= thread->now == USEFUL_IN_MPI;
	} else if (fact->type == TYPE_STALL) {
		thread->is_stalled = fact->value;
	} else if (fact->type == TYPE_TASK_SOURCE) {
		thread->construct = fact->value;
	} else if (thread->now == USEFUL && time_counts(usage)) {
		map_add(&thread->by_function, fact->value, 1);
	}
}

void usage_take_noise(void *state, const struct time_spent *fact)
{
	struct usage *usage = state;
	struct thread_usage *thread = &usage->by_row[fact->thread->row];

	if (!thread->is_stalled && time_counts(usage))
		thread->system_ns[thread->now] += fact->ns;
}

/*
 * Files are not the network's business, so they rightly take as long on an ideal one. Polls that
 * find nothing may hide work between them.
 */
void usage_take_call(void *state, const struct mpi_call_end *fact)
{
	struct usage *usage = state;
	enum mpi_kind kind = mpi_call_kind(fact->call);

	usage->by_row[fact->thread->row].calls_mpi = true;
	if (kind == KIND_START)
		usage->first_start = MIN(usage->first_start ?: U64_MAX, fact->begin ?: 1);
	else if (kind == KIND_FINISH)
		usage->last_finish = MAX(usage->last_finish, fact->end);
	else if ((fact->is_unknown || fact->found_nothing) && kind != KIND_FILE)
		usage->unknown_call_ns += fact->end - fact->begin;
}

void usage_finish(struct usage *usage)
{
	vec_each(each, &usage->trace->rows.threads) {
		struct thread_usage *thread = &usage->by_row[each->row];

		book(usage, thread, usage->trace->duration);
		for (enum usefulness how = 0; how < USEFULNESSES; how++)
			thread->system_ns[how] = MIN(thread->system_ns[how], thread->ns[how]);
	}
}
