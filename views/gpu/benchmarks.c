/* GPU benchmarks: the iteration that a thread is in, and the phase of it. */
#include "model/timeline/palette.h"
#include "model/view.h"

enum phase {
	NONE,
	WAITING,
	COPY_IN,
	EXECUTE,
	COPY_OUT
};

enum {
	ITERATION_TRACK,
	PHASE_TRACK,
};

static const struct track_spec tracks[] = {
	[ITERATION_TRACK] = { TYPE_GPU_ITERATION, "gpu-iteration", "GPU benchmark iteration",
			      ON_THREADS | TRACK_QUANTITY },
	[PHASE_TRACK] = { TYPE_GPU_PHASE, "gpu-phase", "GPU benchmark phase",
			  ON_THREADS | TRACK_MAIN,
			  LABELS("None", "Waiting for release", "Copy in", "Execute", "Copy out"),
			  COLORS([WAITING] = COLOR_SLATE, [COPY_IN] = COLOR_SAND,
				 [EXECUTE] = COLOR_BLUE, [COPY_OUT] = COLOR_ORANGE) },
};

static void release(const struct step *step)
{
	chan_set(view_track(step, ITERATION_TRACK), &step->thread->lane, step_number(step, 0));
}

static void finish(const struct step *step)
{
	chan_set(view_track(step, ITERATION_TRACK), &step->thread->lane, 0);
}

static void set_phase(const struct step *step)
{
	chan_set(view_track(step, PHASE_TRACK), &step->thread->lane, step->binding->memo);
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
	"each GPU benchmark's release, copy-in, execute and copy-out",
	HOOKS(hooks),
	TRACKS(tracks),
};
