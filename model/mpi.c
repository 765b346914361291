#include "model/mpi.h"

#include "lib/intern.h"

#define INFO(name, fortran, number, kind, ...) [number] = { "MPI_" #name, KIND_##kind },

static const struct {
	const char *name;
	enum mpi_kind kind;
} calls[MPI_CALL_LIMIT] = { MPI_CALLS(INFO, INFO) };

struct mpi_process *mpi_process_of(struct process *process)
{
	if (!process->mpi) {
		process->mpi = NEW(struct mpi_process);
		process->mpi->rank = NO_ID;
	}
	return process->mpi;
}

void mpi_process_free(struct mpi_process *mpi)
{
	if (mpi)
		map_free_all(&mpi->communicators);
	free(mpi);
}

enum mpi_call mpi_call_named(const char *name)
{
	for (size_t call = 0; skip_prefix(name, "MPI_") && call < COUNT(calls); call++)
		if (calls[call].name && streq(calls[call].name, name))
			return call;
	return NO_MPI_CALL;
}

const char *mpi_call_name(u64 call)
{
	return call < COUNT(calls) ? calls[call].name : NULL;
}

enum mpi_kind mpi_call_kind(enum mpi_call call)
{
	return calls[call].kind;
}

struct mpi_site mpi_site_of(const struct label *label)
{
	if (!label || !label->value)
		return (struct mpi_site){ 0 };

	const char *rest = skip_prefix(label->text + label->kind, " (");

	return (struct mpi_site){ rest ? intern_n(label->text, label->kind) : NULL,
				  rest ? intern_n(rest, strlen(rest) - 1) : label->text };
}

static void describe_number(buffer *out, const char *name, s32 number)
{
	if (number == STEP_ANY)
		buffer_printf(out, " %s=any", name);
	else
		buffer_printf(out, " %s=%d", name, number);
}

void mpi_step_describe(const struct event *event, buffer *out)
{
	static const char *const names[STEP_KINDS] = {
		[STEP_SEND] = "send",
		[STEP_POST] = "post",
		[STEP_RECEIVED] = "received",
		[STEP_PROBED] = "probed",
		[STEP_DONE] = "done",
		[STEP_FREED] = "freed",
		[STEP_CANCELLED] = "cancelled",
		[STEP_ABANDONED] = "abandoned",
		[STEP_COLLECTIVE] = "collective",
		[STEP_VOLUME] = "collects",
		[STEP_SOURCE] = "neighbour",
		[STEP_UNKNOWN] = "unknown",
	};
	const struct mpi_step *step = (const void *)event->data;

	buffer_printf(out, "%s", names[step->kind]);
	if (step->serial)
		buffer_printf(out, " operation=%llu", (u64)step->serial);
	if (!step->communicator)
		return;
	buffer_printf(out, " communicator=%u", step->communicator);
	if (step->kind <= STEP_PROBED || step->kind == STEP_SOURCE)
		describe_number(out, "peer", step->peer);
	if (step->kind <= STEP_PROBED)
		describe_number(out, "tag", step->tag);
	if (step->kind == STEP_COLLECTIVE &&
	    (step->ordinal == SHAPE_FROM_ROOT || step->ordinal == SHAPE_TO_ROOT))
		describe_number(out, "root", step->peer);
	if (step->kind != STEP_POST && step->kind != STEP_SOURCE && step->bytes != STEP_ANY_SIZE)
		buffer_printf(out, " bytes=%llu", (u64)step->bytes);
	if (step->kind == STEP_COLLECTIVE && (step->flags & STEP_SYMMETRIC))
		buffer_printf(out, " collects=%llu", (u64)step->bytes);
}
