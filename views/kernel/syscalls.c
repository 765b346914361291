/* System calls: which one a thread is in, shown on the CPU that runs it too. */
#include "views/kernel/syscall_names.h"
#include "model/view.h"

static const struct track_spec syscalls = {
	TYPE_SYSCALL,
	"syscalls",
	"Kernel System Calls",
	ON_CPUS | ON_THREADS | TRACK_MAIN,
	LABELS("Idle", THE_PROGRAM, "Other Process", "Unknown"),
};

static u64 outside_calls(const struct thread *thread)
{
	if (thread->idle)
		return NO_SYSCALL_IDLE;
	return thread_in_program(thread) ? NO_SYSCALL_PROGRAM : NO_SYSCALL_OTHER;
}

static void show(const struct step *step, u64 value)
{
	struct thread *thread = step->thread;

	if (!thread)
		return;
	chan_set(step_track(step), &thread->lane, value);
	if (thread->cpu)
		chan_set(step_track(step), &thread->cpu->lane, value);
}

static void enter_numbered(const struct step *step)
{
	s32 number = (s32)step_number(step, 0);
	bool narrow = step->thread && step->thread->process->narrow;

	show(step, track_keyed(step_track(step), key_pair(step->node->number * 2 + narrow, number),
			       syscall_name(step->node->arch, narrow, number)));
}

static void enter_named(const struct step *step)
{
	const char *name = step->event->class->name + strlen("syscalls:sys_enter_");

	if (!step->binding->memo)
		step->binding->memo = track_value(step_track(step), intern(name));
	show(step, step->binding->memo);
}

/* Calls do not nest, so any exit will do: rt_sigreturn's has no number. */
static void leave(const struct step *step)
{
	if (step->thread)
		show(step, outside_calls(step->thread));
}

static void show_thread(const struct step *step)
{
	if (step->thread)
		show(step, chan_get(step_track(step), &step->thread->lane)
				   ?: outside_calls(step->thread));
	else
		chan_set(step_track(step), &step->cpu->lane, NO_SYSCALL_UNKNOWN);
}

static void forget(const struct step *step)
{
	chan_reset(step_track(step), &step->thread->lane, 0);
}

static const struct hook hooks[] = {
	{ "raw_syscalls:sys_enter", enter_numbered, FIELDS("id"), .paired = true },
	{ "raw_syscalls:sys_exit", leave },
	{ "syscalls:sys_enter_*", enter_named, .paired = true, .unless = "raw_syscalls:sys_exit" },
	{ "syscalls:sys_exit_*", leave, .unless = "raw_syscalls:sys_exit" },
	{ ON_SWITCH, show_thread, .if_recorded = "*syscalls:sys_exit*" },
	{ ON_FORGET, forget },
};

const struct view view_syscalls = {
	"the system call in progress",
	HOOKS(hooks),
	TRACK(syscalls),
};
