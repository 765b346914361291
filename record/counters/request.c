/* Which counters are read, where, and why not. */
#include <errno.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/intern.h"
#include "record/counters/polling.h"

#define ENERGY "power/energy-pkg/"

/* What is being opened on. */
struct scope {
	const struct plan *plan;
	const s32 *pids;
	size_t n_pids;
};

static bool is_wanted(const struct polling *p, const struct counter *counter)
{
	vec_each(request, &p->requests)
		if (request->counter.name == counter->name)
			return true;
	return false;
}

static bool same_event(const struct counter *a, const struct counter *b)
{
	return a->unit == b->unit &&
	       memcmp(&a->parts.at->attr, &b->parts.at->attr, sizeof(a->parts.at->attr)) == 0;
}

int polling_choose(struct polling *p, const struct record_options *options)
{
	*p = (struct polling){ options, .timer = -1 };
	vec_each(name, &options->counters) {
		struct counter counter;
		const char *error = counter_resolve(&counter, *name, options->perf);

		if (!error && is_wanted(p, &counter))
			error = intern_format("two counters are named '%s'\n"
					      "  Leave one out, or give it another name=.",
					      counter.name);
		vec_push(&p->requests, (struct counter_request){ counter });
		if (error)
			return fail("%s", error);
	}
	return 0;
}

/* Under whatever name the user has asked for it, it is not read twice. */
static void request_energy(struct polling *p)
{
	struct counter_request energy = { .by_default = true };
	bool is_new = !counter_resolve(&energy.counter, ENERGY, NULL);

	vec_each(request, &p->requests)
		is_new = is_new && !same_event(&request->counter, &energy.counter);
	if (is_new)
		vec_push(&p->requests, energy);
	else
		counter_free(&energy.counter);
}

static void request_frequency(struct polling *p)
{
	static const char *const events[] = { [FREQUENCY_APERF] = "msr/aperf/",
					      [FREQUENCY_MPERF] = "msr/mperf/",
					      [FREQUENCY_TSC] = "msr/tsc/" };
	struct counter_request request = { { "APERF/MPERF", "MHz", 1e-3 },
					   .by_default = true,
					   .is_frequency = true };

	for (size_t i = 0; i < COUNT(events); i++) {
		struct counter one;

		if (!counter_resolve(&one, events[i], NULL))
			vec_push(&request.counter.parts, one.parts.at[0]);
		counter_free(&one);
	}
	if (request.counter.parts.n == COUNT(events))
		vec_push(&p->requests, request);
	else
		counter_free(&request.counter);
}

static bool is_denial(int err)
{
	return err == EACCES || err == EPERM;
}

static struct unavailable_reason denial(const struct plan *plan, enum privilege needed)
{
	if (plan->host->paranoid < (int)needed)
		return (struct unavailable_reason){ "the kernel denies it",
						    "Run pt-record itself as root." };
	return (struct unavailable_reason){
		intern_format("kernel.perf_event_paranoid is %d%s", plan->host->paranoid,
			      plan->host->privileged ? ", and only perf has privilege" : ""),
		intern_format(
			"Run pt-record itself with sudo, or ask for: sysctl kernel.perf_event_paranoid=%d",
			(int)needed - 1)
	};
}

static struct unavailable_reason reason_for_errno(const struct plan *plan, int err,
						  enum privilege needed)
{
	if (is_denial(err))
		return denial(plan, needed);
	if (err == ENOENT || err == EOPNOTSUPP)
		return (struct unavailable_reason){
			"this host has no counter for it",
			"`perf list` shows what it has. Most virtual machines have none for hardware."
		};
	if (err == ENODEV)
		return (struct unavailable_reason){ "none of the recorded CPUs has it",
						    "Give others with -C." };
	if (err == EMFILE)
		return (struct unavailable_reason){
			"too many files are open",
			"Raise `ulimit -Hn`, or record fewer CPUs with -C."
		};
	return (struct unavailable_reason){
		intern_format("perf_event_open: %s", strerror(err)),
		"Check its terms and modifiers; a socket's or a device's counter takes no :u or :k."
	};
}

/* As perf does, it adds the modifier to the name that is shown. */
static int open_in_user_code(struct polling *p, struct counter *counter, const struct scope *scope)
{
	const char *name = counter->name;

	counter->name = intern_format("%s%su", name, ends_with(name, "/") ? "" : ":");
	vec_each(part, &counter->parts)
		part->attr.exclude_kernel = part->attr.exclude_hv = true;

	int err = series_open_in_processes(&p->series, counter, scope->pids, scope->n_pids);

	counter->name = name;
	return err;
}

static void open_in_program(struct polling *p, struct counter_request *request,
			    const struct scope *scope)
{
	int err =
		series_open_in_processes(&p->series, &request->counter, scope->pids, scope->n_pids);

	if (!err) {
		request->place = "in the program";
		return;
	}
	if (!request->reason.cause || !is_denial(err))
		request->reason = reason_for_errno(scope->plan, err, TO_SEE_KERNEL);
	if (is_denial(err) && !request->counter.has_modes &&
	    !open_in_user_code(p, &request->counter, scope))
		request->place = "in the program's user code";
}

static void open_request(struct polling *p, struct counter_request *request,
			 const struct scope *scope)
{
	bool shared = request->counter.parts.at->shared;
	size_t first = p->series.n;

	if (shared || options_ask_for_cpus(p->options)) {
		int err = series_open_on_cpus(&p->series, &request->counter, p->options->cpus);

		for (size_t i = first; request->is_frequency && i < p->series.n; i++)
			p->series.at[i].about.kind = SERIES_FREQUENCY;
		if (err)
			request->reason = reason_for_errno(scope->plan, err, TO_WATCH_CPUS);
		else
			request->place = shared ? "for each socket or device" : "on each CPU";
		if (shared || request->is_frequency || !is_denial(err))
			return;
	}
	if (scope->n_pids)
		open_in_program(p, request, scope);
	else if (!request->reason.cause)
		request->reason = (struct unavailable_reason){ "it follows whole processes or CPUs",
							       "Give a command, -p, -a or -C." };
}

/* Each gauge is a descriptor. The program, which was forked before, keeps its own limit. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

void polling_open(struct polling *p, const struct plan *plan, s32 program)
{
	const struct record_options *options = p->options;
	struct scope scope = { plan, &program, program && !options->target.n };

	if (options->pids.n)
		scope = (struct scope){ plan, options->pids.at, options->pids.n };
	if (options->wanted & BIT(GROUP_POWER)) {
		request_energy(p);
		if (options_ask_for_cpus(options) && !(plan->groups & BIT(GROUP_PT)))
			request_frequency(p);
	}
	if (p->requests.n)
		allow_many_files();
	p->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	vec_each(request, &p->requests)
		open_request(p, request, &scope);
}

int polling_tell(const struct polling *p)
{
	bool is_error = p->options->require_all;
	int err = 0;

	vec_each(request, &p->requests) {
		const struct unavailable_reason *reason = &request->reason;

		if (request->by_default || !reason->cause)
			continue;
		if (request->place)
			diag_note("%s %s only %s: %s\n  %s", is_error ? "can count" : "counting",
				  request->counter.name, request->place, reason->cause,
				  reason->way_out);
		else
			diag_note("%s %s: %s\n  %s", is_error ? "cannot count" : "not counting",
				  request->counter.name, reason->cause, reason->way_out);
		err = is_error ? -1 : 0;
	}
	return err;
}

void polling_close(struct polling *p)
{
	series_close(&p->series, 0);
	vec_each(request, &p->requests)
		counter_free(&request->counter);
	vec_free(&p->requests);
	vec_free(&p->series);
	vec_free(&p->readings);
	if (p->timer >= 0)
		close(p->timer);
}
