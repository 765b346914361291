/* Who has subscribed to which facts. A fact that has no subscriber is never built. */
#pragma once

#include "report/analysis/tracker/facts.h"

struct subscriber {
	const struct callbacks *on;
	void *state;
};

typedef VEC(struct subscriber) subscriber_list;

struct value_subscriber {
	struct value_callback on;
	void *state;
};

/* A list for each member of struct callbacks. */
struct subscribers {
	subscriber_list time_spent[PARTS], thread_state_change, wakeup, wakeup_end, wait_change;
	subscriber_list instance_begin, instance_end, instance_unfinished;
	subscriber_list cpu_state_change, cpu_switch, owner_change;
	subscriber_list interrupt_time, interrupt_end, preempted_time, preemption_end;
	VEC(struct value_subscriber) values;
};

/* Adds an analysis to the list of each fact that it has a callback for. */
void subscribers_add(struct subscribers *all, const struct callbacks *on, void *state);
void subscribers_free(struct subscribers *all);

/* Calls @callback of everyone in @list with the fact, which follows. */
#define tell_list(list, callback, ...)            \
	for (size_t i_ = 0; i_ < (list)->n; i_++) \
	(list)->at[i_].on->callback((list)->at[i_].state, __VA_ARGS__)

#define tell(all, callback, ...) tell_list(&(all)->callback, callback, __VA_ARGS__)
