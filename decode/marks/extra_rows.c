#include "decode/marks/extra_rows.h"

#include "model/marks.h"
#include "model/rows.h"

const char *extra_rows_process_name(const struct node *node, s32 pid)
{
	vec_each(process, &node->processes)
		if ((*process)->pid == pid && (*process)->leader && (*process)->leader->name)
			return intern_format("%s %d", (*process)->leader->name, pid);
	return intern_format("process %d", pid);
}

/* "rank 9" comes before "rank 10". */
static int in_row_order(const void *pa, const void *pb)
{
	const struct mark_name *a = *(struct mark_name *const *)pa,
			       *b = *(struct mark_name *const *)pb;

	return COMPARE(a->pid, b->pid) ?: strverscmp(a->text, b->text);
}

void extra_rows_add_fibers(struct node *node)
{
	const char *process = NULL;
	s32 pid = NO_ID;

	vec_sort(&node->marks.fibers, in_row_order);
	vec_each(each, &node->marks.fibers) {
		struct mark_name *fiber = *each;

		if (fiber->pid != pid)
			process = extra_rows_process_name(node, pid = fiber->pid);
		if (!fiber->lane)
			fiber->lane =
				rows_add_extra(node, "Ranks and fibers", process, fiber->text);
	}
}
