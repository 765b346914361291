/* An event that pt-record opens on itself, to learn what the kernel allows or to read its page. */
#pragma once

#include <linux/perf_event.h>

#include "lib/base.h"

struct probe_event {
	struct perf_evsel *evsel;
	struct perf_event_mmap_page *page; /* once mapped; one page of samples follows it */
};

/* These return 0, or the errno. Call probe_event_close() in either case. */
int probe_event_open(struct probe_event *event, struct perf_event_attr attr);
int probe_event_map(struct probe_event *event);
void probe_event_close(struct probe_event *event);

/* Opens an event and closes it again. Returns 0, or the errno. */
int probe_event_try(struct perf_event_attr attr);
