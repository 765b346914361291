#include "decode/perf/group_read.h"

void group_read_note(struct parser *p, const struct parsed *group)
{
	u64 count;

	for (struct bytes rest = group->counters; rest.size;) {
		struct attr_id *id = attrs_take_member(&p->attrs, group->attr, &rest, &count);

		if (id && id->attr->perf.type != PERF_TYPE_TRACEPOINT) {
			id->attr->in_group_read = true;
			parser_class_of(p, id->attr)->occurs = true;
		}
	}
}

static u64 take_increase(const struct parser *p, struct attr_id *id, s32 tid, u64 count)
{
	/* Each thread that inherits an event counts from 0, under the same id. */
	u32 key = id->attr->perf.inherit && p->per_task ? tid : 0;
	u64 before = (map_get(&id->counts, key) ?: 1) - 1;

	map_put(&id->counts, key, (count + 1) ?: count);
	/* A count falls when a new thread gets the tid of an old thread. */
	return count < before ? count : count - before;
}

bool group_read_next(const struct parser *p, struct parsed *group, struct parsed *member)
{
	while (group->counters.size) {
		u64 count;
		struct attr_id *id =
			attrs_take_member(&p->attrs, group->attr, &group->counters, &count);

		if (!id)
			continue;

		u64 increase = take_increase(p, id, group->event.tid, count);

		member->event = group->event;
		member->event.unresolved = 0;
		member->event.period = increase;
		member->event.silent = !increase;
		member->payload.sample = (struct sample_payload){ increase, group->event.ip };
		if (id->attr->class->flags & CLASS_SAMPLE) {
			member->event.class = id->attr->class;
			member->event.data = (const u8 *)&member->payload;
			member->event.size = sizeof(member->payload.sample);
			return true;
		}
		/* A tracepoint has a payload only where it is the leader. */
		if (id->attr == group->attr && increase)
			return true;
	}
	return false;
}
