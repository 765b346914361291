#include "model/matching/meetings.h"

/* After a gap, a member that is this many collectives behind is taken to have missed one. */
#define MOST_BEHIND 4096

static void free_if_over(struct meetings *all, struct meeting *meeting)
{
	if (meeting->is_listed || meeting->done < meeting->entered)
		return;
	tell_listener(all->listener, end_meeting, meeting);
	free(meeting);
}

static void unlist(struct meetings *all, struct meeting *meeting)
{
	map_remove(&all->by_key, meeting->key);
	meeting->is_listed = false;
	free_if_over(all, meeting);
}

void meetings_enter(struct meetings *all, struct operation *op, u32 size, u32 number, u32 id,
		    bool has_gaps)
{
	u64 key = mix_key(op->communicator, number);
	struct meeting *meeting = map_ptr(&all->by_key, key);

	if (!meeting) {
		struct meeting *old =
			has_gaps ? map_ptr(&all->by_key,
					   mix_key(op->communicator, number - MOST_BEHIND))
				 : NULL;

		if (old)
			unlist(all, old);
		map_put_ptr(&all->by_key, key, meeting = NEW(struct meeting));
		*meeting = (struct meeting){ id, size,
					     MIN(size, map_get(&all->recorded, op->communicator)),
					     .is_listed = true, .key = key };
	}
	op->part.meeting = meeting;
	meeting->has_root |= op->part.place == op->part.root;
	if (++meeting->entered >= meeting->expected)
		unlist(all, meeting);
}

void meetings_leave(struct meetings *all, struct operation *op)
{
	op->part.meeting->done++;
	free_if_over(all, op->part.meeting);
}

void meetings_flush(struct meetings *all)
{
	map_each(slot, &all->by_key) {
		struct meeting *meeting = slot->ptr;

		meeting->is_listed = false;
		free_if_over(all, meeting);
	}
	map_clear(&all->by_key);
}

void meetings_free(struct meetings *all)
{
	map_free(&all->by_key);
	map_free(&all->recorded);
}
