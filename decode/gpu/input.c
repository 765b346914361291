/* The logs of one run of cuda_scheduling_examiner, as one source: their blocks share the SMs. */
#include "decode/gpu/spans.h"
#include "decode/source.h"
#include "lib/diag.h"
#include "lib/intern.h"

/* A log may begin at 0, which for an event means that it has no time. */
#define CLOCK_SHIFT 1

struct edge {
	u64 time;
	u64 place; /* twice its span's index, and 1 more for the end */
};

struct gpu_input {
	struct source source;
	VEC(struct gpu_log) logs;
	struct spans spans;
	VEC(struct edge) edges;
	struct event_class *classes[SPAN_KINDS][2];
	struct event event;
};

static const struct {
	const char *events[2];
	u32 fields; /* how many of the payload's fields its events have */
} kinds[SPAN_KINDS] = {
	[SPAN_WAIT] = { { "gpu:wait_begin", "gpu:wait_end" }, 0 },
	[SPAN_ITERATION] = { { "gpu:release", "gpu:finish" }, 1 },
	[SPAN_COPY_IN] = { { "gpu:copy_in_begin", "gpu:copy_in_end" }, 1 },
	[SPAN_EXECUTE] = { { "gpu:execute_begin", "gpu:execute_end" }, 1 },
	[SPAN_COPY_OUT] = { { "gpu:copy_out_begin", "gpu:copy_out_end" }, 1 },
	[SPAN_KERNEL] = { { "gpu:kernel_begin", "gpu:kernel_end" }, 4 },
	[SPAN_LAUNCH] = { { "gpu:launch_begin", "gpu:launch_end" }, 4 },
	[SPAN_BLOCK] = { { "gpu:block_begin", "gpu:block_end" }, 6 },
};

#define FIELD(member) #member, offsetof(struct gpu_payload, member), sizeof(u32)

static const struct field fields[] = {
	{ FIELD(iteration) },	  { FIELD(blocks) }, { FIELD(threads) },
	{ FIELD(shared_memory) }, { FIELD(block) },  { FIELD(sm) },
};

static void describe(const struct event *event, buffer *out)
{
	const struct gpu_payload *payload = (const void *)event->data;

	describe_fields(event, out);
	if (payload->kernel)
		buffer_printf(out, " kernel=%s", payload->kernel);
}

static struct event_class *add_class(struct node *node, const char *name, u32 n_fields)
{
	struct event_class *class = class_new(node, name, 0);

	class->describe = describe;
	for (u32 i = 0; i < n_fields; i++)
		class_add_field(class, fields[i]);
	return class;
}

static const struct event *next_event(struct source *source)
{
	struct gpu_input *in = container_of(source, struct gpu_input, source);

	if (source->done == in->edges.n)
		return NULL;

	struct edge edge = in->edges.at[source->done++];
	const struct span *span = &in->spans.list.at[edge.place / 2];

	in->event = (struct event){
		.time = edge.time + CLOCK_SHIFT,
		.skew = -CLOCK_SHIFT,
		.class = in->classes[span->kind][edge.place % 2],
		.data = (const u8 *)&span->payload,
		.size = sizeof(span->payload),
		.cpu = NO_ID,
		.pid = span->thread->process->pid,
		.tid = span->thread->tid,
		.kernel_tid = NO_ID,
		.thread = span->thread,
	};
	return &in->event;
}

static u64 own_time(const struct source *source, u64 node_time)
{
	(void)source;
	return node_time - CLOCK_SHIFT;
}

static void close_input(struct source *source)
{
	struct gpu_input *in = container_of(source, struct gpu_input, source);

	vec_each(log, &in->logs)
		gpu_log_free(log);
	vec_free(&in->logs);
	vec_free(&in->spans.list);
	vec_free(&in->edges);
	free(in);
}

static u64 start_of(const struct gpu_log *log)
{
	if (log->iterations.n)
		return log->iterations.at[0].whole.begin;
	return log->kernels.n ? log->kernels.at[0].time.begin : 0;
}

static bool is_copy(const struct gpu_log *a, const struct gpu_log *b)
{
	return a->pid == b->pid && a->tid == b->tid && a->label == b->label &&
	       start_of(a) == start_of(b);
}

static int refuse_copies(const struct gpu_input *in)
{
	vec_each(log, &in->logs)
		for (const struct gpu_log *other = in->logs.at; other < log; other++)
			if (is_copy(log, other))
				return fail(
					"%s and %s are the same log, whose blocks would count twice\n"
					"  Give it once.",
					other->path, log->path);
	return 0;
}

/* A log has a TID if its benchmark ran as a thread, and then all of one run share a PID. */
static void warn_of_other_runs(const struct gpu_input *in)
{
	const struct gpu_log *first = in->logs.at;

	vec_each(log, &in->logs) {
		const char *why = NULL;

		if (log->scenario != first->scenario)
			why = intern_format("scenarios, \"%s\" and \"%s\"", first->scenario,
					    log->scenario);
		else if (log->pid != first->pid && (log->tid != NO_ID || first->tid != NO_ID))
			why = intern_format("runs, by processes %d and %d", first->pid, log->pid);
		if (!why)
			continue;
		diag_warn("%s and %s are of different %s: they are drawn as if they had shared "
			  "the GPU\n  Convert each run's logs by themselves.",
			  first->path, log->path, why);
		return;
	}
}

static void warn_of_kernels(const struct spans *spans)
{
	if (spans->unwaited)
		diag_warn("no end is logged for %llu kernel%s (the third launch time is 0): each "
			  "ends 1 ns after its last block",
			  spans->unwaited, plural(spans->unwaited));
	if (spans->early)
		diag_warn(
			"no arrow is drawn for %llu kernel%s whose first block precedes the launch: "
			"the examiner matches the GPU's clock only roughly",
			spans->early, plural(spans->early));
}

static struct process *process_of(struct node *node, s32 pid)
{
	vec_each(process, &node->processes)
		if ((*process)->pid == pid)
			return *process;
	return node_add_process(node, pid);
}

static struct thread *add_thread(struct node *node, const struct gpu_log *log)
{
	struct thread *thread = node_add_thread(node, process_of(node, log->pid),
						log->tid == NO_ID ? log->pid : log->tid);

	thread->name = thread->comm = log->label;
	return thread;
}

static int in_time_order(const void *pa, const void *pb)
{
	const struct edge *a = pa, *b = pb;

	return COMPARE(a->time, b->time) ?: COMPARE(a->place, b->place);
}

static void list_events(struct gpu_input *in)
{
	struct source *source = &in->source;

	for (enum span_kind kind = 0; kind < SPAN_KINDS; kind++)
		for (int end = 0; end < 2; end++)
			in->classes[kind][end] = add_class(source->node, kinds[kind].events[end],
							   kinds[kind].fields);
	vec_each(span, &in->spans.list) {
		vec_push(&in->edges, (struct edge){ span->time.begin, in->edges.n });
		vec_push(&in->edges, (struct edge){ span->time.end, in->edges.n });
		in->classes[span->kind][0]->occurs = in->classes[span->kind][1]->occurs = true;
	}
	vec_sort(&in->edges, in_time_order);
	source->total = source->timed_events = in->edges.n;
	if (!in->edges.n) {
		source->untimed = "no benchmark finished an iteration";
		return;
	}
	source->first_time = in->edges.at[0].time + CLOCK_SHIFT;
	source->last_time = vec_last(&in->edges)->time + CLOCK_SHIFT;
}

static int read_logs(struct gpu_input *in, const strings *paths)
{
	vec_each(path, paths) {
		vec_push(&in->logs, (struct gpu_log){ 0 });
		if (gpu_log_read(vec_last(&in->logs), *path))
			return -1;
		in->source.damaged |= vec_last(&in->logs)->damaged;
	}
	return refuse_copies(in);
}

static int open_logs(const struct opening *opening, const strings *paths)
{
	struct gpu_input *in = NEW(struct gpu_input);
	const char *path = paths->at[0];

	in->source = (struct source){
		next_event, close_input, .own_time = own_time, .path = path, .name = path,
	};
	vec_push(opening->sources, &in->source);
	if (read_logs(in, paths))
		return -1;
	if (paths->n < opening->inputs->n)
		return fail("%s cannot be tied to the other inputs: a GPU log's clock starts with "
			    "the examiner, at a moment that it does not record\n"
			    "  Convert the GPU logs by themselves.",
			    path);
	warn_of_other_runs(in);

	struct node *node = in->source.node = model_new_node(opening->model, NULL, NULL);

	vec_each(log, &in->logs)
		spans_add_log(&in->spans, log, add_thread(node, log));
	spans_place_blocks(&in->spans, node);
	warn_of_kernels(&in->spans);
	list_events(in);
	return 0;
}

const struct source_format format_gpu = { gpu_log_recognises, open_logs };
