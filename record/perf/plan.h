/* What will be recorded: the requested groups that this host offers, and why the rest are not. */
#pragma once

#include "record/host/host.h"
#include "record/host/pt.h"
#include "record/host/reason.h"
#include "record/job/job.h"
#include "record/process/cgroup.h"
#include "record/process/target.h"

/* What the user asks of perf. */
struct plan_settings {
	group_set wanted, required;
	group_set named; /* by --with, --only or --require */
	bool require_all; /* --require without a list */
	strings events; /* of -e */
	strings perf_words; /* the options that go to perf unchanged and in order, -e among them */
	const char *buffers; /* of -m, or NULL */
	u64 sample_hz, max_size; /* 0 if not given */
	u64 stack_size; /* how much of a stack is copied, or 0 without --stacks */
	bool flight, program_calls, probe;
};

struct plan {
	const struct plan_settings *settings;
	const struct target *target;
	const struct job *job;
	const struct host *host;
	struct pt_caps pt;

	bool on_cpus; /* if false, events follow processes */
	group_set groups;
	struct unavailable_reason reasons[GROUPS]; /* why each group was dropped */
	struct unavailable_reason cpus_reason; /* why @on_cpus is false */
	u64 data_pages, aux_pages; /* for each CPU */
	bool no_tracepoints; /* a group that remains has only its software event */
	bool has_cycles; /* --sample can use the cycle counter */
	bool no_build_ids; /* the kernel puts none in mapping records, as before Linux 5.12 */
	struct unavailable_reason
		descriptors_reason; /* once a group was dropped for lack of them */

	/* See scope.h. */
	u32 cpus; /* how many have buffers */
	bool is_bound; /* they are the CPUs of the target's binding */
	bool follows_cgroup; /* all events are limited to @cgroup */
	bool has_program_calls; /* system calls and faults are */
	bool has_stacks; /* with @on_cpus, their events are limited to @cgroup */
	bool has_all_switches; /* perf cannot be kept from adding them to PT */
	struct cgroup cgroup;
	struct unavailable_reason cgroup_reason; /* why there can be none */
	bool cannot_confine; /* a confined perf has failed to start */
};

/* Gives up the groups in @set. */
void plan_drop(struct plan *plan, group_set set, struct unavailable_reason reason);
/* Follows processes in place of CPUs, and gives up the groups that need CPUs. */
void plan_drop_cpus(struct plan *plan, struct unavailable_reason reason);

/* The groups that cannot do without tracepoints. */
group_set tracepoint_groups(void);
/* Adds the tracepoints of @group that the plan records. */
void plan_tracepoints(const struct plan *plan, enum group group, strings *names);
/* How many tracepoints the groups have on each CPU. */
u64 plan_count_tracepoints(const struct plan *plan);

static inline bool plan_has_cgroup(const struct plan *plan)
{
	return plan->follows_cgroup || plan->has_program_calls ||
	       (plan->has_stacks && plan->on_cpus);
}

/* Whether the user gave a PT event with -e, which takes the place of pt-record's. */
bool plan_has_users_pt(const struct plan *plan);
/* Whether perf is asked for switch records, which need no privilege and show both in and out. */
bool plan_has_switch_records(const struct plan *plan);
/* Whether the ranks of a job share one recording on this node. */
bool plan_is_for_node(const struct plan *plan);
/* Whether any event will carry an address, for which symbols are needed. */
bool plan_has_addresses(const struct plan *plan);
