#include "record/perf/confine.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <seccomp.h>

#include "lib/diag.h"
#include "lib/intern.h"
#include "lib/sys.h"

/* Compares one of perf_event_open()'s arguments, by its place. */
#define ARGUMENT_IS(place, value) SCMP_CMP(place, SCMP_CMP_MASKED_EQ, UINT32_MAX, (u32)(value))
#define PID_IS(pid) ARGUMENT_IS(1, pid)
#define CPU_IS(cpu) ARGUMENT_IS(2, cpu)
#define HAS_FLAG(flag) SCMP_CMP(4, SCMP_CMP_MASKED_EQ, flag, flag)

#define REFUSE(filter, error, count, ...)                                                 \
	seccomp_rule_add(filter, SCMP_ACT_ERRNO(error), SCMP_SYS(perf_event_open), count, \
			 __VA_ARGS__)

/* A perf that does not load the library then fails, before it has taken memory on every CPU. */
static int keep_to_cpus(scmp_filter_ctx filter, const struct confinement *c)
{
	char *library = installed_file(ONLINE_LIBRARY);

	setenv("LD_PRELOAD", library ?: "", true);
	setenv(ONLINE_VARIABLE, c->cpus, true);
	free(library);
	return REFUSE(filter, ENODEV, 2, CPU_IS(c->other_cpu), PID_IS(c->program))
		       ?: REFUSE(filter, ENODEV, 2, CPU_IS(c->other_cpu),
				 HAS_FLAG(PERF_FLAG_PID_CGROUP));
}

int confine_perf(const struct confinement *c)
{
	if (!c->no_whole_cpus && !c->cpus)
		return 0;

	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	int err = filter ? 0 : -ENOMEM;

	if (!err && c->no_whole_cpus)
		err = REFUSE(filter, EACCES, 1, PID_IS(-1));
	if (!err && c->cpus)
		err = keep_to_cpus(filter, c);
	if (!err)
		err = seccomp_load(filter);
	seccomp_release(filter);
	return err ? fail(CANNOT_CONFINE ": %s", strerror(-err)) : 0;
}
