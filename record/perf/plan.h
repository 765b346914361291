/* What will be recorded: the wishes that this host can meet, and why the others cannot be. */
#pragma once

#include "record/host/host.h"
#include "record/host/pt.h"

/* Both are names. */
struct unavailable_reason {
	const char *cause, *way_out;
};

struct plan {
	const struct record_options *options;
	const struct host *host;
	struct pt_caps pt;

	bool on_cpus; /* else events follow processes */
	group_set groups;
	struct unavailable_reason reasons[GROUPS],
		cpus_reason; /* a NULL cause where there is none */
	u64 data_pages, aux_pages; /* for each CPU */
	bool no_tracepoints; /* so that a group has only its stand-in */
	bool has_cycles; /* for --sample */
	bool no_build_ids; /* in mappings, as before Linux 5.12 */
};

struct plan plan_make(const struct record_options *options, const struct host *host);

/* Gives up some groups, or CPUs in favour of processes. */
void plan_drop(struct plan *plan, group_set set, struct unavailable_reason reason);
void plan_drop_cpus(struct plan *plan, struct unavailable_reason reason);
/* Halves the buffers. Returns false if they cannot get smaller. */
bool plan_shrink(struct plan *plan);

/* Returns -1, after saying why, if nothing can be recorded or something required cannot. */
int plan_check(const struct plan *plan);
/* Says what is missing, why, and how to get it. */
void plan_tell(const struct plan *plan);

/* The groups that cannot do without tracepoints, and the plan's tracepoints in one of them. */
group_set tracepoint_groups(void);
void plan_tracepoints(const struct plan *plan, enum group group, strings *names);

/* Whether perf is asked for switch records, which need no privilege and show both edges. */
bool plan_has_switch_records(const struct plan *plan);
/* Whether the ranks of a job share one recording on this node. */
bool plan_is_for_node(const struct plan *plan);
/* Whether any event will carry an address, for which symbols are needed. */
bool plan_has_addresses(const struct plan *plan);
