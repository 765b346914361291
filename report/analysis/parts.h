/* What the files of this folder share. */
#pragma once

#include "lib/intern.h"
#include "lib/sketch.h"
#include "lib/sys.h"
#include "report/analysis/summary.h"

#define PTWRITE_TYPE_COUNT 4
#define ENERGY_TYPE_COUNT 100
#define TYPE_PTWRITE TYPE_PTWRITE_LOW
#define TYPE_REQUESTED TYPE_CSTATE_REQUESTED
#define TYPE_ENTERED TYPE_CSTATE_ENTERED
#define TYPE_DEEPEST TYPE_CSTATE_DEEPEST

/*
 * A ledger is a map from an item, and who or what it was, to an amount. The first items are the
 * parts into which every ns of a thread falls.
 */
enum item {
	PART_OWN,
	PART_SYSCALL, /* which */
	PART_IRQ,
	PART_SOFT_IRQ,
	PART_PREEMPTED, /* by which owner */
	PART_QUEUED,
	PART_BLOCKED, /* woken by whom: an interrupt's value, a thread's address, or 0 */
	PART_UNKNOWN,
	PARTS,
	ITEM_BLOCKED_IN = PARTS, /* a system call */
	ITEM_WAITING, /* for others: the row of the last to come, until it came; or 0 */
	ITEM_STALL,
	ITEM_FAULTS,
	ITEM_SAMPLES, /* in a function */
	ITEM_MHZ_NS,
	ITEM_CLOCKED_NS, /* for which the frequency is known */
	ITEMS,
};

#define WHO_BITS 56

static inline u64 item_key(enum item item, u64 who)
{
	return (u64)item << WHO_BITS | who;
}

static inline u64 item_who(u64 key)
{
	return key & (BIT(WHO_BITS) - 1);
}

/* An instance that is open. What is inside it is added when that ends. */
struct frame {
	const char *name;
	u64 begin;
	bool waiting;
	struct map ledger;
};

enum instance_kind {
	REGIONS,
	TASKS,
	INSTANCE_KINDS
};

/* Frames past the depth keep their memory. The first is the row's whole life. */
struct frames {
	VEC(struct frame) at;
	size_t depth;
};

struct seen_cpu;

/* A thread's or a fiber's row, as far as the stream has come. */
struct seen_thread {
	u32 row;
	const struct thread *thread; /* NULL for a fiber, and on a shared row */
	bool of_program, on_unseen_cpu, preempted;
	enum state state;
	u64 since; /* up to which its time is booked */
	u64 state_since, in_state[STATE_UNKNOWN + 1];
	struct seen_cpu *cpu, *last_cpu;
	struct seen_cpu *ousted_from; /* while it is preempted, if that is known */
	u64 syscall, stall, waker, woken_at;
	struct seen_thread *fiber, *host;
	struct frames frames[INSTANCE_KINDS];

	unsigned waiting; /* a bit for each track that says so */
	bool has_waited, holds_up;
	u64 waiting_since, waited, wait_booked;
	double held_up, held_up_from;
	u64 migrations, shared_ns;
	struct sketch wake_delays;
};

/* Time that someone is taking from the program. */
struct theft {
	u64 thief; /* PART_IRQ or PART_PREEMPTED, and who; or 0 */
	u64 ns;
	bool from_waiting;
};

struct seen_core {
	unsigned busy;
	u64 since, shared_ns;
};

/* The part of an owner's turn on a CPU for which it has not been charged. */
struct turn {
	u64 owner, from, to;
};

#define INTERRUPT_DEPTH 8
#define TURNS_KEPT 64

struct seen_cpu {
	u32 row;
	const struct node *node;
	const struct cpu *cpu;
	struct seen_core *core;
	enum state state, state_before;
	u64 since, state_since, in_state[STATE_UNKNOWN + 1];
	struct seen_thread *guest;
	VEC(struct seen_thread *) ousted;
	u64 owner, uncharged_since;
	u64 n_turns;
	u64 serving; /* OWNER_IRQ, OWNER_SOFT_IRQ or 0 */
	struct theft interrupts[INTERRUPT_DEPTH], preemption;
	unsigned depth;
	u32 tid;
	u64 tid_since;
	u64 shared_ns;

	u64 mhz, mhz_since, clocked_ns;
	double mhz_ns;
	struct sleep {
		u64 value, since, began, last; /* a sleep may change its depth */
	} requested, entered;
	bool has_mwait;
	struct turn turns[TURNS_KEPT];
};

#define SLOWEST_OF_A_NAME 5

struct instance {
	struct interval span;
	struct map ledger;
};

static inline u64 length_of(struct interval span)
{
	return span.end - span.begin;
}

/* All instances of a name. */
struct family {
	const char *name;
	enum instance_kind kind;
	bool waiting;
	struct sketch durations;
	struct map ledger;
	VEC(struct instance) slowest; /* the slowest first */
};

/* A sketch for each key, in the order in which they came. */
struct sketches {
	struct map by_key;
	VEC(struct keyed_sketch *) all;
};

struct keyed_sketch {
	u64 key;
	struct sketch sketch;
};

struct sketch *sketches_at(struct sketches *sketches, u64 key);
void sketches_free(struct sketches *sketches);

struct summary {
	struct output output;
	const struct model *model;
	u32 n_cpus, n_rows;
	struct seen_cpu *cpus; /* by row, from 1 */
	struct seen_thread *threads; /* by row, after the CPUs' */
	struct map cores, open_states;
	struct map cpu_times; /* by node and tid */

	struct map families_by_name[INSTANCE_KINDS];
	VEC(struct family *) families;
	u64 unfinished;
	unsigned unseen; /* a bit for each item */
	VEC(const char *) damaged;
	struct search {
		const char *name;
		u64 nth, seen;
		struct interval found;
	} search;

	struct sketches thefts, wake_delays, sleeps;
	struct {
		unsigned waiting, working;
		u64 since;
		double each; /* the waiting so far that one who always worked would answer for */
		u64 unclaimed; /* that of this wait during which none of them worked */
		u32 last; /* the row of the latest whose coming left none of them working */
		u64 last_came;
	} team;

	struct tables tables;
	VEC(struct interval) slowest;
};

/* follow.c */
void follow(struct summary *s, const struct record *records, size_t count, ticket first);
void follow_to_end(struct summary *s, u64 end);

/* ledgers.c: a thread's time, and its instances. Advance a thread before changing what it does. */
void thread_advance(struct seen_thread *t, u64 now);
void thread_book(struct seen_thread *t, u64 key, u64 amount);
void instance_begin(struct summary *s, struct seen_thread *t, enum instance_kind kind,
		    const struct record *annotation);
void instance_end(struct summary *s, struct seen_thread *t, enum instance_kind kind,
		  const struct record *annotation);
void instances_abandon(struct summary *s, struct seen_thread *t, enum instance_kind kind,
		       size_t depth);
void ledger_totals(const struct map *ledger, u64 totals[ITEMS]);

/* noise.c: likewise for a CPU and its thread. Those ousted catch up when its owner changes. */
void cpu_advance(struct summary *s, struct seen_cpu *c, u64 now);
void noise_interrupt(struct summary *s, struct seen_cpu *c, u64 value);
void noise_end_preemption(struct summary *s, struct seen_cpu *c);
void noise_hand_over(struct summary *s, struct seen_cpu *c, u64 owner, u64 now);
void noise_queued(struct summary *s, struct seen_cpu *c, const struct seen_thread *t, u64 now);
void noise_seat(struct seen_cpu *c, struct seen_thread *guest, u64 now);
void noise_book_wait(const struct summary *s, struct seen_thread *t, u64 now);
void noise_set_waiting(struct summary *s, struct seen_thread *t, unsigned waiting, u64 now);

/* power.c */
void power_frequency(struct seen_cpu *c, u64 mhz, u64 now);
void power_sleep(struct summary *s, struct seen_cpu *c, u32 type, u64 value, u64 now);
void power_woken(struct summary *s, struct seen_cpu *c, struct seen_thread *t, u64 now);

/* Each of these adds its tables, and the first two yield a finding or NULL. */
const char *tabulate_instances(struct summary *s);
const char *tabulate_noise(struct summary *s);
void tabulate_power(struct summary *s);
void tabulate_trust(struct summary *s);

/* trust.c: the first lets the second say whether every node recorded what tells an item apart. */
void find_unseen(struct summary *s);
bool summary_sees(const struct summary *s, enum item item);

/* summary.c: names, once the stream has ended. */
const char *summary_label(const struct summary *s, u32 type, u64 value);
const char *summary_row(const struct summary *s, u32 row);
const char *summary_cpu(const struct summary *s, const struct seen_cpu *c);

#define NS(ns) amount_ns(ns).text
#define SKETCH_COLUMNS                                                            \
	{ "count", "Count", UNIT_COUNT }, { "total_ns", "Total", UNIT_NS },       \
		{ "median_ns", "Median", UNIT_NS }, { "p99_ns", "p99", UNIT_NS }, \
	{                                                                         \
		"max_ns", "Max", UNIT_NS                                          \
	}
void table_add_sketch(struct table *table, const struct sketch *sketch);
