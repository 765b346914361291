#include "record/counters/request.h"

#include <errno.h>

#include "lib/diag.h"
#include "lib/intern.h"
#include "record/counters/open.h"
#include "record/counters/resolve.h"
#include "record/process/spawn.h"

#define ENERGY "power/energy-pkg/"

static bool has_name(const struct counter_requests *requests, const struct counter *counter)
{
	vec_each(request, &requests->all)
		if (request->counter.name == counter->name)
			return true;
	return false;
}

static bool same_event(const struct counter *a, const struct counter *b)
{
	return a->unit == b->unit &&
	       memcmp(&a->parts.at->attr, &b->parts.at->attr, sizeof(a->parts.at->attr)) == 0;
}

int counter_requests_resolve(struct counter_requests *requests,
			     const struct counter_settings *settings, const char *perf)
{
	*requests = (struct counter_requests){ settings };
	vec_each(name, &settings->names) {
		struct counter counter;
		const char *error = counter_resolve(&counter, *name, perf);

		if (!error && has_name(requests, &counter))
			error = intern_format("two counters are named '%s'\n"
					      "  Leave one out, or give it another name=.",
					      counter.name);
		vec_push(&requests->all, (struct counter_request){ counter });
		if (error)
			return fail("%s", error);
	}
	return 0;
}

/* Energy is not read twice if the user has asked for it, under whatever name. */
static void request_energy(struct counter_requests *requests)
{
	struct counter_request energy = { .by_default = true };
	bool is_new = !counter_resolve(&energy.counter, ENERGY, NULL);

	vec_each(request, &requests->all)
		is_new = is_new && !same_event(&request->counter, &energy.counter);
	if (is_new)
		vec_push(&requests->all, energy);
	else
		counter_free(&energy.counter);
}

static void request_frequency(struct counter_requests *requests)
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
		vec_push(&requests->all, request);
	else
		counter_free(&request.counter);
}

static bool is_denial(int err)
{
	return err == EACCES || err == EPERM;
}

static struct unavailable_reason denial(const struct host *host, enum privilege needed)
{
	if (host->paranoid < (int)needed)
		return (struct unavailable_reason){ "the kernel denies it",
						    "Run pt-record itself as root." };
	return (struct unavailable_reason){
		intern_format("kernel.perf_event_paranoid is %d%s", host->paranoid,
			      host->privileged ? ", and only perf has privilege" : ""),
		intern_format(
			"Run pt-record itself with sudo, or ask for: sysctl kernel.perf_event_paranoid=%d",
			(int)needed - 1)
	};
}

static struct unavailable_reason reason_for_errno(const struct host *host, int err,
						  enum privilege needed)
{
	if (is_denial(err))
		return denial(host, needed);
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

/* Whether there are whole processes to count in. -t and -u name none. */
static bool has_processes(const struct counter_scope *scope)
{
	return scope->target->pids.n || (scope->program && !scope->target->perf_words.n);
}

static int open_in_processes(struct counter_requests *requests, const struct counter *counter,
			     const struct counter_scope *scope)
{
	const struct target *target = scope->target;

	if (target->pids.n)
		return series_open_in_processes(&requests->series, counter, target->pids.at,
						target->pids.n);
	return series_open_in_processes(&requests->series, counter, &scope->program, 1);
}

/* As in perf, the name that is shown gains the modifier u. */
static int open_in_user_code(struct counter_requests *requests, struct counter *counter,
			     const struct counter_scope *scope)
{
	const char *name = counter->name;

	counter->name = intern_format("%s%su", name, ends_with(name, "/") ? "" : ":");
	vec_each(part, &counter->parts)
		part->attr.exclude_kernel = part->attr.exclude_hv = true;

	int err = open_in_processes(requests, counter, scope);

	counter->name = name;
	return err;
}

static void open_in_program(struct counter_requests *requests, struct counter_request *request,
			    const struct counter_scope *scope)
{
	int err = open_in_processes(requests, &request->counter, scope);

	if (!err) {
		request->place = "in the program";
		return;
	}
	if (!request->reason.cause || !is_denial(err))
		request->reason = reason_for_errno(scope->host, err, TO_SEE_KERNEL);
	if (is_denial(err) && !request->counter.has_modes &&
	    !open_in_user_code(requests, &request->counter, scope))
		request->place = "in the program's user code";
}

static void open_request(struct counter_requests *requests, struct counter_request *request,
			 const struct counter_scope *scope)
{
	bool shared = request->counter.parts.at->shared;
	size_t first = requests->series.n;

	if (shared || target_is_cpus(scope->target)) {
		int err = series_open_on_cpus(&requests->series, &request->counter,
					      scope->target->cpus);

		for (size_t i = first; request->is_frequency && i < requests->series.n; i++)
			requests->series.at[i].about.kind = SERIES_FREQUENCY;
		if (err)
			request->reason = reason_for_errno(scope->host, err, TO_WATCH_CPUS);
		else
			request->place = shared ? "for each socket or device" : "on each CPU";
		if (shared || request->is_frequency || !is_denial(err))
			return;
	}
	if (has_processes(scope))
		open_in_program(requests, request, scope);
	else if (!request->reason.cause)
		request->reason = (struct unavailable_reason){ "it follows whole processes or CPUs",
							       "Give a command, -p, -a or -C." };
}

void counter_requests_open(struct counter_requests *requests, const struct counter_scope *scope)
{
	if (requests->settings->with_power) {
		request_energy(requests);
		if (target_is_cpus(scope->target) && !scope->has_pt)
			request_frequency(requests);
	}
	/* Each event is a descriptor. The program was forked earlier, and keeps its own limit. */
	if (requests->all.n)
		allow_many_files();
	vec_each(request, &requests->all)
		open_request(requests, request, scope);
}

int counter_requests_report(const struct counter_requests *requests)
{
	bool is_error = requests->settings->required;
	void (*say)(const char *format, ...) PRINTF(1, 2) = is_error ? diag_error : diag_note;
	int err = 0;

	vec_each(request, &requests->all) {
		const struct unavailable_reason *reason = &request->reason;

		if (request->by_default || !reason->cause)
			continue;
		if (request->place)
			say("%s %s only %s: %s\n  %s", is_error ? "can count" : "counting",
			    request->counter.name, request->place, reason->cause, reason->way_out);
		else
			say("%s %s: %s\n  %s", is_error ? "cannot count" : "not counting",
			    request->counter.name, reason->cause, reason->way_out);
		err = is_error ? -1 : 0;
	}
	return err;
}

void counter_requests_close(struct counter_requests *requests)
{
	series_close(&requests->series, 0);
	vec_each(request, &requests->all)
		counter_free(&request->counter);
	vec_free(&requests->all);
	vec_free(&requests->series);
}
