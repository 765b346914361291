#include "record/perf/confine.h"

#include <errno.h>
#include <seccomp.h>

#include "lib/diag.h"
#include "lib/intern.h"
#include "lib/sys.h"

/* The places of perf_event_open()'s arguments. */
enum {
	PID_ARGUMENT = 1,
	CPU_ARGUMENT
};

static int refuse_events(scmp_filter_ctx filter, unsigned argument, int value, int error)
{
	return seccomp_rule_add(filter, SCMP_ACT_ERRNO(error), SCMP_SYS(perf_event_open), 1,
				SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, UINT32_MAX, (u32)value));
}

/* A perf that does not load the library then fails, before it has taken memory on every CPU. */
static int keep_to_cpus(scmp_filter_ctx filter, const struct confinement *c)
{
	char *library = installed_file(ONLINE_LIBRARY);

	setenv("LD_PRELOAD", library ?: "", true);
	setenv(ONLINE_VARIABLE, c->cpus, true);
	free(library);
	return refuse_events(filter, CPU_ARGUMENT, c->other_cpu, ENODEV);
}

int confine_perf(const struct confinement *c)
{
	if (!c->no_whole_cpus && !c->cpus)
		return 0;

	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	int err = filter ? 0 : -ENOMEM;

	if (!err && c->no_whole_cpus)
		err = refuse_events(filter, PID_ARGUMENT, -1, EACCES);
	if (!err && c->cpus)
		err = keep_to_cpus(filter, c);
	if (!err)
		err = seccomp_load(filter);
	seccomp_release(filter);
	return err ? fail(CANNOT_CONFINE ": %s", strerror(-err)) : 0;
}
