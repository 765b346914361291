/* Every view, and every part of the model. */
#include "model/parts.h"

#define VIEWS(X)                 \
	X(view_thread_id)        \
	X(view_preemptions)      \
	X(view_syscalls)         \
	X(view_interrupts)       \
	X(view_placement)        \
	X(view_faults)           \
	X(view_stalls)           \
	X(view_sampled)          \
	X(view_frequency)        \
	X(view_cstate_requested) \
	X(view_cstate_entered)   \
	X(view_wake)             \
	X(view_stopped)          \
	X(view_ptwrite)          \
	X(view_regions)          \
	X(view_instants)         \
	X(view_program_counters) \
	X(view_jobs)             \
	X(view_polled)           \
	X(view_activity)         \
	X(view_tasks)            \
	X(view_worker_id)        \
	X(view_subsystems)       \
	X(view_handovers)        \
	X(view_dependences)      \
	X(view_flushes)          \
	X(view_counts)           \
	X(view_hardware)         \
	X(view_loss)             \
	X(view_gpu_benchmarks)   \
	X(view_gpu_kernels)      \
	X(view_gpu_occupancy)

#define DECLARE(name) extern const struct view name;
#define LIST(name) &(name),

VIEWS(DECLARE)

const struct view *const all_views[] = { VIEWS(LIST) NULL };

const struct view *const model_before[] = { &model_gaps,  &model_tasks,	  &model_sched,
					    &model_sleep, &model_runtime, &model_marks,
					    NULL };
