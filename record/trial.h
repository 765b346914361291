/* An event that pt-record opens on itself, through libperf. */
#pragma once

#include <linux/perf_event.h>

#include "lib/base.h"

struct trial {
	struct perf_evsel *evsel;
	struct perf_event_mmap_page *page; /* once mapped; one page of samples follows it */
};

/* These return 0, or the errno. Call trial_close() in either case. */
int trial_open(struct trial *trial, struct perf_event_attr attr);
int trial_map(struct trial *trial);
void trial_close(struct trial *trial);

/* Opens and closes. */
int trial_run(struct perf_event_attr attr);
