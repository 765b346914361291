#include "decode/marks/definitions.h"

#include "lib/formats/side.h"
#include "model/resolve/openmp.h"

/* A colour may be defined before its channel and its name are. */
static void read_color(struct mark_reader *reader, const u64 *numbers)
{
	struct mark_name *channel =
		numbers[0] ? mark_ids_entry(&reader->ids, numbers[0]) : reader->plain_channel;

	/* 0 would mean no colour, so black is a shade off. */
	map_put(&channel->colors,
		numbers[1] ? (uintptr_t)mark_ids_entry(&reader->ids, numbers[1]) : 0,
		(numbers[2] & 0xffffff) ?: 1);
}

static void read_fiber(struct node *node, struct mark_name *fiber, const u64 *numbers)
{
	if (numbers[1])
		fiber->text = intern_format("rank %lld", (s64)numbers[0]);
	else
		fiber->text =
			intern_format("%s %llu", *fiber->text ? fiber->text : "fiber", numbers[0]);
	fiber->pid = (s32)numbers[2];
	vec_push(&node->marks.fibers, fiber);
}

/*
 * pt-record looks up the names of code when it finishes, so this is for a recording that it left
 * unfinished.
 */
static void read_code(struct definitions *d, struct mark_name *code, const u64 *numbers)
{
	struct source_line found = lines_find(&d->lines, d->reader->node->model->symfs ?: "",
					      code->text, numbers[1], numbers[0]);

	code->text = found.function;
	code->detail = found.line;
}

static void read_name(struct definitions *d, const struct definition *definition,
		      struct bytes texts, const u64 *numbers)
{
	struct node *node = d->reader->node;
	struct mark_name *name = mark_ids_entry(&d->reader->ids, definition->id);

	if (name->text)
		return;
	name->text = intern(take_string(&texts));
	name->detail = intern(take_string(&texts));
	if (definition->kind == DEFINE_COUNTER) {
		name->decimals = MIN(numbers[0], DECIMALS_MAX);
		name->shared = numbers[1];
		vec_push(&node->marks.counters, name);
	} else if (definition->kind == DEFINE_CHANNEL) {
		vec_push(&node->marks.channels, name);
	} else if (definition->kind == DEFINE_FIBER) {
		read_fiber(node, name, numbers);
	} else if (definition->kind == DEFINE_CODE) {
		read_code(d, name, numbers);
	}
}

static void read_rank(struct node *node, const struct marks_chunk *chunk, u64 rank)
{
	if (!chunk->pid_namespace && rank <= INT32_MAX)
		vec_push(&node->program.roots, (struct program_root){ chunk->pid, (s32)rank });
}

void definitions_read(struct definitions *d, const struct marks_chunk *chunk, struct bytes words)
{
	struct mark_reader *reader = d->reader;
	struct node *node = reader->node;
	struct definition definition;

	for (struct bytes texts; marks_next_definition(&words, &definition, &texts);) {
		const u64 numbers[] = { definition.numbers[0], definition.numbers[1],
					definition.numbers[2] };

		if (definition.kind == DEFINE_COLOR)
			read_color(reader, numbers);
		else if (definition.kind == DEFINE_READING)
			readings_define(&reader->readings, node, definition.id,
					take_string(&texts));
		else if (definition.kind == DEFINE_SITES)
			vec_push(&reader->ptwrites.sites,
				 (struct ptwrite_sites){ chunk->pid, numbers[0], numbers[1] });
		else if (definition.kind == DEFINE_JOB || definition.kind == DEFINE_DEPENDENCE)
			jobs_add(d->jobs, chunk->pid, &definition);
		else if (definition.kind == DEFINE_RANK)
			read_rank(node, chunk, numbers[0]);
		else if (definition.kind == DEFINE_BARRIER)
			vec_push(&node->clock.barriers,
				 (struct barrier){ definition.id, numbers[0], numbers[1],
						   numbers[2], definition.numbers[3] });
		else if (definition.kind == DEFINE_OPENMP)
			reader->openmp = reader->openmp ?: openmp_new(&reader->ids);
		else
			read_name(d, &definition, texts, numbers);
	}
	reader->damaged += words.overrun;
}

void definitions_free(struct definitions *d)
{
	lines_free(&d->lines);
}
