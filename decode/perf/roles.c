#include "decode/perf/roles.h"

#include <fnmatch.h>

#include "lib/intern.h"
#include "model/model.h"

#define USER_FAULTS "exceptions:page_fault_user"
#define KERNEL_FAULTS "exceptions:page_fault_kernel"

/* The ways to count faults, from best to worst. The two events of a row count different faults. */
static const char *const fault_counters[][2] = {
	{ USER_FAULTS, KERNEL_FAULTS },
	{ "page-faults" },
	{ "minor-faults", "major-faults" },
	{ KERNEL_FAULTS },
};

static const char *const profilers[] = {
	"cycles", "cpu-clock", "task-clock", "*/cycles[,/]*", "*/cpu[-_]cycles[,/]*",
};

/* An event's name without the modifiers, terms and aliases that a generic event's may have. */
static const char *plain_name(const struct attr *attr)
{
	return attr_generic_name(attr) ?: attr->class->name;
}

static bool is_same_event(const struct attr *a, const struct attr *b)
{
	return a->perf.type == b->perf.type && a->perf.config == b->perf.config;
}

/* Whether an earlier attr already counts some of what @attr counts. */
static bool is_repeated(const struct attrs *attrs, const struct attr *attr)
{
	for (struct attr **each = attrs->all.at; *each != attr; each++) {
		const struct perf_event_attr *a = &attr->perf, *b = &(*each)->perf;

		if (is_same_event(attr, *each) && (*each)->class->occurs &&
		    (!(a->exclude_user || b->exclude_user) ||
		     !(a->exclude_kernel || b->exclude_kernel)))
			return true;
	}
	return false;
}

/* Gives ROLE_FAULTS to the events with this name, and returns how many there are. */
static size_t use_for_faults(const struct attrs *attrs, const char *name)
{
	size_t found = 0;

	vec_each(attr, &attrs->all) {
		if (name && (*attr)->class->occurs && streq(plain_name(*attr), name) &&
		    !is_repeated(attrs, *attr)) {
			(*attr)->class->role = intern(ROLE_FAULTS);
			found++;
		}
	}
	return found;
}

static void choose_faults(const struct attrs *attrs)
{
	for (size_t rank = 0; rank < COUNT(fault_counters); rank++) {
		const char *const *names = fault_counters[rank];

		/* The kernel's faults alone are a last resort. */
		if (!rank && !use_for_faults(attrs, names[0]))
			continue;
		if (use_for_faults(attrs, names[0]) + use_for_faults(attrs, names[1]))
			return;
	}
}

static bool is_profiler(const struct attr *attr)
{
	/* The members of a group that only its leader samples have no period. */
	if (!attr->perf.sample_period || !attr->sample.ip)
		return false;
	for (size_t i = 0; i < COUNT(profilers); i++)
		if (fnmatch(profilers[i], plain_name(attr), 0) == 0)
			return true;
	return false;
}

/* The two clocks count ns. Returns 0 for a period in cycles. */
static u64 period_ns(const struct perf_event_attr *profiler)
{
	if (profiler->freq)
		return NS_PER_S / profiler->sample_freq;
	return profiler->type == PERF_TYPE_SOFTWARE ? profiler->sample_period : 0;
}

/* Two settings of one event, such as cycles:u and cycles:k, keep their full names. */
static const char *counter_name(const struct attrs *attrs, const struct attr *attr)
{
	vec_each(other, &attrs->all)
		if (*other != attr && is_same_event(*other, attr))
			return attr->class->name;
	return intern_n(plain_name(attr), strcspn(plain_name(attr), ":"));
}

/* sched_wakeup may come on the woken thread's CPU, so only sched_waking has the waker's stack. */
static const char *role_of_stacks(const struct attr *attr)
{
	const char *name = attr->class->name;

	if (streq(plain_name(attr), "context-switches") && !attr->perf.freq &&
	    attr->perf.sample_period == 1)
		return intern(ROLE_SWITCH_STACKS);
	if (skip_prefix(name, "sched:sched_switch"))
		return intern(ROLE_SWITCH_STACKS);
	return skip_prefix(name, "sched:sched_waking") ? intern(ROLE_WAKER_STACKS) : NULL;
}

/* A counter is drawn, unless it has a role. One that has stacks by a term of its own is
 * pt-record's. */
static bool is_drawn(const struct attr *attr)
{
	const char *role = attr->class->role;

	if (role == intern(ROLE_SWITCH_STACKS))
		return !strstr(attr->class->name, "call-graph=");
	return !role || attr->in_group_read;
}

void roles_assign(const struct attrs *attrs)
{
	choose_faults(attrs);
	vec_each(each, &attrs->all) {
		const struct attr *attr = *each;
		struct event_class *class = attr->class;

		if ((class->flags & CLASS_STACKED) && !class->role)
			class->role = role_of_stacks(attr);
		if (!class->occurs || !(class->flags & CLASS_SAMPLE))
			continue;
		if (is_profiler(attr)) {
			class->role = intern(ROLE_PROFILE);
			class->node->coverage.sample_period = period_ns(&attr->perf);
			class->node->coverage.samples_count_ns =
				attr->perf.type == PERF_TYPE_SOFTWARE;
		}
		if (!is_drawn(attr))
			continue;

		const char *name = intern_format(COUNTER_FIELD "%s", counter_name(attrs, attr));

		class_add_field(class,
				(struct field){ name, offsetof(struct sample_payload, period),
						sizeof(u64) });
	}
}
