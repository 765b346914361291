// SPDX-License-Identifier: MIT
#include "record/mark/mpi/abi/operation.h"

struct handles requests;

static struct held *spare_requests;

static struct mpi_step step_of(enum mpi_step_kind kind, const struct half *half)
{
	return (struct mpi_step){
		.kind = kind,
		.flags = half->flags,
		.communicator = half->comm->number,
		.peer = half->peer == MPI_ANY_SOURCE ? STEP_ANY : half->comm->peers[half->peer],
		.tag = half->tag == MPI_ANY_TAG ? STEP_ANY : half->tag,
		.ordinal = half->ordinal,
		.serial = half->serial,
		.bytes = half->bytes,
	};
}

void send_mark(const struct half *send, int result)
{
	if (!communicator_has(send->comm, send->peer)) {
		if (send->peer != MPI_PROC_NULL)
			mark_kind(STEP_UNKNOWN, 0);
	} else if (result != MPI_SUCCESS) {
		count_up(sent_to(send), -1);
	} else {
		struct mpi_step step = step_of(STEP_SEND, send);

		mark_step(&step);
	}
}

void receive_mark_post(const struct half *receive)
{
	if (!receive->serial)
		return;

	struct mpi_step step = step_of(STEP_POST, receive);

	count_up(&receive->comm->open_receives, 1);
	mark_step(&step);
}

/* Returns how many receives stay open on its communicator. */
static uint32_t close_receive(const struct half *receive)
{
	return count_up(&receive->comm->open_receives, receive->flags & STEP_BLOCKING ? 0 : -1);
}

static uint64_t bytes_in(const MPI_Status *status)
{
	MPI_Count bytes = MPI_UNDEFINED;
	int count = MPI_UNDEFINED;

	PMPI_Get_count(status, MPI_BYTE, &count);
	if (count != MPI_UNDEFINED)
		return count;
	PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
	return bytes == MPI_UNDEFINED ? STEP_ANY_SIZE : (uint64_t)bytes;
}

static void mark_arrival(enum mpi_step_kind kind, const struct half *half, uint32_t open)
{
	struct mpi_step step = step_of(kind, half);

	step.open = open < STEP_OPEN_LIMIT ? open : STEP_OPEN_LIMIT;
	step.ordinal = count_up(&exchanged[step.peer].received, kind == STEP_RECEIVED);
	mark_step(&step);
}

void receive_mark(const struct half *receive, const MPI_Status *status)
{
	struct half got = *receive;

	if (!receive->serial) {
		if (receive->peer != MPI_PROC_NULL)
			mark_kind(STEP_UNKNOWN, 0);
		return;
	}
	if (status) {
		got.peer = status->MPI_SOURCE;
		got.tag = status->MPI_TAG;
	}
	got.bytes = status ? bytes_in(status) : STEP_ANY_SIZE;
	if (communicator_has(got.comm, got.peer) && got.tag != MPI_ANY_TAG)
		mark_arrival(STEP_RECEIVED, &got, close_receive(receive));
	else
		receive_give_up(receive, STEP_ABANDONED);
}

void receive_give_up(const struct half *receive, enum mpi_step_kind how)
{
	if (!receive->serial)
		return;
	close_receive(receive);
	/* It stays in the count for good, which keeps later messages from being matched. */
	if (how == STEP_ABANDONED)
		count_up(&receive->comm->open_receives, 1);
	mark_kind(how, receive->serial);
}

void probe_mark(struct communicator *comm, const MPI_Status *status)
{
	if (communicator_has(comm, status->MPI_SOURCE))
		mark_arrival(STEP_PROBED,
			     &(struct half){ comm, status->MPI_SOURCE, status->MPI_TAG,
					     .serial = take_serial(), .bytes = bytes_in(status) },
			     count_up(&comm->open_receives, 0));
	else if (status->MPI_SOURCE != MPI_PROC_NULL)
		mark_kind(STEP_UNKNOWN, 0);
}

static void keep_spare(struct request *request)
{
	request->held.next = spare_requests;
	spare_requests = &request->held;
}

/* Without memory the request stays unknown, and so does the call that completes it. */
void request_add(const struct request *request, uintptr_t handle, struct handles *table)
{
	lock();

	struct request *copy = (struct request *)spare_requests;

	if (copy)
		spare_requests = copy->held.next;
	else
		copy = malloc(sizeof(*copy));
	if (copy) {
		*copy = *request;
		if (handles_add(table, &copy->held, handle)) {
			communicator_hold(copy->send.comm);
			communicator_hold(copy->receive.comm);
		} else {
			keep_spare(copy);
		}
	}
	unlock();
}

void request_remove(struct request *request, struct handles *table)
{
	handles_remove(table, &request->held);
	communicator_release(request->send.comm);
	communicator_release(request->receive.comm);
	keep_spare(request);
}
