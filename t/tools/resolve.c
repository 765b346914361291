/* Prints what pt-record makes of an event's name: type, configs, excluded modes and CPUs. */
#include <stdio.h>

#include "lib/context.h"
#include "record/counters/resolve.h"

int main(int argc, char **argv)
{
	struct context context;

	context_init(&context, "resolve", stderr);
	context_enter(&context);

	struct counter counter;
	const char *why = counter_resolve(&counter, argc > 1 ? argv[1] : "", argv[MIN(argc, 2)]);

	if (why)
		fprintf(stderr, "%s\n", why);
	vec_each(part, &counter.parts) {
		const struct perf_event_attr *attr = &part->attr;

		printf("%u %llx %llx %llx %d%d%d %s\n", attr->type, attr->config, attr->config1,
		       attr->config2, attr->exclude_user, attr->exclude_kernel, attr->exclude_hv,
		       part->cpus ?: "any");
	}
	counter_free(&counter);
	context_free(&context);
	return !!why;
}
