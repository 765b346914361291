#include "report/output/perfetto/file.h"

static struct perfetto_file *file_of(struct output *output)
{
	return container_of(output, struct perfetto_file, output);
}

static int begin(struct output *self, u64 origin)
{
	file_of(self)->origin = origin;
	return 0;
}

static int keep(struct output *self, const struct record *records, size_t count, ticket first)
{
	(void)first;
	return replay_keep(&file_of(self)->replay, records, count);
}

static int finish(struct output *self)
{
	struct perfetto_file *file = file_of(self);

	if (file->write(file) || sink_finish(&file->sink))
		return -1;
	self->size = file->sink.size;
	return 0;
}

static void release(struct output *self, bool published)
{
	struct perfetto_file *file = file_of(self);

	(void)published;
	replay_close(&file->replay);
	sink_free(&file->sink);
	free(file);
}

struct output *perfetto_file_open(const char *path, const struct output_context *context,
				  int (*write)(struct perfetto_file *file))
{
	struct perfetto_file *file = NEW(struct perfetto_file);

	*file = (struct perfetto_file){ { begin, keep, finish, release, .path = path },
					context->model,
					.write = write };
	if (!replay_open(&file->replay, path) &&
	    !sink_open(&file->sink, path, ends_with(path, ".gz")))
		return &file->output;
	release(&file->output, false);
	return NULL;
}

const char *perfetto_file_advice(const struct output *output)
{
	(void)output;
	return "Open it in Perfetto's viewer: https://ui.perfetto.dev";
}
