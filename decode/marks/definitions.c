/* What the ids in marks stand for. */
#include "decode/marks/parts.h"
#include "lib/formats/side.h"

/* A colour may be told before its channel and its name. */
static struct mark_name *name_with_id(struct marks *marks, u64 id)
{
	struct mark_name *name = map_ptr(&marks->names, id);

	if (!name)
		map_put_ptr(&marks->names, id, name = mark_name_new(marks->source.node, NULL, ""));
	return name;
}

struct mark_name *definitions_name(struct marks *marks, u64 id)
{
	struct mark_name *name = name_with_id(marks, id);

	if (unlikely(!name->text)) {
		name->text = intern_format("lost name %llx", id);
		marks->unnamed++;
	}
	return name;
}

static void read_color(struct marks *marks, const u64 *numbers)
{
	struct mark_name *channel =
		numbers[0] ? name_with_id(marks, numbers[0]) : marks->plain_channel;

	/* 0 would mean no colour, so black is a shade off. */
	map_put(&channel->colors, numbers[1] ? (uintptr_t)name_with_id(marks, numbers[1]) : 0,
		(numbers[2] & 0xffffff) ?: 1);
}

static void read_fiber(struct marks *marks, struct mark_name *fiber, const u64 *numbers)
{
	fiber->text = numbers[1] ? intern_format("rank %lld", (s64)numbers[0])
				 : intern_format("%s %llu", *fiber->text ? fiber->text : "fiber",
						 numbers[0]);
	fiber->pid = (s32)numbers[2];
	vec_push(&marks->source.node->marks.fibers, fiber);
}

/* pt-record names code when it finishes, so this is for a recording that it did not. */
static void read_code(struct marks *marks, struct mark_name *code, const u64 *numbers)
{
	struct source_line found = lines_find(&marks->lines, marks->source.node->model->symfs ?: "",
					      code->text, numbers[1], numbers[0]);

	code->text = found.function;
	code->detail = found.line;
}

static void read_name(struct marks *marks, const struct definition *definition, struct bytes texts,
		      const u64 *numbers)
{
	struct mark_name *name = name_with_id(marks, definition->id);

	if (name->text)
		return;
	name->text = intern(take_string(&texts));
	name->detail = intern(take_string(&texts));
	if (definition->kind == DEFINE_COUNTER) {
		name->decimals = MIN(numbers[0], DECIMALS_MAX);
		name->shared = numbers[1];
		vec_push(&marks->source.node->marks.counters, name);
	} else if (definition->kind == DEFINE_CHANNEL) {
		vec_push(&marks->source.node->marks.channels, name);
	} else if (definition->kind == DEFINE_FIBER) {
		read_fiber(marks, name, numbers);
	} else if (definition->kind == DEFINE_CODE) {
		read_code(marks, name, numbers);
	}
}

static void read_rank(struct marks *marks, const struct marks_chunk *chunk, u64 rank)
{
	if (!chunk->pid_namespace && rank <= INT32_MAX)
		vec_push(&marks->source.node->program.roots,
			 (struct program_root){ chunk->pid, (s32)rank });
}

void definitions_read(struct marks *marks, const struct marks_chunk *chunk, struct bytes words)
{
	struct definition definition;

	for (struct bytes texts; marks_next_definition(&words, &definition, &texts);) {
		const u64 numbers[] = { definition.numbers[0], definition.numbers[1],
					definition.numbers[2] };

		if (definition.kind == DEFINE_COLOR)
			read_color(marks, numbers);
		else if (definition.kind == DEFINE_READING)
			readings_define(marks, definition.id, take_string(&texts));
		else if (definition.kind == DEFINE_SITES)
			vec_push(&marks->sites,
				 (struct sites){ chunk->pid, numbers[0], numbers[1] });
		else if (definition.kind == DEFINE_JOB || definition.kind == DEFINE_DEPENDENCE)
			jobs_add(marks, chunk->pid, &definition);
		else if (definition.kind == DEFINE_RANK)
			read_rank(marks, chunk, numbers[0]);
		else if (definition.kind == DEFINE_MEETING)
			vec_push(&marks->source.node->clock.meetings,
				 (struct meeting){ definition.id, numbers[0], numbers[1],
						   numbers[2], definition.numbers[3] });
		else if (definition.kind == DEFINE_OPENMP)
			openmp_expect(marks);
		else
			read_name(marks, &definition, texts, numbers);
	}
	marks->damaged += words.overrun;
}
