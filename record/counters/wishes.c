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
	vec_each(wish, &p->wishes)
		if (wish->counter.name == counter->name)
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
		const char *why = counter_resolve(&counter, *name, options->perf);

		if (!why && is_wanted(p, &counter))
			why = intern_format("two counters are named '%s'\n"
					    "  Leave one out, or give it another name=.",
					    counter.name);
		vec_push(&p->wishes, (struct wish){ counter });
		if (why)
			return fail("%s", why);
	}
	return 0;
}

/* Under whatever name the user has asked for it, it is not read twice. */
static void wish_for_energy(struct polling *p)
{
	struct wish energy = { .by_default = true };
	bool is_news = !counter_resolve(&energy.counter, ENERGY, NULL);

	vec_each(wish, &p->wishes)
		is_news = is_news && !same_event(&wish->counter, &energy.counter);
	if (is_news)
		vec_push(&p->wishes, energy);
	else
		counter_free(&energy.counter);
}

static void wish_for_frequency(struct polling *p)
{
	static const char *const events[] = {
		[GAUGE_APERF] = "msr/aperf/", [GAUGE_MPERF] = "msr/mperf/", [GAUGE_TSC] = "msr/tsc/"
	};
	struct wish wish = { { "APERF/MPERF", "MHz", 1e-3 },
			     .by_default = true,
			     .is_frequency = true };

	for (size_t i = 0; i < COUNT(events); i++) {
		struct counter one;

		if (!counter_resolve(&one, events[i], NULL))
			vec_push(&wish.counter.parts, one.parts.at[0]);
		counter_free(&one);
	}
	if (wish.counter.parts.n == COUNT(events))
		vec_push(&p->wishes, wish);
	else
		counter_free(&wish.counter);
}

static bool is_denial(int err)
{
	return err == EACCES || err == EPERM;
}

static struct obstacle denial(const struct plan *plan, enum privilege needed)
{
	if (plan->host->paranoid < (int)needed)
		return (struct obstacle){ "the kernel denies it", "Run pt-record itself as root." };
	return (struct obstacle){
		intern_format("kernel.perf_event_paranoid is %d%s", plan->host->paranoid,
			      plan->host->privileged ? ", and only perf has privilege" : ""),
		intern_format(
			"Run pt-record itself with sudo, or ask for: sysctl kernel.perf_event_paranoid=%d",
			(int)needed - 1)
	};
}

static struct obstacle obstacle_of(const struct plan *plan, int err, enum privilege needed)
{
	if (is_denial(err))
		return denial(plan, needed);
	if (err == ENOENT || err == EOPNOTSUPP)
		return (struct obstacle){
			"this host has no counter for it",
			"`perf list` shows what it has. Most virtual machines have none for hardware."
		};
	if (err == ENODEV)
		return (struct obstacle){ "none of the recorded CPUs has it",
					  "Give others with -C." };
	if (err == EMFILE)
		return (struct obstacle){ "too many files are open",
					  "Raise `ulimit -Hn`, or record fewer CPUs with -C." };
	return (struct obstacle){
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

static void open_in_program(struct polling *p, struct wish *wish, const struct scope *scope)
{
	int err = series_open_in_processes(&p->series, &wish->counter, scope->pids, scope->n_pids);

	if (!err) {
		wish->place = "in the program";
		return;
	}
	if (!wish->obstacle.cause || !is_denial(err))
		wish->obstacle = obstacle_of(scope->plan, err, TO_SEE_KERNEL);
	if (is_denial(err) && !wish->counter.has_modes &&
	    !open_in_user_code(p, &wish->counter, scope))
		wish->place = "in the program's user code";
}

static void open_wish(struct polling *p, struct wish *wish, const struct scope *scope)
{
	bool shared = wish->counter.parts.at->shared;
	size_t first = p->series.n;

	if (shared || options_ask_for_cpus(p->options)) {
		int err = series_open_on_cpus(&p->series, &wish->counter, p->options->cpus);

		for (size_t i = first; wish->is_frequency && i < p->series.n; i++)
			p->series.at[i].about.kind = SERIES_FREQUENCY;
		if (err)
			wish->obstacle = obstacle_of(scope->plan, err, TO_WATCH_CPUS);
		else
			wish->place = shared ? "for each socket or device" : "on each CPU";
		if (shared || wish->is_frequency || !is_denial(err))
			return;
	}
	if (scope->n_pids)
		open_in_program(p, wish, scope);
	else if (!wish->obstacle.cause)
		wish->obstacle = (struct obstacle){ "it follows whole processes or CPUs",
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
		wish_for_energy(p);
		if (options_ask_for_cpus(options) && !(plan->groups & BIT(GROUP_PT)))
			wish_for_frequency(p);
	}
	if (p->wishes.n)
		allow_many_files();
	p->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	vec_each(wish, &p->wishes)
		open_wish(p, wish, &scope);
}

int polling_tell(const struct polling *p)
{
	bool is_error = p->options->require_all;
	int err = 0;

	vec_each(wish, &p->wishes) {
		const struct obstacle *obstacle = &wish->obstacle;

		if (wish->by_default || !obstacle->cause)
			continue;
		if (wish->place)
			diag_note("%s %s only %s: %s\n  %s", is_error ? "can count" : "counting",
				  wish->counter.name, wish->place, obstacle->cause,
				  obstacle->way_out);
		else
			diag_note("%s %s: %s\n  %s", is_error ? "cannot count" : "not counting",
				  wish->counter.name, obstacle->cause, obstacle->way_out);
		err = is_error ? -1 : 0;
	}
	return err;
}

void polling_close(struct polling *p)
{
	series_close(&p->series, 0);
	vec_each(wish, &p->wishes)
		counter_free(&wish->counter);
	vec_free(&p->wishes);
	vec_free(&p->series);
	vec_free(&p->readings);
	if (p->timer >= 0)
		close(p->timer);
}
