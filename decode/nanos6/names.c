#include "decode/nanos6/names.h"

#include <fnmatch.h>

#include "model/runtime.h"

/* An event that is not listed here has its own name as its role. */
static const struct {
	const char *name, *role;
} renamed[] = {
	{ "worker_enter_busy_wait", "busy_wait_enter" },
	{ "worker_exit_busy_wait", "busy_wait_exit" },
	{ "task_execute", "task_start" },
};

static const char *role_of(const char *name)
{
	const char *from_task = skip_prefix(name, "tc:");

	if (from_task)
		return intern_format("runtime:from_task:%s", from_task);
	name = skip_prefix(name, "oc:") ?: name;
	for (size_t i = 0; i < COUNT(renamed); i++)
		if (streq(name, renamed[i].name))
			name = renamed[i].role;
	return intern_format("runtime:%s", name);
}

struct event_class *nanos6_runtime_class(struct node *node, const char *name)
{
	struct event_class *class = class_new(node, name, 0);
	const char *bare = skip_prefix(name, "nanos6:");

	/* A flush is reported afterwards, maybe while no worker runs, so it has no runtime role. */
	if (bare && !streq(bare, "ctf_flush"))
		class->role = role_of(bare);
	if (streq(name, "nanos6:task_execute"))
		class_new(node, TASKS_STAY, CLASS_SILENT);
	class->describe = describe_fields;
	return class;
}

void nanos6_refine_role(struct event_class *class)
{
	/* In Nanos6 2.4 this event names the task, which then leaves its thread. */
	if (streq(class->name, "nanos6:task_block") && class_field(class, "id"))
		class->role = intern("runtime:task_pause");
}

/* Nanos6 leaves out a tracepoint's system. */
static const struct {
	const char *pattern, *system;
} systems[] = {
	{ "sched_*", "sched" },
	{ "irq_handler_*", "irq" },
	{ "softirq_*", "irq" },
	{ "sys_enter", "raw_syscalls" },
	{ "sys_exit", "raw_syscalls" },
	{ "sys_e*", "syscalls" },
	{ "cpu_idle", "power" },
	{ "cpu_frequency", "power" },
	{ "local_timer_e*", "irq_vectors" },
	{ "reschedule_e*", "irq_vectors" },
	{ "call_function*_e*", "irq_vectors" },
	{ "ipi_e*", "ipi" },
	{ "*", "kernel" },
};

struct event_class *nanos6_kernel_class(struct node *node, const char *name)
{
	size_t i = 0;

	while (fnmatch(systems[i].pattern, name, 0) != 0)
		i++;

	struct event_class *class = class_new(node, intern_format("%s:%s", systems[i].system, name),
					      CLASS_ON_CPU | CLASS_EVERY_THREAD);

	class->describe = describe_fields;
	return class;
}

const char *nanos6_field_name(const char *field)
{
	const char *counter = skip_prefix(field, "hwc.");

	if (streq(field, "dummy") || skip_prefix(field, "pad_") || skip_prefix(field, "data_loc_"))
		return NULL;
	return counter ? intern_format("counter.%s", counter) : field;
}
