#include "model/coverage.h"

static bool has_class(const struct node *node, enum need need, bool must_occur)
{
	for (size_t i = 0; i < NEED_CLASSES && needs[need].classes[i]; i++)
		if (node_class(node, needs[need].classes[i], must_occur))
			return true;
	return false;
}

static bool has_stacks(const struct node *node)
{
	vec_each(class, &node->classes)
		if (((*class)->flags & CLASS_STACKED) && (*class)->role &&
		    !streq((*class)->role, ROLE_FAULTS))
			return true;
	return false;
}

bool node_meets(const struct node *node, enum need need)
{
	if (need == NEED_STACKS)
		return has_stacks(node);
	if (need == NEED_SWITCHES)
		return node->coverage.sees_switches;
	if (need == NEED_OTHER_PROCESSES)
		return node->coverage.sees_all_switches;
	/* A wake-up is an event of the waker, which may be anyone, on any CPU. */
	if (need == NEED_WAKEUPS &&
	    (!node->coverage.sees_all_switches || node->coverage.some_cpus_only))
		return false;
	return has_class(node, need, needs[need].must_occur);
}

bool node_has_events_for(const struct node *node, need_set any_of)
{
	for (enum need need = 0; need < NEEDS; need++)
		if ((any_of & BIT(need)) && has_class(node, need, true))
			return true;
	/* The first pass does not read the marks, only their names. */
	return ((any_of & NEED(MARKS)) && node->marks.names.n) ||
	       ((any_of & NEED(SWITCHES)) && node->coverage.sees_switches);
}

bool node_meets_any(const struct node *node, need_set any_of)
{
	for (enum need need = 0; need < NEEDS; need++)
		if ((any_of & BIT(need)) && node_meets(node, need))
			return true;
	return false;
}

size_t nodes_meeting(const struct model *model, enum need need)
{
	size_t count = 0;

	vec_each(node, &model->nodes)
		count += node_meets(*node, need);
	return count;
}

bool node_may_meet(const struct node *node, enum need need)
{
	return needs[need].always_open || has_class(node, need, false);
}
