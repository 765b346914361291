/* GPU benchmarks: the iteration that a thread is in, and the phase of it. */
#include "model/hook.h"

enum phase {
	NONE,
	WAITING,
	COPY_IN,
	EXECUTE,
	COPY_OUT
};

static struct track iteration = {
	75000200,
	"gpu-iteration",
	"GPU benchmark iteration",
	ON_THREADS | TRACK_QUANTITY,
};

static struct track phase = {
	75000201,
	"gpu-phase",
	"GPU benchmark phase",
	ON_THREADS | TRACK_MAIN,
	LABELS("None", "Waiting for release", "Copy in", "Execute", "Copy out"),
	COLORS([WAITING] = 0x808080, [COPY_IN] = 0xf5d327, [EXECUTE] = 0x2f9e44,
	       [COPY_OUT] = 0xf08c1e),
};

static void release(const struct step *step)
{
	chan_set(&iteration, &step->thread->lane, step_number(step, 0));
}

static void finish(const struct step *step)
{
	chan_set(&iteration, &step->thread->lane, 0);
}

static void set_phase(const struct step *step)
{
	chan_set(&phase, &step->thread->lane, step->binding->memo);
}

static const struct hook hooks[] = {
	{ "gpu:release", release, FIELDS("iteration") },
	{ "gpu:finish", finish },
	{ "gpu:wait_begin", set_phase, .value = WAITING },
	{ "gpu:wait_end", set_phase, .value = NONE },
	{ "gpu:copy_in_begin", set_phase, .value = COPY_IN },
	{ "gpu:copy_in_end", set_phase, .value = NONE },
	{ "gpu:execute_begin", set_phase, .value = EXECUTE },
	{ "gpu:execute_end", set_phase, .value = NONE },
	{ "gpu:copy_out_begin", set_phase, .value = COPY_OUT },
	{ "gpu:copy_out_end", set_phase, .value = NONE },
};

const struct view view_gpu_benchmarks = {
	"gpu-benchmarks", "each GPU benchmark's release, copy-in, execute and copy-out",
	HOOKS(hooks),	  TRACKS(&iteration, &phase),
	.needs = "gpu:*",
};
