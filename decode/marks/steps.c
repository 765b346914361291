#include "decode/marks/steps.h"

struct steps {
	struct step_reader reader;
	struct source progress; /* in place of the real source's */
	struct buffers buffers;
};

static bool read_next(struct step_reader *self, struct timed_step *next)
{
	struct buffers *buffers = &container_of(self, struct steps, reader)->buffers;

	while (buffers_next_time(buffers) != U64_MAX) {
		const struct event *mark = buffers_take(buffers);
		const u64 *words = (const void *)mark->data;
		enum mark_op op = mark_op(words[0]);

		*next = (struct timed_step){ buffers_thread(buffers), mark->time };
		if (op == MARK_MPI)
			next->step = mpi_step_unpack(words);
		if (next->thread && (op == MARK_MPI || op == MARK_END))
			return true;
	}
	return false;
}

static void close_steps(struct step_reader *self)
{
	struct steps *steps = container_of(self, struct steps, reader);

	buffers_free(&steps->buffers);
	free(steps);
}

struct step_reader *steps_open(const struct buffers *buffers)
{
	struct steps *steps = NEW(struct steps);

	steps->reader = (struct step_reader){ read_next, close_steps };
	steps->progress = *buffers->source;
	steps->buffers = buffers_copy(buffers, &steps->progress);
	return &steps->reader;
}
