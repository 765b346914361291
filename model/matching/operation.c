#include "model/matching/operation.h"

void operation_release(struct match_listener *listener, struct operation *op)
{
	if (!op->is_completed || op->outcome == OUTCOME_OPEN)
		return;
	tell_listener(listener, end, op);
	if (op->kind == STEP_COLLECTIVE)
		vec_free(&op->part.sources);
	spares_give(op->spares, op);
}
