/* What the steps of a comparison share. compare.c runs them. */
#pragma once

#include "lib/intern.h"
#include "lib/sys.h"
#include "report/compare/compare.h"
#include "report/compare/rows.h"

enum {
	BEFORE,
	AFTER,
	RUNS
};

enum significance {
	NOT_SIGNIFICANT,
	CANNOT_TELL, /* there is one measurement, and so no spread */
	SIGNIFICANT,
};

/* What a change is of. */
enum subject {
	OF_RUN,
	OF_REGION,
	OF_MPI_SITE,
	OF_FUNCTION,
	OF_SYSCALL,
	OF_PATH,
	OF_RANK,
	OF_EFFICIENCY,
	OF_FREQUENCY,
	OF_ENERGY,
	SUBJECTS
};

/* One thing in one run. */
struct measure {
	bool is_there;
	double value; /* a time in ns, but for the last three subjects */
	double count, error; /* of its instances, and the value's standard error; or NAN */
	double ns; /* the elapsed time that it stands for */
	const char *source;
	struct table_row row; /* the first that it has */
	const char *batches; /* of its instances, as in the table; or NULL */
};

struct change {
	enum subject of;
	const char *name, *who; /* who may be NULL */
	const char *title;
	struct measure in[RUNS];
	enum significance significance;
};

/* Whose doing a cause is. */
enum side {
	SIDE_PROGRAM,
	SIDE_SURROUNDINGS,
	SIDE_EITHER, /* a disk or a server was slower, or the program asked more of it */
};

/* A part of the change in the elapsed time. The parts add up to that. */
struct change_cause {
	const char *key, *who;
	const char *text; /* as in "all of it ..." */
	enum side side;
	double ns;
	enum significance significance;
	bool may_be_noise; /* though it is not the surroundings' for sure */
};

struct run_comparison {
	const struct tables *run[RUNS];
	const struct compare_settings *settings;
	double elapsed[RUNS], sampled_ns[RUNS];
	VEC(struct change) changes;
	VEC(struct change_cause) causes;
};

static inline double change_of(const struct change *change)
{
	return change->in[AFTER].value - change->in[BEFORE].value;
}

/* How much longer it has made the run, roughly. */
static inline double cost_of(const struct change *change)
{
	return change->in[AFTER].ns - change->in[BEFORE].ns;
}

/* A waiting region is slow as an effect of something else. */
static inline bool is_working_region(const struct change *change)
{
	return change->of == OF_REGION &&
	       !row_is(change->in[change->in[AFTER].is_there].row, "kind", "waiting");
}

static inline double run_change(const struct run_comparison *c)
{
	return c->elapsed[AFTER] - c->elapsed[BEFORE];
}

/* Whether the summary has that note on its critical path. */
static inline bool has_note(const struct tables *run, const char *topic)
{
	return row_find(run, "critical_notes", "topic", topic).table;
}

static inline bool either_has_note(const struct run_comparison *c, const char *topic)
{
	return has_note(c->run[BEFORE], topic) || has_note(c->run[AFTER], topic);
}

/* A length of time as text, whatever its sign. */
#define SPAN(ns) amount_ns(whole_ns(fabs(ns))).text

/* changes.c: matches all that the runs have. */
void changes_find(struct run_comparison *c);
/* The change with the largest cost in the direction of @sign, or NULL. */
const struct change *changes_largest(const struct run_comparison *c, enum subject of, double sign);

/* significance.c: for every change but the run's. */
void changes_judge(struct run_comparison *c);
/* For the instances of a region in two runs. */
enum significance instances_judge(const struct run_comparison *c, const struct measure in[RUNS]);
/* For a time of which each run has one measurement. */
enum significance time_judge(const struct run_comparison *c, double before_ns, double change_ns);
/* The same for time on a CPU, whose speed may vary; and for whichever of the two a change is. */
enum significance cpu_time_judge(const struct run_comparison *c, double before_ns,
				 double change_ns);
enum significance change_judge_once(const struct run_comparison *c, const struct change *change,
				    double ns);
/* For a change of the whole run, by all its causes or by those that are no noise. */
enum significance run_judge(const struct run_comparison *c, double change_ns, bool ignores_noise);

/* causes.c: splits the run's change, the largest part first. */
void causes_find(struct run_comparison *c);
/* The change in what one kind of noise has cost. */
double surroundings_change(const struct run_comparison *c, const char *kind);
/* What its surroundings cost a run. */
double noise_of(const struct tables *run);

/* regions.c: what made a region's time change, as a clause. */
const char *region_cause(const struct run_comparison *c, const struct change *region);

/* The words for a change of @ns in theft, of which @thief has @share. */
const char *theft_in_words(double ns, const char *thief, double share);
/* Such as "all of it" or "60% of it". */
const char *share_in_words(double share);

/* doubts.c: takes the blame off the program for the causes that noise can bring about. */
void doubt_causes(struct run_comparison *c);
/* The name of a run whose recording is cut short, or NULL. */
const char *run_cut_short(const struct run_comparison *c);
/* A clause on a sign that the machine itself has changed as the run has, or "". */
const char *machine_doubt(const struct run_comparison *c);
/* Warns of what makes the runs unlike, and adds a row for each to @notes. */
void warn_of_doubts(const struct run_comparison *c, struct table *notes);

/* verdicts.c: adds the sentences. */
enum judgement verdicts_add(const struct run_comparison *c, struct table *verdicts);

/* scaling.c: adds the rows of "scaling", if the runs differ in their threads. */
void scaling_add(const struct run_comparison *c, struct table *table);

/* growth.c: adds call trees of what grew and of what shrank. */
void growth_add_trees(const struct run_comparison *c, struct tables *tables);
