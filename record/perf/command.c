#include "record/perf/command.h"

#include <stdio.h>
#include <unistd.h>

#include "lib/escape.h"
#include "lib/formats/side.h"
#include "lib/intern.h"

#define COMM_LENGTH 15
#define OUTSIDE_INTERRUPTS "!(common_flags & 24)"

static void add_option(strings *argv, const char *option, const char *value)
{
	strings_add(argv, "%s", option);
	strings_add(argv, "%s", value);
}

static void add_all(strings *argv, const strings *words)
{
	vec_each(word, words)
		strings_add(argv, "%s", *word);
}

/*
 * Filters out the recorder's system calls, since recording perf's writes would cause more writes
 * without end. Its context switches stay, because they disturb the program like any others.
 */
static void hide_recorder(strings *argv, const struct host *host)
{
	strings_add(argv, "--filter");
	/* Filters compare the kernel's pids, which are unknown inside a PID namespace. */
	if (host->in_pid_namespace) {
		strings_add(argv, "comm != \"perf\" && comm != \"%.*s\" && comm != \"pt-record\"",
			    COMM_LENGTH, base_name(*vec_last(&host->perf)));
	} else {
		strings_add(argv, "common_pid != %d", getpid());
		strings_add(argv, "--exclude-perf");
	}
}

/* The term that keeps an event in a flight recorder's ring, with its leading comma. */
static const char *overwrite_term(const struct plan *plan)
{
	return plan->settings->flight ? ",overwrite" : "";
}

/* Returns how many events it added. */
static size_t add_tracepoints(strings *argv, const struct plan *plan, enum group group)
{
	strings names = { 0 };
	buffer list = { 0 };

	plan_tracepoints(plan, group, &names);
	vec_each(name, &names)
		buffer_printf(&list, "%s%s%s", list.n ? "," : "", *name,
			      plan->settings->flight ? "/overwrite/" : "");
	if (names.n)
		add_option(argv, "-e", buffer_text(&list));
	if (names.n && group == GROUP_SYSCALLS && plan->on_cpus)
		hide_recorder(argv, plan->host);

	const char *fallback =
		plan->groups & BIT(group) ? group_fallback_event(group, &names) : NULL;
	size_t count = names.n + !!fallback;

	if (fallback)
		add_option(argv, "-e",
			   intern_format("%s/period=1%s/u", fallback, overwrite_term(plan)));
	strings_free(&names);
	vec_free(&list);
	return count;
}

static const char *stack_terms(const struct plan *plan)
{
	return intern_format("call-graph=dwarf,stack-size=%llu", plan->settings->stack_size);
}

/* The rate is given as a term, since -F would thin out the tracepoints too. */
static void add_sampling(strings *argv, const struct plan *plan)
{
	strings_add(argv, "-e");
	strings_add(argv, "%s/freq=%llu%s%s%s/%s%s", plan->has_cycles ? "cycles" : "cpu-clock",
		    plan->settings->sample_hz, plan->has_stacks ? "," : "",
		    plan->has_stacks ? stack_terms(plan) : "", overwrite_term(plan),
		    host_allows(plan->host, TO_SEE_KERNEL) ? "" : "u", plan->has_cycles ? "" : "I");
}

/*
 * These events repeat some that are recorded anyway, so that they can be limited to the program,
 * and to the wake-ups that no interrupt makes. Returns how many it added.
 */
static size_t add_stacks(strings *argv, const struct plan *plan)
{
	const char *terms = intern_format("%s%s", stack_terms(plan), overwrite_term(plan));
	bool at_switches = (plan->settings->wanted & BIT(GROUP_SCHED)) &&
			   host_allows(plan->host, TO_SEE_KERNEL);
	strings sched = { 0 };

	plan_tracepoints(plan, GROUP_SCHED, &sched);

	bool at_wakeups = strings_has(&sched, "sched:sched_waking");

	strings_free(&sched);
	add_sampling(argv, plan);
	/* Newer kernels refuse a request for the kernel's frames, even from an event that has none.
	 */
	if (!host_allows(plan->host, TO_SEE_KERNEL))
		strings_add(argv, "--user-callchains");
	if (at_switches)
		add_option(argv, "-e", intern_format("context-switches/period=1,%s/", terms));
	if (at_wakeups) {
		add_option(argv, "-e", intern_format("sched:sched_waking/%s/", terms));
		add_option(argv, "--filter", OUTSIDE_INTERRUPTS);
	}
	return 1 + at_switches + at_wakeups;
}

/* -G takes a cgroup for each event from the first on, so the program's events come first. */
static void add_program_events(strings *argv, const struct plan *plan)
{
	size_t count = plan->has_stacks ? add_stacks(argv, plan) : 0;
	buffer list = { 0 };

	for (enum group group = 0; plan->has_program_calls && group < GROUPS; group++)
		if (CALL_GROUPS & BIT(group))
			count += add_tracepoints(argv, plan, group);
	/* The dummy before them gets an empty name. */
	for (size_t i = 0; plan->on_cpus && i < count; i++)
		buffer_printf(&list, "%s%s", i || plan->has_stacks ? "," : "", plan->cgroup.name);
	if (list.n)
		add_option(argv, "-G", buffer_text(&list));
	vec_free(&list);
}

static void add_events(strings *argv, const struct plan *plan)
{
	/*
	 * A dummy that comes first tracks the names. perf's own would be outside the cgroup, and
	 * would lack the mappings of data, without which perf script cannot unwind.
	 */
	if (plan->has_stacks)
		add_option(argv, "-e", "dummy/call-graph=dwarf/u");
	else if (plan->follows_cgroup)
		add_option(argv, "-e", "dummy:u");
	add_program_events(argv, plan);
	if (plan->groups & BIT(GROUP_PT)) {
		char *event =
			pt_event(&plan->pt, plan->groups, !host_allows(plan->host, TO_SEE_KERNEL));

		add_option(argv, "-e", event);
		free(event);
	}
	for (enum group group = 0; group < GROUPS; group++)
		if (!plan->has_program_calls || !(CALL_GROUPS & BIT(group)))
			add_tracepoints(argv, plan, group);
	if (plan->settings->sample_hz && !plan->has_stacks)
		add_sampling(argv, plan);
	/* Without any event, perf would sample cycles. */
	if (!plan->settings->sample_hz && !plan->groups && !plan->follows_cgroup)
		add_option(argv, "-e", "dummy:u");
}

/*
 * Beside PT, perf adds switch records unless it is told not to. They would repeat sched_switch, go
 * on during pauses, and pile up outside a flight recorder's ring.
 */
static void add_switch_records(strings *argv, const struct plan *plan)
{
	bool needless = (plan->groups & BIT(GROUP_SCHED)) || plan->settings->flight;

	if (plan_has_switch_records(plan))
		strings_add(argv, "--switch-events");
	else if ((plan->groups & BIT(GROUP_PT)) && needless)
		strings_add(argv, "--no-switch-events");
}

static void add_target(strings *argv, const struct plan *plan, const char *program)
{
	const struct target *target = plan->target;

	/* perf takes -G only with -a, which -C then narrows. */
	if (target->cpus && plan->on_cpus && plan_has_cgroup(plan))
		strings_add(argv, "-a");
	if (plan->on_cpus && target->cpus)
		add_option(argv, "-C", target->cpus);
	else if (plan->on_cpus)
		strings_add(argv, "-a");
	else if (plan->follows_cgroup) /* without the names of the processes that run already */
		strings_split(argv, "-a --synth=no", " ");
	else if (target->perf_words.n)
		add_all(argv, &target->perf_words);
	else
		add_option(argv, "-p", program);
}

/* -m is "DATA,AUX". The plan fills in whichever size the user left out. */
static void add_buffers(strings *argv, const struct plan *plan)
{
	const char *given = plan->settings->buffers ?: "";
	buffer sizes = { 0 };

	if (!*given || *given == ',')
		buffer_printf(&sizes, "%llu", plan->data_pages);
	buffer_printf(&sizes, "%s", given);
	if (plan->aux_pages && !strchr(given, ',') &&
	    ((plan->groups & BIT(GROUP_PT)) || plan->settings->events.n))
		buffer_printf(&sizes, ",%llu", plan->aux_pages);
	add_option(argv, "-m", buffer_text(&sizes));
	vec_free(&sizes);
}

/*
 * A mark must be ordered correctly against the system call next to it. perf's default clock can be
 * related to the marks' clock that precisely only where PT works, and with PT perf allows no other
 * clock. Without PT, perf is told to use CLOCK_MONOTONIC_RAW.
 */
static void add_clock(strings *argv, const struct plan *plan)
{
	vec_each(word, &plan->settings->perf_words)
		if (skip_prefix(*word, "-k") || skip_prefix(*word, "--cl"))
			return;
	if (!plan->aux_pages || (!(plan->groups & BIT(GROUP_PT)) && !plan->settings->events.n))
		add_option(argv, "-k", "CLOCK_MONOTONIC_RAW");
}

/* A flight recorder keeps names and mappings out of its ring, so that it knows them at the end. */
static void add_limits(strings *argv, const struct plan *plan)
{
	const struct plan_settings *settings = plan->settings;

	if (settings->max_size)
		strings_add(argv, "--max-size=%lluB", settings->max_size);
	if (settings->flight && (plan->groups & BIT(GROUP_PT)))
		strings_add(argv, "-Se");
}

strings command_build(const struct plan *plan, const char *output, const char *program)
{
	strings argv = { 0 };

	add_all(&argv, &plan->host->perf);
	strings_add(&argv, "record");
	add_option(&argv, "-o", output);
	add_target(&argv, plan, program);
	add_events(&argv, plan);
	add_switch_records(&argv, plan);
	add_buffers(&argv, plan);
	add_clock(&argv, plan);
	add_limits(&argv, plan);
	/*
	 * With build ids in the mapping records, perf neither rereads its file nor fills ~/.debug.
	 */
	strings_split(&argv, "-T --sample-cpu -N --no-bpf-event", " ");
	strings_add(&argv, plan->no_build_ids ? "--no-buildid" : "--buildid-mmap");
	/* Standard input and output are the only descriptors that sudo lets through. */
	strings_split(&argv, "-D -1 --control " OWN_CONTROL, " ");
	add_all(&argv, &plan->settings->perf_words);
	/* A single cgroup holds for all events before it. */
	if (plan->follows_cgroup)
		add_option(&argv, "-G", plan->cgroup.name);
	return argv;
}

void command_print(const strings *argv)
{
	buffer line = { 0 };

	vec_each(word, argv) {
		buffer_add_quoted(&line, *word);
		buffer_printf(&line, word == vec_last(argv) ? "\n" : " ");
	}
	fputs(buffer_text(&line), stdout);
	vec_free(&line);
}
