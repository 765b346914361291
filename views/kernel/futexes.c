#include "views/kernel/futexes.h"

#include <linux/futex.h>

#include "model/space.h"

#define FUTEXES_LIMIT 65536 /* further ones go unnamed */
#define LOCK_PI2 13 /* older headers lack it */
#define WAITS                                                                    \
	(BIT(FUTEX_WAIT) | BIT(FUTEX_WAIT_BITSET) | BIT(FUTEX_WAIT_REQUEUE_PI) | \
	 BIT(FUTEX_LOCK_PI) | BIT(LOCK_PI2))

static u32 id_of(struct futexes *futexes, const struct step *step, u64 address)
{
	uintptr_t process = (uintptr_t)step->thread->process;
	struct map *ids = map_ptr(&futexes->by_process, process);
	u32 id = ids ? map_get(ids, address) : 0;

	if (id || futexes->count == FUTEXES_LIMIT)
		return id;
	if (!ids) {
		ids = NEW(struct map);
		map_put_ptr(&futexes->by_process, process, ids);
	}

	const char *variable = space_variable_if_known(step->thread, address);

	id = timeline_name_id(step_timeline(step),
			      variable ? intern(variable) : intern_format("0x%llx", address));
	map_put(ids, address, id);
	futexes->count++;
	return id;
}

void futexes_annotate(struct futexes *futexes, const struct step *step, u64 address, u64 operation)
{
	u32 command = (u32)operation & FUTEX_CMD_MASK;

	if (step_timeline(step)->takes_annotations && step->thread && step->thread->lane.row &&
	    command <= LOCK_PI2 && (WAITS & BIT(command)))
		lane_annotate(step_timeline(step), &step->thread->lane, ANNOTATION_FUTEX,
			      id_of(futexes, step, address), 0);
}

void futexes_free(struct futexes *futexes)
{
	map_each(slot, &futexes->by_process)
		map_free(slot->ptr);
	map_free_all(&futexes->by_process);
}
