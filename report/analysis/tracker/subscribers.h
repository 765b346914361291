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
	subscriber_list sleep_end, call_end, sample, affinity_change;
	subscriber_list instance_begin, instance_end, instance_unfinished;
	subscriber_list cpu_state_change, cpu_switch, owner_change, cpu_time, steal;
	subscriber_list interrupt_time, interrupt_end, preempted_time, preemption_end;
	subscriber_list mpi_call_end, mpi_message;
	VEC(struct value_subscriber) values[TYPE_SLOTS];
};

/* Adds an analysis to the list of each fact that it has a callback for. */
void subscribers_add(struct subscribers *all, const struct callbacks *on, void *state);
void subscribers_free(struct subscribers *all);

/* Calls @callback of everyone in @list with the fact, which follows. */
#define tell_list(list, callback, ...)                                  \
	do {                                                            \
		const struct subscriber *each_ = (list)->at;            \
                                                                        \
		for (size_t left_ = (list)->n; left_; left_--, each_++) \
			each_->on->callback(each_->state, __VA_ARGS__); \
	} while (0)

#define tell(all, callback, ...) tell_list(&(all)->callback, callback, __VA_ARGS__)
