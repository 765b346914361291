#include "record/trial.h"

#include <errno.h>
#include <perf/evsel.h>
#include <perf/threadmap.h>

static int say_nothing(enum libperf_print_level level, const char *format, va_list args)
{
	(void)level, (void)format, (void)args;
	return 0;
}

int trial_open(struct trial *trial, struct perf_event_attr attr)
{
	libperf_init(say_nothing);

	struct perf_thread_map *self = perf_thread_map__new_dummy();

	attr.size = sizeof(attr);
	*trial = (struct trial){ self ? perf_evsel__new(&attr) : NULL };
	if (self)
		perf_thread_map__set_pid(self, 0, 0);

	int err = trial->evsel ? -perf_evsel__open(trial->evsel, NULL, self) : ENOMEM;

	perf_thread_map__put(self);
	return err;
}

int trial_map(struct trial *trial)
{
	if (perf_evsel__mmap(trial->evsel, 1))
		return errno ?: ENOMEM;
	trial->page = perf_evsel__mmap_base(trial->evsel, 0, 0);
	return 0;
}

void trial_close(struct trial *trial)
{
	if (!trial->evsel)
		return;
	perf_evsel__munmap(trial->evsel);
	perf_evsel__close(trial->evsel);
	perf_evsel__delete(trial->evsel);
	*trial = (struct trial){ 0 };
}

int trial_run(struct perf_event_attr attr)
{
	struct trial trial;
	int err = trial_open(&trial, attr);

	trial_close(&trial);
	return err;
}
