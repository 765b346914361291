/*
 * pt-report, which also prints what the model has of the kernel's accounts, and their annotations.
 * It is linked with report/main.c, and the linker puts assign_with_printer() before rows_assign().
 */
#include <stdio.h>

#include "model/model.h"

int assign_rows(struct model *whole, bool all, bool limited) __asm__("__real_rows_assign");
int assign_with_printer(struct model *whole, bool all, bool limited) __asm__("__wrap_rows_assign");

static const struct model *model;
static u64 latest;

static void print_node(const struct node *node)
{
	const struct node_accounts *a = &node->accounts;

	printf("has%s%s%s\n", a->has_run_delays ? " run_delays" : "", a->has_steal ? " steal" : "",
	       a->has_quotas ? " quotas" : "");
	if (a->quota.cgroup)
		printf("quota %s %llu %llu\n", a->quota.cgroup, a->quota.quota_ns,
		       a->quota.period_ns);
	vec_each(ending, &node->program.endings)
		printf("ending %d %d %d %s\n", ending->pid, ending->rank, ending->exit_status,
		       ending->signal ?: "-");
}

static int begin(struct output *self, u64 origin)
{
	(void)self, (void)origin;
	vec_each(node, &model->nodes)
		print_node(*node);
	if (model->several_runs)
		puts("several_runs");
	return 0;
}

/* A thread's tid, with a mark for each earlier thread that had it. */
static void print_thread(u32 row)
{
	vec_each(node, &model->nodes) {
		vec_each(thread, &(*node)->threads) {
			if ((*thread)->lane.row != row)
				continue;
			printf(" %d", (*thread)->tid);
			for (struct thread **other = (*node)->threads.at; other < thread; other++)
				if ((*other)->tid == (*thread)->tid)
					putchar('\'');
		}
	}
}

static void print_annotation(const struct record *r)
{
	if (r->what == ANNOTATION_RUN_DELAY) {
		printf("run_delay %llu", r->time);
		print_thread(r->row);
		printf(" %llu\n", r->value);
	} else if (r->what == ANNOTATION_THROTTLED) {
		printf("throttled %llu %llu\n", r->time, r->value);
	} else if (r->what == ANNOTATION_THROTTLED_END) {
		printf("throttled_end %llu\n", r->time);
	} else if (r->what == ANNOTATION_STEAL) {
		printf("steal %llu %u %u %u\n", r->time, (u32)r->row, (u32)(r->value >> 32),
		       (u32)r->value);
	}
}

static int write_records(struct output *self, const struct record *records, size_t count,
			 ticket first)
{
	(void)self, (void)first;
	for (const struct record *r = records; r < records + count; r++) {
		if (r->phase == RECORD_CLOSE)
			continue;
		if (r->time < latest)
			printf("disorder %llu\n", r->time);
		latest = r->time;
		if (r->kind == RECORD_ANNOTATION)
			print_annotation(r);
	}
	return 0;
}

int assign_with_printer(struct model *whole, bool all, bool limited)
{
	static struct output printer = { begin, write_records };

	model = whole;
	latest = 0;
	whole->timeline.takes_annotations = true;
	vec_push(&whole->timeline.stream.outputs, &printer);
	return assign_rows(whole, all, limited);
}
