#include "decode/perf/end.h"

/* A later end than this, after the last reading of the clocks, is damage. */
#define SLACK_NS (60 * NS_PER_S)

struct end {
	struct source source;
	struct event event;
	bool is_over;
};

static const struct event *next_event(struct source *source)
{
	struct end *end = container_of(source, struct end, source);
	bool was_over = end->is_over;

	end->is_over = true;
	return was_over ? NULL : &end->event;
}

static void close_end(struct source *source)
{
	free(container_of(source, struct end, source));
}

void end_open(source_list *sources, const struct source *beside, u64 raw_time)
{
	const struct node_clock *clock = &beside->node->clock;

	if (!raw_time || !beside->timed_events || !clock->readings.n ||
	    !clock_is_tied(clock, HOST_RAW) ||
	    raw_time > vec_last(&clock->readings)->at[HOST_RAW] + SLACK_NS)
		return;

	u64 time = clock_convert(clock, HOST_RAW, clock->id, raw_time);

	if (time <= beside->last_time)
		return;

	struct end *end = NEW(struct end);

	end->source = (struct source){ next_event, close_end };
	source_put_beside(&end->source, beside);
	end->event = (struct event){
		time,	      class_new(beside->node, "recording:end", CLASS_SILENT),
		.cpu = NO_ID, .pid = NO_ID,
		.tid = NO_ID, .kernel_tid = NO_ID
	};
	vec_push(sources, &end->source);
}
