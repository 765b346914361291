#include "decode/gpu/spans.h"

#include "lib/heap.h"
#include "lib/intern.h"
#include "model/rows.h"

typedef VEC(struct span *) span_list;

static void add_iterations(struct spans *spans, const struct gpu_log *log, struct thread *thread)
{
	/* The delay counts from a moment that is not logged, and ends at the first iteration. */
	if (log->iterations.n && log->release_delay) {
		u64 release = log->iterations.at[0].whole.begin;
		struct gpu_interval wait = { release - MIN(release, log->release_delay), release };

		vec_push(&spans->list, (struct span){ wait, SPAN_WAIT, thread });
	}
	vec_each(each, &log->iterations) {
		struct gpu_payload payload = { .iteration = each - log->iterations.at + 1 };

		vec_push(&spans->list,
			 (struct span){ each->whole, SPAN_ITERATION, thread, payload });
		for (size_t i = 0; i < PHASES && each->has_phases; i++)
			vec_push(&spans->list, (struct span){ each->phases[i], SPAN_COPY_IN + i,
							      thread, payload });
	}
}

/* The GPU's timer is coarse, and what takes no time would not be drawn. */
static struct gpu_interval visible(struct gpu_interval time)
{
	return (struct gpu_interval){ time.begin, MAX(time.end, time.begin + 1) };
}

static struct gpu_interval kernel_interval(struct spans *spans, const struct gpu_kernel *kernel)
{
	struct gpu_interval time = kernel->time;

	if (!time.end) {
		spans->unwaited++;
		time.end = kernel->blocks.n ? 0 : kernel->launch.end;
		vec_each(block, &kernel->blocks)
			time.end = MAX(time.end, block->time.end + 1);
	}
	return visible(time);
}

/* The block at which the launch's arrow ends, or NULL if there is no arrow. */
static const struct gpu_block *arrow_target(struct spans *spans, const struct gpu_kernel *kernel)
{
	const struct gpu_block *first = NULL;

	vec_each(block, &kernel->blocks)
		if (!first || block->time.begin < first->time.begin)
			first = block;
	if (!first || !kernel->has_launch)
		return NULL;
	if (first->time.begin >= kernel->launch.begin)
		return first;
	spans->early++;
	return NULL;
}

static void add_kernel(struct spans *spans, struct gpu_kernel *kernel, struct thread *thread)
{
	const struct gpu_block *target = arrow_target(spans, kernel);
	struct gpu_payload payload = {
		.iteration = kernel->iteration,
		.blocks = kernel->block_count,
		.threads = kernel->threads,
		.shared_memory = kernel->shared_memory,
		.kernel = intern_format("%s: %s", thread->name, kernel->name ?: "kernel"),
	};

	vec_push(&spans->list,
		 (struct span){ kernel_interval(spans, kernel), SPAN_KERNEL, thread, payload });
	payload.arrow = target ? &kernel->arrow : NULL;
	if (kernel->has_launch)
		vec_push(&spans->list,
			 (struct span){ kernel->launch, SPAN_LAUNCH, thread, payload });
	vec_each(block, &kernel->blocks) {
		payload.block = block->number;
		payload.sm = block->sm;
		payload.arrow = block == target ? &kernel->arrow : NULL;
		vec_push(&spans->list,
			 (struct span){ visible(block->time), SPAN_BLOCK, thread, payload });
	}
}

static int by_begin(const void *pa, const void *pb)
{
	const struct span *a = *(struct span *const *)pa, *b = *(struct span *const *)pb;

	return COMPARE(a->time.begin, b->time.begin) ?: COMPARE(a, b);
}

/*
 * Gives each span the first row that is free, and empties the list. A row is not free at the
 * instant when its span ends, or two spans of one name would read as one.
 */
static void share_rows(span_list *list, struct node *node, const char *application,
		       const char *task)
{
	heap busy = { 0 }, idle = { 0 }; /* by end, and by number */

	vec_sort(list, by_begin);
	vec_each(each, list) {
		struct span *span = *each;
		struct heap_entry slot = { .rank = busy.n + idle.n + 1 };

		for (; busy.n && busy.at->time < span->time.begin; heap_pop(&busy))
			heap_push(&idle, (struct heap_entry){ 0, busy.at->rank, busy.at->item });
		if (idle.n) {
			slot = idle.at[0];
			heap_pop(&idle);
		} else {
			slot.item = rows_add_extra(node, application, task,
						   intern_format("%s slot %llu", task, slot.rank));
		}
		span->payload.slot = slot.item;
		slot.time = span->time.end;
		heap_push(&busy, slot);
	}
	vec_free(&busy);
	vec_free(&idle);
	vec_free(list);
}

void spans_add_log(struct spans *spans, struct gpu_log *log, struct thread *thread)
{
	size_t first = spans->list.n;
	span_list kernels = { 0 };

	add_iterations(spans, log, thread);
	vec_each(kernel, &log->kernels)
		add_kernel(spans, kernel, thread);
	for (size_t i = first; i < spans->list.n; i++)
		if (spans->list.at[i].kind == SPAN_KERNEL)
			vec_push(&kernels, &spans->list.at[i]);
	share_rows(&kernels, thread->process->node, "GPU kernels",
		   intern_format("%s %d", thread->name, thread->tid));
}

void spans_place_blocks(struct spans *spans, struct node *node)
{
	span_list *on_sm = xcalloc(SMS_LIMIT, sizeof(*on_sm));
	u32 sms = 0;

	vec_each(span, &spans->list) {
		if (span->kind == SPAN_BLOCK) {
			vec_push(&on_sm[span->payload.sm], span);
			sms = MAX(sms, span->payload.sm + 1);
		}
	}
	for (u32 sm = 0; sm < sms; sm++) {
		const char *name = intern_format("SM %u", sm);
		struct lane *lane = rows_add_extra(node, "GPU SMs", "GPU", name);

		vec_each(span, &on_sm[sm])
			(*span)->payload.sm_lane = lane;
		share_rows(&on_sm[sm], node, "GPU blocks", name);
	}
	free(on_sm);
}
