#include "record/host/pt.h"

#include "lib/sys.h"
#include "record/host/host.h"
#include "record/host/probe_event.h"

#define PMU "%s/bus/event_source/devices/intel_pt"

/*
 * Without branches, MTC packets are the bulk of a trace: one every 2^period crystal ticks. CYC
 * packets give the time between two MTCs, which can then be 64 times rarer.
 */
#define MTC_PERIOD_ALONE 3
#define MTC_PERIOD_WITH_CYC 9

static u32 capability(const char *name)
{
	return read_number(16, 0, PMU "/caps/%s", sysfs(), name);
}

static struct perf_event_attr own_event(u32 type, u64 config)
{
	return (struct perf_event_attr){ type, .config = config, .disabled = true,
					 .exclude_kernel = true, .exclude_hv = true };
}

/* The page of any event says so. */
static bool clock_lacks_tsc(void)
{
	struct probe_event event;
	bool lacks =
		!probe_event_open(&event, own_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY)) &&
		!probe_event_map(&event) && !event.page->cap_user_time_zero;

	probe_event_close(&event);
	return lacks;
}

/*
 * While a PT event is open on a thread, no perf can open one on a CPU. So PT is tried only where
 * there will be no recording with it anyway.
 */
static void try_out(struct pt_caps *caps, bool probing)
{
	bool lacks_time = clock_lacks_tsc();

	if (probing || lacks_time)
		caps->open_errno = probe_event_try(own_event(caps->type, 0));
	caps->lacks_time = lacks_time && !caps->open_errno;
}

struct pt_caps pt_examine(bool probing)
{
	struct pt_caps caps = { .type = read_number(10, -1, PMU "/type", sysfs()) };

	if (caps.type < 0)
		return caps;
	caps.offers = BIT(GROUP_PT) | (capability("ptwrite") ? BIT(GROUP_PTWRITE) : 0) |
		      (capability("power_event_trace") ? BIT(GROUP_PT_POWER) : 0);
	caps.has_mtc = capability("mtc");
	caps.has_cyc = capability("psb_cyc");
	caps.mtc_periods = capability("mtc_periods");
	caps.cyc_thresholds = capability("cycle_thresholds");
	caps.psb_periods = capability("psb_periods");
	try_out(&caps, probing);
	return caps;
}

/* Adds the highest allowed value up to @preferred, else the lowest above it, else nothing. */
static void add_term(strings *terms, const char *name, u32 allowed, unsigned preferred)
{
	u32 up_to = allowed & (BIT(preferred + 1) - 1);

	if (allowed)
		strings_add(terms, "%s=%d", name,
			    up_to ? 31 - __builtin_clz(up_to) : __builtin_ctz(allowed));
}

char *pt_event(const struct pt_caps *caps, group_set chosen, bool user_only)
{
	strings terms = { 0 };
	buffer event = { 0 };

	strings_add(&terms, "tsc=1");
	if (caps->has_mtc)
		strings_add(&terms, "branch=0");
	/*
	 * Unlike the other periods, the MTC period has no default that the kernel always accepts.
	 */
	if (caps->has_mtc && caps->mtc_periods) {
		strings_add(&terms, "mtc=1");
		add_term(&terms, "mtc_period", caps->mtc_periods,
			 caps->has_cyc ? MTC_PERIOD_WITH_CYC : MTC_PERIOD_ALONE);
	}
	if (caps->has_cyc) {
		strings_add(&terms, "cyc=1");
		add_term(&terms, "cyc_thresh", caps->cyc_thresholds, 0);
		/* Decoding resumes at the first PSB after a loss. */
		add_term(&terms, "psb_period", caps->psb_periods, 0);
	}
	if (chosen & BIT(GROUP_PTWRITE))
		strings_split(&terms, "ptw=1 fup_on_ptw=1", " ");
	if (chosen & BIT(GROUP_PT_POWER))
		strings_add(&terms, "pwr_evt=1");

	/* perf's control commands are too short for the event's full name. */
	strings_add(&terms, "name=intel_pt");

	vec_each(term, &terms)
		buffer_printf(&event, "%s%s", term == terms.at ? "intel_pt/" : ",", *term);
	buffer_printf(&event, user_only ? "/u" : "/");
	strings_free(&terms);
	return (char *)event.at;
}
