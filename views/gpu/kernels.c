/* GPU kernels: each one's launch, its time in flight, and its blocks on their SMs. */
#include "model/gpu.h"
#include "model/view.h"

enum {
	KERNELS_TRACK,
	BLOCKS_TRACK,
	NUMBER_TRACK,
};

static const struct track_spec tracks[] = {
	[KERNELS_TRACK] = { TYPE_GPU_KERNEL, "gpu-kernel", "GPU kernel in flight",
			    ON_THREADS | TRACK_MAIN, LABELS("None") },
	[BLOCKS_TRACK] = { TYPE_GPU_BLOCK, "gpu-blocks", "GPU launches and blocks",
			   ON_THREADS | TRACK_MAIN, LABELS("None"), .arrows = TAG_GPU_LAUNCH },
	[NUMBER_TRACK] = { TYPE_GPU_BLOCK_NUMBER, "gpu-block-number", "GPU block number",
			   ON_THREADS | TRACK_QUANTITY },
};

#define span(step) step_payload(step, struct gpu_payload)

/* Both tracks learn a name at once, so that a kernel has one colour. */
static u64 kernel_value(const struct step *step)
{
	track_value(view_track(step, KERNELS_TRACK), span(step)->kernel);
	return track_value(view_track(step, BLOCKS_TRACK), span(step)->kernel);
}

static void begin_kernel(const struct step *step)
{
	chan_set(view_track(step, KERNELS_TRACK), span(step)->slot, kernel_value(step));
}

static void end_kernel(const struct step *step)
{
	chan_set(view_track(step, KERNELS_TRACK), span(step)->slot, 0);
}

static void begin_launch(const struct step *step)
{
	chan_set(view_track(step, BLOCKS_TRACK), &step->thread->lane, kernel_value(step));
	if (span(step)->arrow)
		arrow_start(step_timeline(step), span(step)->arrow, &step->thread->lane,
			    TAG_GPU_LAUNCH);
}

static void end_launch(const struct step *step)
{
	chan_set(view_track(step, BLOCKS_TRACK), &step->thread->lane, 0);
}

static void begin_block(const struct step *step)
{
	const struct gpu_payload *block = span(step);

	chan_set(view_track(step, BLOCKS_TRACK), block->slot, kernel_value(step));
	chan_set(view_track(step, NUMBER_TRACK), block->slot, block->block + 1);
	if (block->arrow)
		arrow_end(step_timeline(step), block->arrow, block->slot);
}

static void end_block(const struct step *step)
{
	chan_set(view_track(step, BLOCKS_TRACK), span(step)->slot, 0);
	chan_set(view_track(step, NUMBER_TRACK), span(step)->slot, 0);
}

static const struct hook hooks[] = {
	{ "gpu:kernel_begin", begin_kernel }, { "gpu:kernel_end", end_kernel },
	{ "gpu:launch_begin", begin_launch }, { "gpu:launch_end", end_launch },
	{ "gpu:block_begin", begin_block },   { "gpu:block_end", end_block },
};

const struct view view_gpu_kernels = {
	"each GPU kernel from its launch to its end, and its blocks on their SMs",
	HOOKS(hooks),
	TRACKS(tracks),
};
