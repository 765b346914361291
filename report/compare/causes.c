/*
 * Splits the change of the elapsed time into causes, by the two critical paths. What the
 * surroundings cost is taken from the summaries, which know when noise off the path is not free.
 */
#include "lib/map.h"
#include "lib/symbols/names.h"
#include "report/compare/comparison.h"

#define WORK_NOISE 0.03 /* of all threads' work: less than this is not taken for more work */
#define OTHER_COUNT 0.1 /* a call that is made this much more often is the program's doing */
#define NAMED_SHARE 0.5 /* of a cause, that a function or a region must have to be named */
#define COVERED_SHARE 0.5 /* of the run, that a region must have for its spread to speak for it */
#define SERIAL_MATCH \
	0.25 /* how close the changes in all work and in the path's are, if it is serial */

static const char *more(double ns)
{
	return ns > 0 ? "more" : "less";
}

static void add_cause(struct run_comparison *c, struct change_cause cause)
{
	if (fabs(cause.ns) >= 1)
		vec_push(&c->causes, cause);
}

static double surroundings(const struct tables *run, const char *kind)
{
	return known_or(row_number(row_find(run, "surroundings", "kind", kind), "ns"), 0);
}

double surroundings_change(const struct run_comparison *c, const char *kind)
{
	return surroundings(c->run[AFTER], kind) - surroundings(c->run[BEFORE], kind);
}

double noise_of(const struct tables *run)
{
	return column_sum(run, "surroundings", "ns");
}

/* What each thief took more, by its name: of the path, or of all threads if that has too little. */
static struct map thefts_grown(const struct run_comparison *c, double ns)
{
	struct map grown = { 0 };
	double on_path = 0, sign = copysign(1, ns);

	vec_each(change, &c->changes) {
		if (change->of != OF_PATH || !streq(change->name, "preempted") || !change->who ||
		    streq(change->who, WHO_OWN_THREADS))
			continue;
		on_path += cost_of(change);
		map_add(&grown, (uintptr_t)change->who, (s64)(sign * cost_of(change)));
	}
	if (on_path / ns > NAMED_SHARE || c->settings->hides_names)
		return grown;
	map_free(&grown);
	for (int run = BEFORE; run < RUNS; run++)
		each_row(row, c->run[run], "noise")
			if (row_is(row, "kind", "process") && row_text(row, "thief"))
				map_add(&grown, (uintptr_t)row_text(row, "thief"),
					(s64)((run == AFTER ? sign : -sign) *
					      known_or(row_number(row, "total_ns"), 0)));
	return grown;
}

/* The process that has most of a change of @ns in theft, or NULL. */
static const char *main_thief(const struct run_comparison *c, double ns, double *share)
{
	struct map grown = thefts_grown(c, ns);
	struct map_slot top = { 0 };
	double all = 0;

	map_each(slot, &grown) {
		all += (double)MAX((s64)slot->value, 0);
		if ((s64)slot->value > (s64)top.value)
			top = *slot;
	}
	map_free(&grown);
	*share = (double)top.value / fmax(all, 1);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return *share > NAMED_SHARE ? (const char *)(uintptr_t)top.key : NULL;
}

static void add_surroundings(struct run_comparison *c)
{
	static const struct {
		const char *kind, *text;
	} kinds[] = {
		{ "processes" },
		{ "quota", "throttled by its CPU quota" },
		{ "interrupts", "in interrupts" },
		{ "steal", "taken by the hypervisor" },
		{ "wakeups", "in waking idle CPUs" },
	};

	for (size_t i = 0; i < COUNT(kinds); i++) {
		double ns = surroundings_change(c, kinds[i].kind), share = 0;
		const char *thief = kinds[i].text ? NULL : main_thief(c, ns, &share);
		const char *text = kinds[i].text ? intern_format("%s%s", ns > 0 ? "" : "less time ",
								 kinds[i].text)
						 : theft_in_words(ns, thief, share);

		add_cause(c,
			  (struct change_cause){
				  kinds[i].kind, thief, text, SIDE_SURROUNDINGS, ns,
				  time_judge(c, surroundings(c->run[BEFORE], kinds[i].kind), ns) });
	}
}

/* Whether a disk or the network took another time for as many calls. */
static bool is_device(const struct run_comparison *c, const struct change *sleep)
{
	const char *waker = row_text(sleep->in[sleep->in[AFTER].is_there].row, "who") ?: "";
	double counts[RUNS];

	for (int run = BEFORE; run < RUNS; run++)
		counts[run] =
			row_number(row_find(c->run[run], "syscalls", "call", sleep->who), "count");
	return (skip_prefix(waker, "a disk") || skip_prefix(waker, "the network")) &&
	       fabs(counts[AFTER] - counts[BEFORE]) < OTHER_COUNT * counts[BEFORE];
}

static const char *describe_sleep(const struct change *sleep, bool by_device)
{
	const char *waker = row_text(sleep->in[sleep->in[AFTER].is_there].row, "who");
	const char *call = sleep->who ? intern_format(" in %s", sleep->who) : "";

	if (by_device)
		return intern_format("%s time waiting for %s, for as many calls%s",
				     more(cost_of(sleep)), waker,
				     sleep->who ? intern_format(" of %s", sleep->who) : "");
	if (sleep->in[BEFORE].is_there)
		return intern_format("%s time asleep%s", more(cost_of(sleep)), call);
	return intern_format("a new sleep%s", call);
}

static double work_of(const struct tables *run)
{
	return known_or(row_number(row_find(run, "parallelism", NULL, NULL), "work_ns"), 0);
}

/* A sleep that polls for other threads is as long as their work and their noise make it. */
static bool may_poll(const struct run_comparison *c)
{
	return either_has_note(c, "polling");
}

/* How much of a sleep's change of @ns the changes in all work and noise account for. */
static double polled_part(const struct run_comparison *c, double ns)
{
	double explained = noise_of(c->run[AFTER]) - noise_of(c->run[BEFORE]) +
			   work_of(c->run[AFTER]) - work_of(c->run[BEFORE]);

	return ns * fmin(fmax(explained / ns, 0), 1);
}

/* The parts of the path that are neither noise nor work. Returns the change in crowding. */
static double add_waits(struct run_comparison *c)
{
	double crowding = 0, unseen = column_sum(c->run[AFTER], "surroundings", "unseen_ns") -
				      column_sum(c->run[BEFORE], "surroundings", "unseen_ns");
	double sign = may_poll(c) ? run_change(c) : unseen;
	const struct change *longest_sleep = NULL;

	vec_each(change, &c->changes)
		if (change->of == OF_PATH && streq(change->name, "blocked") &&
		    (!longest_sleep || sign * cost_of(change) > sign * cost_of(longest_sleep)))
			longest_sleep = change;
	vec_each(change, &c->changes) {
		double ns = cost_of(change);

		/* Without -a, the waits for a CPU after a sleep pass for that sleep. */
		if (change == longest_sleep)
			ns -= may_poll(c) ? polled_part(c, ns) : unseen;

		struct change_cause cause = {
			change->name,
			change->who,
			NULL,
			SIDE_PROGRAM,
			ns,
			change->of == OF_PATH ? change_judge_once(c, change, ns) : NOT_SIGNIFICANT
		};

		if (change->of != OF_PATH)
			continue;
		if (streq(change->name, "blocked")) {
			cause.side = is_device(c, change) ? SIDE_EITHER : SIDE_PROGRAM;
			cause.text = describe_sleep(change, cause.side == SIDE_EITHER);
		} else if (streq(change->name, "preempted_elsewhere")) {
			cause.side = SIDE_SURROUNDINGS;
			cause.text = intern_format("%s time in which %s waited for a CPU", more(ns),
						   change->who ?: "another process");
		} else if (streq(change->name, "elsewhere")) {
			cause.side = SIDE_EITHER;
			cause.text = intern_format("%s time waiting for %s", more(ns),
						   change->who ?: "other processes");
		} else if (streq(change->name, "syscall")) {
			cause.text = intern_format("%s time in the system call %s", more(ns),
						   change->who ?: "unknown");
		} else if (streq(change->name, "transfer")) {
			cause.text = intern_format("%s time in MPI's transfers", more(ns));
		} else if (streq(change->name, "waiting")) {
			cause.text = intern_format("%s time running in waits", more(ns));
		} else if (streq(change->name, "unknown")) {
			cause.side = SIDE_EITHER;
			cause.may_be_noise = true;
			cause.text = intern_format("%s time that was not recorded", more(ns));
		} else if (change->who && streq(change->who, WHO_OWN_THREADS)) {
			crowding += ns;
		}
		if (cause.text)
			add_cause(c, cause);
	}
	return crowding;
}

static double own_on_path(const struct run_comparison *c, int run)
{
	vec_each(change, &c->changes)
		if (change->of == OF_PATH && streq(change->name, "own"))
			return change->in[run].value;
	return 0;
}

/* Returns how many times as long the same work takes now. */
static double add_frequency(struct run_comparison *c)
{
	vec_each(change, &c->changes) {
		if (change->of != OF_FREQUENCY || change->significance != SIGNIFICANT)
			continue;

		double slowdown = change->in[BEFORE].value / change->in[AFTER].value;

		change->in[AFTER].ns = own_on_path(c, AFTER) * (1 - 1 / slowdown);
		add_cause(c,
			  (struct change_cause){
				  "frequency", NULL,
				  intern_format("from a clock of %.0f MHz in place of %.0f",
						change->in[AFTER].value, change->in[BEFORE].value),
				  SIDE_SURROUNDINGS, change->in[AFTER].ns, SIGNIFICANT });
		return slowdown;
	}
	return 1;
}

static double self_change(const struct change *region)
{
	double self[RUNS];

	for (int run = BEFORE; run < RUNS; run++)
		self[run] = known_or(row_number(region->in[run].row, "self_ns") *
					     region->in[run].ns / region->in[run].value,
				     0);
	return self[AFTER] - self[BEFORE];
}

/* The function, or else the region, or else the command in which work has changed by about @ns. */
static const char *place_of_work(const struct run_comparison *c, double ns)
{
	const struct change *function = changes_largest(c, OF_FUNCTION, ns), *region = NULL;
	const char *command = NULL;
	struct map least = { 0 };
	double most = 0;

	if (function && cost_of(function) / ns > NAMED_SHARE / 2 && function->significance)
		return name_shortened(function->name);
	vec_each(change, &c->changes)
		if (is_working_region(change) &&
		    self_change(change) / ns >
			    (region ? self_change(region) / ns : NAMED_SHARE / 2))
			region = change;
	if (region)
		return intern_format("\"%s\"", region->name);
	each_row(row, c->run[ns > 0 ? BEFORE : AFTER], "commands")
		if (row_text(row, "command"))
			map_put(&least, (uintptr_t)row_text(row, "command"),
				whole_ns(row_number(row, "own_ns")));
	each_row(row, c->run[ns > 0 ? AFTER : BEFORE], "commands") {
		double grown = row_number(row, "own_ns") -
			       (double)map_get(&least, (uintptr_t)row_text(row, "command"));

		if (table_rows(row.table) > 1 && grown > fmax(most, NAMED_SHARE * fabs(ns))) {
			most = grown;
			command = row_text(row, "command");
		}
	}
	map_free(&least);
	return command;
}

/* Where regions cover the run, their spread knows better than a single measurement. */
static enum significance judge_work(const struct run_comparison *c, double ns)
{
	bool is_covered = false;
	double sure = 0;

	vec_each(change, &c->changes)
		if (is_working_region(change) && change->significance == SIGNIFICANT)
			sure += self_change(change);
	if (sure / ns > NAMED_SHARE)
		return time_judge(c, 0, ns) ? SIGNIFICANT : NOT_SIGNIFICANT;
	vec_each(change, &c->changes) {
		if ((change->of != OF_FUNCTION && !is_working_region(change)) ||
		    !(cost_of(change) / ns > NAMED_SHARE))
			continue;
		if (change->significance == SIGNIFICANT)
			return time_judge(c, 0, ns) ? SIGNIFICANT : NOT_SIGNIFICANT;
		is_covered |= change->significance == NOT_SIGNIFICANT &&
			      !isnan(change->in[BEFORE].error) &&
			      change->in[BEFORE].ns > COVERED_SHARE * c->elapsed[BEFORE];
	}
	if (is_covered && fabs(ns) < own_on_path(c, BEFORE))
		return NOT_SIGNIFICANT;
	return cpu_time_judge(c, own_on_path(c, BEFORE), ns);
}

static const char *describe_sharing(const struct run_comparison *c, double ns)
{
	double cpus[RUNS], balance[RUNS];

	for (int run = BEFORE; run < RUNS; run++) {
		cpus[run] =
			row_number(row_find(c->run[run], "parallelism", NULL, NULL), "most_cpus");
		balance[run] = row_number(
			row_find(c->run[run], "efficiency", "factor", "load_balance"), "value");
	}
	if ((cpus[BEFORE] - cpus[AFTER]) * ns > 0)
		return intern_format("from running on %.0f CPU%s in place of %.0f", cpus[AFTER],
				     plural(whole_ns(cpus[AFTER])), cpus[BEFORE]);
	if ((balance[BEFORE] - balance[AFTER]) * copysign(1, ns) > WORK_NOISE)
		return intern_format("%s imbalance: the load balance went from %.2f to %.2f",
				     more(ns), balance[BEFORE], balance[AFTER]);
	return intern_format("%s imbalance: the threads did %s of the same work side by side",
			     more(ns), more(-ns));
}

/* What is left is own code. As much of it as all threads' work has changed by is that change. */
static void add_work(struct run_comparison *c, double crowding, double slowdown)
{
	double rest = run_change(c), before = work_of(c->run[BEFORE]);
	double work = work_of(c->run[AFTER]) / slowdown - before - surroundings_change(c, "steal");
	bool is_serial = before < (1 + WORK_NOISE) * own_on_path(c, BEFORE) &&
			 work_of(c->run[AFTER]) < (1 + WORK_NOISE) * own_on_path(c, AFTER);

	vec_each(cause, &c->causes)
		rest -= cause->ns;

	bool is_chance = fabs(work) < WORK_NOISE * before && fabs(work / rest - 1) > SERIAL_MATCH;

	if (is_serial || (work * rest > 0 && fabs(work) > fabs(rest) && !is_chance))
		work = rest;
	else if (is_chance)
		work = 0;
	else if (work * rest < 0) /* then it is taken to be shared out as the rest is */
		work *= fmin(own_on_path(c, AFTER) / work_of(c->run[AFTER]), 1);
	rest -= work;

	const char *place = work ? place_of_work(c, work) : NULL;

	add_cause(c, (struct change_cause){
			     "work", place,
			     intern_format("%s time in %s", more(work), place ?: "its own code"),
			     SIDE_PROGRAM, work, judge_work(c, work) });
	if (crowding / rest > NAMED_SHARE)
		add_cause(c,
			  (struct change_cause){
				  "crowding", NULL,
				  intern_format("%s time in which its threads took turns on a CPU",
						more(rest)),
				  SIDE_PROGRAM, rest,
				  time_judge(c, own_on_path(c, BEFORE), rest) });
	else
		add_cause(c, (struct change_cause){ "imbalance", NULL, describe_sharing(c, rest),
						    SIDE_PROGRAM, rest,
						    time_judge(c, own_on_path(c, BEFORE), rest) });
}

static int by_size(const void *pa, const void *pb)
{
	const struct change_cause *a = pa, *b = pb;

	return COMPARE(fabs(b->ns), fabs(a->ns)) ?: strcmp(a->text, b->text);
}

void causes_find(struct run_comparison *c)
{
	for (int run = BEFORE; run < RUNS; run++)
		if (!row_find(c->run[run], "critical_path", NULL, NULL).table ||
		    !tables_find(c->run[run], "surroundings"))
			return;
	add_surroundings(c);

	double crowding = add_waits(c);

	add_work(c, crowding, add_frequency(c));
	vec_sort(&c->causes, by_size);
}
