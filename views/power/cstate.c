#include "views/power/cstate.h"

#include "lib/intern.h"

const char *cstate_of_index(const struct node *node, u32 index)
{
	vec_each(state, &node->idle_states)
		if (state->index == index)
			return state->name;
	return intern_format("state %u", index);
}

const char *cstate_of_hint(const struct node *node, u8 hint)
{
	vec_each(state, &node->idle_states)
		if (state->hint == hint)
			return state->name;
	return intern_format("hint 0x%02x", hint);
}

const char *cstate_of_core(const struct node *node, u8 cstate)
{
	return cstate == CSTATE_AWAKE ? intern("C0") : cstate_of_hint(node, cstate << 4);
}
