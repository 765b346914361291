#include "model/timeline/arrow.h"

void arrow_start(struct timeline *t, struct arrow *arrow, const struct lane *from,
		 enum arrow_tag tag)
{
	arrow_end(t, arrow, NULL);
	if (!from->row || t->muted)
		return;
	arrow->tag = tag;
	arrow->row = from->row;
	arrow->open = stream_add(&t->stream, t->now, 0,
				 record_packed(RECORD_ARROW, RECORD_OPEN, tag, from->row, 0));
}

void arrow_start_sized(struct timeline *t, struct arrow *arrow, const struct lane *from,
		       enum arrow_tag tag, u64 bytes)
{
	if (from->row && !t->muted)
		stream_add(&t->stream, t->now, bytes,
			   record_packed(RECORD_ANNOTATION, RECORD_WHOLE, ANNOTATION_ARROW_SIZE,
					 from->row, 0));
	arrow_start(t, arrow, from, tag);
}

void arrow_end(struct timeline *t, struct arrow *arrow, const struct lane *to)
{
	arrow_end_at(t, arrow, to, t->now);
}

void arrow_end_at(struct timeline *t, struct arrow *arrow, const struct lane *to, u64 time)
{
	if (!arrow->open)
		return;

	bool arrives = to && to->row && !t->muted;

	t->arrows[arrow->tag] += arrives;
	stream_complete(&t->stream, arrow->open, time, arrives ? RECORD_ARROW : RECORD_VOID,
			arrow->tag, arrow->row, to ? to->row : 0);
	arrow->open = 0;
}
