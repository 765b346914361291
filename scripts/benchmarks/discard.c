/* A perf script dlfilter that drops each event at once, so that perf only reads and decodes. */
#include <perf/perf_dlfilter.h>

int filter_event_early(void *data __attribute__((unused)),
		       const struct perf_dlfilter_sample *sample __attribute__((unused)),
		       void *ctx __attribute__((unused)))
{
	return 1;
}
