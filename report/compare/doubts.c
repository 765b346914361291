/* Why a difference between two runs may not be whose it seems: the program's or the noise's. */
#include "lib/diag.h"
#include "lib/escape.h"
#include "lib/formats/needs.h"
#include "report/compare/comparison.h"

#define LEAST_TICKS 10
#define OTHER_TICK 1.3 /* times as long */

static const char *const run_names[RUNS] = { "the baseline", "the new run" };

static void warn(struct table *notes, const char *topic, const char *text, const char *way_out)
{
	diag_warn("%s\n  %s", text, way_out);
	table_add(notes, cell_text(topic), cell_text(text));
}

static bool have_a_name_in_common(const struct run_comparison *c)
{
	vec_each(change, &c->changes)
		if (change->of == OF_REGION && change->in[BEFORE].is_there &&
		    change->in[AFTER].is_there)
			return true;
	return false;
}

/* The command that ran longest, since the program's own name may be a shell's or mpirun's. */
static const char *main_command(const struct tables *run)
{
	const char *command = intern_escaped(run->program);
	double most = 0;

	each_row(row, run, "commands") {
		if (row_number(row, "running_ns") > most) {
			most = row_number(row, "running_ns");
			command = row_text(row, "command");
		}
	}
	return command;
}

static void check_programs(const struct run_comparison *c, struct table *notes)
{
	const char *names[RUNS] = { intern_escaped(c->run[BEFORE]->program),
				    intern_escaped(c->run[AFTER]->program) };

	if (names[BEFORE] == names[AFTER] && tables_find(c->run[BEFORE], "commands") &&
	    !row_find(c->run[AFTER], "commands", "command", main_command(c->run[BEFORE])).table &&
	    !row_find(c->run[BEFORE], "commands", "command", main_command(c->run[AFTER])).table)
		for (int run = BEFORE; run < RUNS; run++)
			names[run] = main_command(c->run[run]);
	if (names[BEFORE] != names[AFTER])
		warn(notes, "program",
		     intern_format("the baseline is of another program: %s, and not %s",
				   names[BEFORE] ?: "an unknown one",
				   names[AFTER] ?: "an unknown one"),
		     have_a_name_in_common(c)
			     ? "They have regions in common, so it may only have been renamed."
			     : "Check --baseline, or choose the program with --program.");
}

static const char *ending_of(const struct tables *run)
{
	each_row(row, run, "exits")
		if (row_number(row, "status") != 0)
			return row_text(row, "text");
	return row_text(row_find(run, "exits", NULL, NULL), "text");
}

static void check_endings(const struct run_comparison *c, struct table *notes)
{
	const char *before = ending_of(c->run[BEFORE]), *after = ending_of(c->run[AFTER]);

	if (before && after && before != after)
		warn(notes, "ending",
		     intern_format("the runs ended in different ways: %s, and the baseline %s",
				   after, before),
		     "One of them may have left work undone.");
}

static void check_sources(const struct run_comparison *c, struct table *notes)
{
	for (int run = BEFORE; run < RUNS; run++) {
		buffer only = { 0 };

		each_row(row, c->run[run], "sources") {
			struct table_row other = row_find(c->run[!run], "sources", "source",
							  row_text(row, "source"));

			/* CPUs that are always busy show no C-states. */
			if (row_number(row, "nodes") > 0 && row_number(other, "nodes") == 0 &&
			    !row_is(row, "source", needs[NEED_CSTATES].name))
				buffer_printf(&only, "%s%s", only.n ? ", " : "",
					      row_text(row, "source"));
		}
		if (only.n)
			warn(notes, "groups",
			     intern_format(
				     "the runs were recorded with different groups: only %s has %s",
				     run_names[run], buffer_text(&only)),
			     "Recording costs time, and what is not recorded passes for something else. Record both alike.");
		vec_free(&only);
	}
}

static const char *hardware_of(struct table_row host)
{
	return intern_format("%.0f CPUs of %s", known_or(row_number(host, "cpus"), 0),
			     row_text(host, "cpu_model") ?: row_text(host, "arch") ?: "an unknown kind");
}

static void check_hardware(const struct run_comparison *c, struct table *notes)
{
	struct table_row first[RUNS];

	for (int run = BEFORE; run < RUNS; run++)
		if (!(first[run] = row_find(c->run[run], "hosts", NULL, NULL)).table)
			return;
	if (row_text(first[BEFORE], "kernel") != row_text(first[AFTER], "kernel"))
		warn(notes, "kernel",
		     intern_format("the runs had different kernels: %s, and the baseline %s",
				   row_text(first[AFTER], "kernel") ?: "an unknown one",
				   row_text(first[BEFORE], "kernel") ?: "an unknown one"),
		     "System calls and scheduling may differ for that reason alone.");
	for (int run = BEFORE; run < RUNS; run++) {
		each_row(host, c->run[run], "hosts") {
			const char *hardware[RUNS];

			hardware[run] = hardware_of(host);
			hardware[!run] = hardware_of(first[!run]);
			if (hardware[run] == hardware[!run])
				continue;
			warn(notes, "hardware",
			     intern_format(
				     "the runs were on different hardware: %s, and the baseline on %s",
				     hardware[AFTER], hardware[BEFORE]),
			     "What passes for more or less work may be the machine's doing.");
			return;
		}
	}
}

const char *run_cut_short(const struct run_comparison *c)
{
	for (int run = BEFORE; run < RUNS; run++)
		if (row_find(c->run[run], "trust", "topic", "damage").table &&
		    (has_note(c->run[run], "end") ||
		     !row_find(c->run[run], "exits", NULL, NULL).table))
			return run_names[run];
	return NULL;
}

static bool spins_unseen(const struct run_comparison *c)
{
	return either_has_note(c, "spinning");
}

static void check_wholeness(const struct run_comparison *c, struct table *notes)
{
	if (spins_unseen(c))
		warn(notes, "spinning",
		     "the program uses OpenMP or MPI, where a thread that waits passes for one that works",
		     "Record both runs with --openmp or --mpi.");
	for (int run = BEFORE; run < RUNS; run++)
		if (column_sum(c->run[run], "loss", "total_ns") > 0)
			warn(notes, "loss",
			     intern_format("%s has gaps, in which nothing is counted",
					   run_names[run]),
			     "Its regions and calls may seem fewer than they were.");
	if (!c->causes.n && fabs(run_change(c)) >= 1)
		warn(notes, "causes",
		     "the causes of a change cannot be told, since a run has no critical path",
		     "Save the baseline again with this release, and record both runs with pt-record.");
	if (c->settings->is_part)
		warn(notes, "part",
		     "only a part of the new run was chosen, and a saved baseline is taken as it is",
		     "Be sure that it was saved with the same options.");
}

/* Threads that lose a CPU crowd onto the others, and those that wait for them spin. */
static bool grows_with_theft(const struct run_comparison *c, const char *cause)
{
	if (streq(cause, "work") || streq(cause, "imbalance"))
		return spins_unseen(c);
	return streq(cause, "crowding") || streq(cause, "transfer") || streq(cause, "waiting");
}

void doubt_causes(struct run_comparison *c)
{
	double theft = surroundings_change(c, "processes") + surroundings_change(c, "quota") +
		       surroundings_change(c, "steal");
	struct table_row noisier = row_find(c->run[theft > 0], "parallelism", NULL, NULL);
	/* A thread that lacks a CPU can hold up all the others. */
	double reach = theft * known_or(row_number(noisier, "most_cpus"), 1);

	vec_each(cause, &c->causes) {
		if (!grows_with_theft(c, cause->key) || reach / cause->ns < 1)
			continue;
		cause->side = SIDE_EITHER;
		cause->may_be_noise = true;
		cause->text =
			intern_format("%s, which the change in noise may explain", cause->text);
	}
}

static double tick_ns(const struct tables *run)
{
	each_row(row, run, "noise")
		if (row_is(row, "kind", "tick") && row_number(row, "count") >= LEAST_TICKS)
			return row_number(row, "median_ns");
	return NAN;
}

/* The timer's tick does the same work in every run. */
const char *machine_doubt(const struct run_comparison *c)
{
	double ratio = tick_ns(c->run[AFTER]) / tick_ns(c->run[BEFORE]);
	bool is_slower = run_change(c) > 0;

	if (!c->causes.n || !streq(c->causes.at->key, "work") ||
	    !((is_slower ? ratio : 1 / ratio) > OTHER_TICK))
		return "";
	return intern_format(
		"; but the machine itself may have been %s, since the timer's tick took %s against %s",
		is_slower ? "slower" : "faster", SPAN(tick_ns(c->run[AFTER])),
		SPAN(tick_ns(c->run[BEFORE])));
}

void warn_of_doubts(const struct run_comparison *c, struct table *notes)
{
	/* The names of the program and of the hardware are at a recording's end. */
	if (run_cut_short(c)) {
		warn(notes, "cut",
		     intern_format("%s is damaged or cut short, and lacks the program's end",
				   run_cut_short(c)),
		     "Copy it again, or record again.");
		return;
	}
	check_programs(c, notes);
	check_endings(c, notes);
	check_sources(c, notes);
	check_hardware(c, notes);
	check_wholeness(c, notes);
}
