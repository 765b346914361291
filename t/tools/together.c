/*
 * Runs several conversions at once, each on a thread of its own, and prints their statuses.
 * Usage: together -- ARGUMENT... [-- ARGUMENT...]...
 * Each list has pt-report's arguments. What conversion N prints goes to N.out and N.err.
 */
#include <fcntl.h>
#include <unistd.h>

#include "lib/context.h"
#include "lib/intern.h"
#include "report/conversion.h"

struct job {
	struct report_options options;
	struct conversion *conversion;
	pthread_barrier_t *start;
	pthread_t thread;
	FILE *messages;
	int out, err;
};

static void *run(void *arg)
{
	struct job *job = arg;

	pthread_barrier_wait(job->start);
	job->err = conversion_run(job->conversion);
	return NULL;
}

/* The first word, which is "--", stands in for the command's name. */
static struct job *prepare(int count, char **words, size_t number)
{
	struct job *job = NEW(struct job);

	job->out = open(intern_format("%zu.out", number), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
			0666);
	job->messages = fopen(intern_format("%zu.err", number), "we");
	if (job->out < 0 || !job->messages ||
	    options_parse(&job->options, count, words) != OPTIONS_OK)
		exit(EXIT_USAGE);
	job->conversion = conversion_new(&job->options, job->out, job->messages);
	return job;
}

static void finish(struct job *job)
{
	pthread_join(job->thread, NULL);
	printf("%d\n", job->err ? EXIT_FAILURE : EXIT_SUCCESS);
	conversion_free(job->conversion);
	options_free(&job->options);
	fclose(job->messages);
	close(job->out);
	free(job);
}

int main(int argc, char **argv)
{
	VEC(struct job *) jobs = { 0 };
	struct context context;
	pthread_barrier_t start;

	context_init(&context, "together", stderr);
	context_enter(&context);
	for (int from = 1, to = 2; from < argc; from = to++) {
		while (to < argc && !streq(argv[to], "--"))
			to++;
		vec_push(&jobs, prepare(to - from, argv + from, jobs.n + 1));
	}
	pthread_barrier_init(&start, NULL, jobs.n);
	vec_each(job, &jobs) {
		(*job)->start = &start;
		if (pthread_create(&(*job)->thread, NULL, run, *job))
			exit(EXIT_FAILURE);
	}
	vec_each(job, &jobs)
		finish(*job);
	vec_free(&jobs);
	context_free(&context);
	return 0;
}
