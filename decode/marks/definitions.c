#include "decode/marks/definitions.h"

#include "lib/formats/side.h"
#include "model/resolve/openmp.h"

struct rank {
	size_t root; /* its index in the program's roots */
	struct origin origin;
};

/* Something that a definition says of its process, which is known only later. */
struct trait {
	struct origin origin;
	enum definition_kind
		kind; /* DEFINE_OPENMP, DEFINE_COMMUNICATOR, or DEFINE_NAME for a call */
	u32 number, rank;
	struct membership membership;
};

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

static void read_fiber(struct mark_name *fiber, const u64 *numbers)
{
	if (numbers[1])
		fiber->text = intern_format("rank %lld", (s64)numbers[0]);
	else
		fiber->text =
			intern_format("%s %llu", *fiber->text ? fiber->text : "fiber", numbers[0]);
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
	if (definition->kind == DEFINE_NAME) {
		name->mpi_call = mpi_call_named(name->text);
	} else if (definition->kind == DEFINE_COUNTER) {
		name->decimals = MIN(numbers[0], DECIMALS_MAX);
		name->shared = numbers[1];
		vec_push(&node->marks.counters, name);
	} else if (definition->kind == DEFINE_CHANNEL) {
		vec_push(&node->marks.channels, name);
	} else if (definition->kind == DEFINE_FIBER) {
		read_fiber(name, numbers);
	} else if (definition->kind == DEFINE_CODE) {
		read_code(d, name, numbers);
	}
}

static void read_rank(struct definitions *d, const struct origin *origin, u64 rank)
{
	struct node_program *program = &d->reader->node->program;

	if (origin->pid_namespace || rank > INT32_MAX)
		return;
	vec_push(&d->ranks, (struct rank){ program->roots.n, *origin });
	vec_push(&program->roots, (struct program_root){ origin->pid, (s32)rank });
}

static void read_traits(struct definitions *d, const struct origin *origin,
			const struct definition *definition)
{
	struct mark_reader *reader = d->reader;
	bool is_call = definition->kind == DEFINE_NAME &&
		       mark_ids_entry(&reader->ids, definition->id)->mpi_call;

	if (is_call && !reader->mpi_step) {
		reader->mpi_step = class_new(reader->node, MPI_STEP, 0);
		reader->mpi_step->describe = mpi_step_describe;
	}
	if (is_call || definition->kind == DEFINE_OPENMP || definition->kind == DEFINE_COMMUNICATOR)
		vec_push(&d->traits, (struct trait){ *origin,
						     definition->kind,
						     definition->numbers[0],
						     definition->numbers[1] & INT32_MAX,
						     { definition->id, definition->numbers[2],
						       definition->numbers[3] } });
}

static u64 node_time(const struct node_clock *clock, enum host_clock from, u64 time)
{
	return time && clock_is_tied(clock, from) ? clock_convert(clock, from, clock->id, time) : 0;
}

/*
 * An older libptmark puts no time in a chunk of definitions. The latest of its jobs and barriers
 * stands in for that, and without any the chunk goes with the previous chunk of its pid.
 */
static u64 guess_time(struct definitions *d, s32 pid, struct bytes words)
{
	const struct node_clock *clock = &d->reader->node->clock;
	struct definition definition;
	u64 latest = 0;

	for (struct bytes texts; marks_next_definition(&words, &definition, &texts);) {
		u64 time = 0;

		if (definition.kind == DEFINE_JOB)
			time = jobs_end_of(clock, &definition);
		else if (definition.kind == DEFINE_BARRIER)
			time = node_time(clock, HOST_RAW, definition.numbers[2]);
		latest = MAX(latest, time);
	}
	if (latest)
		map_put(&d->guesses, (u32)pid, latest);
	return map_get(&d->guesses, (u32)pid);
}

void definitions_read(struct definitions *d, const struct marks_chunk *chunk, struct bytes words)
{
	struct mark_reader *reader = d->reader;
	struct node *node = reader->node;
	u64 begun = node_time(&node->clock, chunk->flags & CHUNK_TICKS ? HOST_TICKS : HOST_RAW,
			      chunk->dropped_at);
	const struct origin origin = { chunk->pid, chunk->tid, chunk->pid_namespace,
				       begun ?: guess_time(d, chunk->pid, words) };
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
			jobs_add(d->jobs, &origin, &definition);
		else if (definition.kind == DEFINE_RANK)
			read_rank(d, &origin, numbers[0]);
		else if (definition.kind == DEFINE_BARRIER)
			vec_push(&node->clock.barriers,
				 (struct barrier){ definition.id, numbers[0], numbers[1],
						   numbers[2], definition.numbers[3] });
		else if (definition.kind == DEFINE_OPENMP)
			reader->openmp = reader->openmp ?: openmp_new(&reader->ids);
		else if (definition.kind != DEFINE_COMMUNICATOR)
			read_name(d, &definition, texts, numbers);
		read_traits(d, &origin, &definition);
		if (definition.kind == DEFINE_FIBER)
			fibers_add(d->fibers, mark_ids_entry(&reader->ids, definition.id), &origin,
				   begun);
	}
	reader->damaged += words.overrun;
}

static void give_trait(struct process *process, const struct trait *trait)
{
	if (trait->kind == DEFINE_OPENMP) {
		process->has_openmp = true;
		return;
	}

	struct mpi_process *mpi = mpi_process_of(process);

	if (trait->kind != DEFINE_COMMUNICATOR || map_get(&mpi->communicators, trait->number))
		return;
	mpi->rank = (s32)trait->rank;
	map_put_ptr(&mpi->communicators, trait->number,
		    memcpy(NEW(struct membership), &trait->membership, sizeof(trait->membership)));
}

void definitions_settle(struct definitions *d, struct owners *owners)
{
	vec_each(trait, &d->traits) {
		struct process *process = trait->origin.pid_namespace
						  ? owners_process(owners, &trait->origin)
						  : owners_seen_process(owners, &trait->origin);

		if (process)
			give_trait(process, trait);
	}
	vec_free(&d->traits);
	vec_each(rank, &d->ranks)
		owners->node->program.roots.at[rank->root].process =
			owners_seen_process(owners, &rank->origin);
}

void definitions_free(struct definitions *d)
{
	vec_free(&d->ranks);
	vec_free(&d->traits);
	map_free(&d->guesses);
	lines_free(&d->lines);
}
