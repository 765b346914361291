#include "decode/marks/fibers.h"

#include "model/fibers.h"
#include "model/rows.h"

struct fiber_definition {
	struct mark_name *name;
	struct origin origin;
	bool is_sure;
};

void fibers_add(struct fibers *f, struct mark_name *name, const struct origin *origin, bool is_sure)
{
	name->is_fiber = true;
	vec_push(&f->definitions, (struct fiber_definition){ name, *origin, is_sure });
}

static void take_use(const void *ids, struct process *process, u64 id)
{
	struct mark_name *name = map_ptr(&((const struct mark_ids *)ids)->names, id);

	if (name && name->is_fiber)
		fiber_add(name, process);
}

/* "rank 9" comes before "rank 10". */
static int in_row_order(const void *pa, const void *pb)
{
	const struct fiber *a = *(struct fiber *const *)pa, *b = *(struct fiber *const *)pb;

	return owners_compare(a->process, b->process) ?: strverscmp(a->name, b->name);
}

void fibers_settle(struct fibers *f, const struct buffers *buffers, const struct mark_ids *ids)
{
	struct owners *owners = buffers->owners;
	struct node *node = owners->node;

	if (!f->definitions.n)
		return;
	/* A definition may have no time, and a child does not repeat those of its ancestors. */
	buffers_find_fibers(buffers, take_use, ids);
	vec_each(d, &f->definitions)
		if (d->is_sure || !d->name->fiber || !owners_share_pid(owners, &d->origin))
			fiber_add(d->name, owners_process(owners, &d->origin));
	fibers_free(f);
	vec_sort(&node->marks.fibers, in_row_order);
	vec_each(each, &node->marks.fibers) {
		struct fiber *fiber = *each;

		fiber->order = each - node->marks.fibers.at;
		if (!fiber->lane)
			fiber->lane = fiber->own = rows_add_fiber(
				node, owners_name(owners, fiber->process), fiber->name);
	}
}

void fibers_free(struct fibers *f)
{
	vec_free(&f->definitions);
}
