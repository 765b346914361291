#include "lib/context.h"

#include <signal.h>

static _Thread_local struct context *current;

void context_init(struct context *context, const char *program, FILE *messages)
{
	*context = (struct context){
		.diag = { program, messages },
		.pool = POOL_INITIALIZER(context->pool),
	};
}

void context_free(struct context *context)
{
	map_free_all(&context->strings);
	vec_free(&context->mappings.files);
}

struct context *context_enter(struct context *context)
{
	struct context *before = current;

	current = context;
	return before;
}

struct context *context_current(void)
{
	return current;
}

struct thread_start {
	struct context *context;
	void (*run)(void *arg);
	void *arg;
};

static void *start_thread(void *arg)
{
	struct thread_start start = *(struct thread_start *)arg;

	free(arg);
	context_enter(start.context);
	start.run(start.arg);
	return NULL;
}

int context_start_thread(pthread_t *thread, void (*run)(void *arg), void *arg)
{
	struct thread_start *start = NEW(struct thread_start);
	sigset_t fatal, before;

	*start = (struct thread_start){ current, run, arg };
	sigemptyset(&fatal);
	sigaddset(&fatal, SIGHUP);
	sigaddset(&fatal, SIGINT);
	sigaddset(&fatal, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &fatal, &before);

	int err = pthread_create(thread, NULL, start_thread, start);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (err)
		free(start);
	return err;
}
