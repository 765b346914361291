#include "record/host/probe_event.h"

#include <errno.h>
#include <perf/evsel.h>
#include <perf/threadmap.h>

static int say_nothing(enum libperf_print_level level, const char *format, va_list args)
{
	(void)level, (void)format, (void)args;
	return 0;
}

int probe_event_open(struct probe_event *event, struct perf_event_attr attr)
{
	libperf_init(say_nothing);

	struct perf_thread_map *self = perf_thread_map__new_dummy();

	attr.size = sizeof(attr);
	*event = (struct probe_event){ self ? perf_evsel__new(&attr) : NULL };
	if (self)
		perf_thread_map__set_pid(self, 0, 0);

	int err = event->evsel ? -perf_evsel__open(event->evsel, NULL, self) : ENOMEM;

	perf_thread_map__put(self);
	return err;
}

int probe_event_map(struct probe_event *event)
{
	if (perf_evsel__mmap(event->evsel, 1))
		return errno ?: ENOMEM;
	event->page = perf_evsel__mmap_base(event->evsel, 0, 0);
	return 0;
}

void probe_event_close(struct probe_event *event)
{
	if (!event->evsel)
		return;
	perf_evsel__munmap(event->evsel);
	perf_evsel__close(event->evsel);
	perf_evsel__delete(event->evsel);
	*event = (struct probe_event){ 0 };
}

int probe_event_try(struct perf_event_attr attr)
{
	struct probe_event event;
	int err = probe_event_open(&event, attr);

	probe_event_close(&event);
	return err;
}
