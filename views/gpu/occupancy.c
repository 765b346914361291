/* GPU occupancy: how many threads are resident on each SM. */
#include "model/gpu.h"
#include "model/view.h"

static const struct track_spec resident = {
	TYPE_GPU_OCCUPANCY,
	"gpu-occupancy",
	"GPU resident threads",
	ON_THREADS | TRACK_QUANTITY | TRACK_MAIN,
};

static void arrive(const struct step *step)
{
	const struct gpu_payload *block = step_payload(step, struct gpu_payload);

	chan_set(step_track(step), block->sm_lane,
		 chan_get(step_track(step), block->sm_lane) + block->threads);
}

static void leave(const struct step *step)
{
	const struct gpu_payload *block = step_payload(step, struct gpu_payload);

	chan_set(step_track(step), block->sm_lane,
		 chan_get(step_track(step), block->sm_lane) - block->threads);
}

static const struct hook hooks[] = {
	{ "gpu:block_begin", arrive },
	{ "gpu:block_end", leave },
};

const struct view view_gpu_occupancy = {
	"the threads that are resident on each SM",
	HOOKS(hooks),
	TRACK(resident),
};
