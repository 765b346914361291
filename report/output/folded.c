/* NAME.folded: a line for each call path, with its frames and its ns, as flame graph tools read. */
#include "lib/diag.h"
#include "lib/escape.h"
#include "lib/intern.h"
#include "report/output/output.h"
#include "report/output/sink.h"

struct folded {
	struct output output;
	const struct tables *tables;
	struct sink sink;
	buffer line;
	VEC(u32) path;
};

/* The last frame of a path whose time was not spent running. */
static const char *const endings[WALL_PARTS] = { "", ";[waiting for a CPU]", ";[blocked]" };

/* A semicolon parts two frames, and the format has no way to escape one. */
static void add_frames(struct folded *f, u32 node)
{
	const struct call_node *nodes = f->tables->call_tree.nodes.at;

	for (f->line.n = 0; node; node = nodes[node].caller)
		vec_push(&f->path, node);
	while (f->path.n) {
		size_t start = f->line.n;

		buffer_add_name(&f->line, nodes[f->path.at[--f->path.n]].name);
		for (u8 *at = f->line.at + start; at < f->line.at + f->line.n; at++)
			*at = *at == ';' ? ':' : *at;
		if (f->path.n)
			vec_push(&f->line, ';');
	}
}

static int finish(struct output *self)
{
	struct folded *f = container_of(self, struct folded, output);
	const struct call_tree *tree = &f->tables->call_tree;

	for (u32 node = 1; node < tree->nodes.n; node++) {
		for (enum wall_part part = 0; part < WALL_PARTS; part++) {
			if (!tree->nodes.at[node].ns[part])
				continue;
			add_frames(f, node);
			buffer_printf(&f->line, "%s %llu\n", endings[part],
				      tree->nodes.at[node].ns[part]);
			if (sink_add(&f->sink, &f->line))
				return -1;
		}
	}
	if (!f->line.n)
		return fail(
			"cannot write %s: the recording has no samples or call stacks of the program\n"
			"  Record with --stacks.",
			self->path);

	int err = sink_finish(&f->sink);

	self->size = f->sink.size;
	return err;
}

static void release(struct output *self, bool published)
{
	struct folded *f = container_of(self, struct folded, output);

	(void)published;
	sink_free(&f->sink);
	vec_free(&f->line);
	vec_free(&f->path);
	free(f);
}

static struct output *open_folded(const char *path, const struct output_context *context)
{
	struct folded *f = NEW(struct folded);

	*f = (struct folded){ { .finish = finish, .release = release, .path = path },
			      context->tables };
	if (sink_open(&f->sink, path, false) == 0)
		return &f->output;
	release(&f->output, false);
	return NULL;
}

static const char *advise(const struct output *output)
{
	return intern_format(
		"Open it in speedscope, or draw it with: flamegraph.pl --countname ns %s",
		intern_quoted(output->path));
}

const struct output_format output_folded = { ".folded", .open = open_folded, .advice = advise,
					     .takes_call_tree = true };
