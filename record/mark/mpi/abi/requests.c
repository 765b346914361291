// SPDX-License-Identifier: MIT
/* The readers of the calls that start, complete, cancel and free requests. */
#include "record/mark/mpi/abi/operation.h"

#define FEW 64 /* requests, which fit on the stack */

static struct request *find(MPI_Request handle, uint64_t then)
{
	lock();

	struct request *request = handles_find(&requests, (uintptr_t)handle, then);

	unlock();
	return request;
}

static void mark_if(enum mpi_step_kind kind, uint64_t serial)
{
	if (serial)
		mark_kind(kind, serial);
}

static void mark_completion(const struct request *request, const MPI_Status *status)
{
	int is_cancelled = false;

	if (request->is_cancelled)
		PMPI_Test_cancelled(status, &is_cancelled);
	if (request->is_unknown)
		mark_kind(STEP_UNKNOWN, 0);
	mark_if(is_cancelled ? STEP_CANCELLED : STEP_DONE, request->send.serial);
	mark_if(STEP_DONE, request->collective);
	if (is_cancelled)
		receive_give_up(&request->receive, STEP_CANCELLED);
	else if (request->receive.comm) /* MPICH leaves the status of MPI_Isendrecv empty */
		receive_mark(&request->receive, request->send.comm ? NULL : status);
}

static void mark_loss(const struct request *request)
{
	mark_if(STEP_FREED, request->send.serial ?: request->collective);
	receive_give_up(&request->receive, STEP_ABANDONED);
}

/*
 * Ends the request that had a handle at the serial number @then. With a @status it has completed.
 * Without one it has failed or been freed.
 */
static void settle(MPI_Request handle, uint64_t then, const MPI_Status *status)
{
	if (handle == MPI_REQUEST_NULL)
		return;
	lock();

	struct request *request = handles_find(&requests, (uintptr_t)handle, then);

	if (!request) {
		unlock();
		if (status)
			mark_kind(STEP_UNKNOWN, 0);
		return;
	}

	struct request ended = *request;

	communicator_hold(ended.receive.comm);
	request->is_active = request->is_cancelled = false;
	if (!status || !request->is_persistent)
		request_remove(request, &requests);
	unlock();
	if (ended.is_active && status)
		mark_completion(&ended, status);
	else if (ended.is_active)
		mark_loss(&ended);
	communicator_release(ended.receive.comm);
}

/* The requests of a call as they were before it, and the statuses that it fills in. */
struct batch {
	int count; /* 0 if the arguments are wrong, or there is no memory */
	uint64_t then;
	MPI_Request *before;
	MPI_Status *statuses;
	void *allocated;
	MPI_Request few_requests[FEW];
	MPI_Status few_statuses[FEW];
};

static inline void batch_open(struct batch *b, int count, const MPI_Request *handles,
			      MPI_Status *statuses, bool are_ignored)
{
	MPI_Status *own = b->few_statuses;

	b->count = handles && count > 0 ? count : 0;
	b->then = serial_now();
	b->before = b->few_requests;
	b->allocated = NULL;
	if (b->count > FEW) {
		own = b->allocated = malloc(count * (sizeof(MPI_Status) + sizeof(MPI_Request)));
		b->count = own ? count : 0;
		b->before = own ? (MPI_Request *)(own + count) : NULL;
	}
	for (int i = 0; i < b->count; i++)
		b->before[i] = handles[i];
	b->statuses = are_ignored && own ? own : statuses;
}

/* For a call that has one status, and for one that has one for each request. */
#define OPEN_ONE(b, count, handles, status) \
	batch_open(b, count, handles, status, (status) == MPI_STATUS_IGNORE)
#define OPEN_EACH(b, count, handles, statuses) \
	batch_open(b, count, handles, statuses, (statuses) == MPI_STATUSES_IGNORE)

/*
 * @done requests have completed: those at @places, or else the first. After an error, only the
 * handles tell which are gone.
 */
static inline int batch_close(struct batch *b, int result, const MPI_Request *handles, int done,
			      const int *places)
{
	for (int i = 0; result == MPI_SUCCESS && i < done && i < b->count; i++)
		settle(b->before[places ? places[i] : i], b->then, &b->statuses[i]);
	for (int i = 0; result != MPI_SUCCESS && i < b->count; i++)
		if (handles[i] == MPI_REQUEST_NULL)
			settle(b->before[i], b->then, NULL);
	if (b->allocated)
		free(b->allocated);
	return result;
}

READER(Wait, (MPI_Request * handle, MPI_Status *status))
{
	struct batch b;

	OPEN_ONE(&b, 1, handle, status);
	return batch_close(&b, real(handle, b.statuses), handle, 1, NULL);
}

READER(Test, (MPI_Request * handle, int *found, MPI_Status *status))
{
	struct batch b;

	OPEN_ONE(&b, 1, handle, status);

	int result = real(handle, found, b.statuses);

	return batch_close(&b, result, handle, !result && *found, NULL);
}

READER(Waitall, (int count, MPI_Request *handles, MPI_Status *statuses))
{
	struct batch b;

	OPEN_EACH(&b, count, handles, statuses);
	return batch_close(&b, real(count, handles, b.statuses), handles, count, NULL);
}

READER(Testall, (int count, MPI_Request *handles, int *found, MPI_Status *statuses))
{
	struct batch b;

	OPEN_EACH(&b, count, handles, statuses);

	int result = real(count, handles, found, b.statuses);

	return batch_close(&b, result, handles, !result && *found ? count : 0, NULL);
}

READER(Waitany, (int count, MPI_Request *handles, int *place, MPI_Status *status))
{
	struct batch b;

	OPEN_ONE(&b, count, handles, status);

	int result = real(count, handles, place, b.statuses);

	return batch_close(&b, result, handles, !result && *place != MPI_UNDEFINED, place);
}

READER(Testany, (int count, MPI_Request *handles, int *place, int *found, MPI_Status *status))
{
	struct batch b;

	OPEN_ONE(&b, count, handles, status);

	int result = real(count, handles, place, found, b.statuses);

	return batch_close(&b, result, handles, !result && *found && *place != MPI_UNDEFINED,
			   place);
}

#define SOME(name)                                                                              \
	READER(name,                                                                            \
	       (int count, MPI_Request *handles, int *done, int *places, MPI_Status *statuses)) \
	{                                                                                       \
		struct batch b;                                                                 \
                                                                                                \
		OPEN_EACH(&b, count, handles, statuses);                                        \
                                                                                                \
		int result = real(count, handles, done, places, b.statuses);                    \
                                                                                                \
		return batch_close(&b, result, handles,                                         \
				   result || *done == MPI_UNDEFINED ? 0 : *done, places);       \
	}

SOME(Waitsome)
SOME(Testsome)

/* Open MPI gives a request a new handle if its last message is still on its way. */
static struct request *follow_handle(MPI_Request before, uint64_t then, MPI_Request after)
{
	lock();

	struct request *request = handles_find(&requests, (uintptr_t)before, then);

	if (request && after != before) {
		handles_remove(&requests, &request->held);
		handles_add(&requests, &request->held, (uintptr_t)after);
	}
	unlock();
	return request;
}

/* Only the thread that starts a request uses it meanwhile, so its fields need no lock. */
static void start(struct request *request)
{
	if (!request || !request->is_persistent)
		return;
	request->is_active = true;
	send_begin(&request->send);
	if (request->send.comm)
		send_mark(&request->send, MPI_SUCCESS);
	receive_begin(&request->receive);
	receive_mark_post(&request->receive);
}

static int start_batch(struct batch *b, int result, const MPI_Request *handles)
{
	for (int i = 0; result == MPI_SUCCESS && i < b->count; i++)
		start(follow_handle(b->before[i], b->then, handles[i]));
	free(b->allocated);
	return result;
}

READER(Start, (MPI_Request * handle))
{
	struct batch b;

	batch_open(&b, 1, handle, NULL, false);
	return start_batch(&b, real(handle), handle);
}

READER(Startall, (int count, MPI_Request *handles))
{
	struct batch b;

	batch_open(&b, count, handles, NULL, false);
	return start_batch(&b, real(count, handles), handles);
}

/* Another thread may be waiting for the request, and must know before MPI lets it go. */
READER(Cancel, (MPI_Request * handle))
{
	lock();

	struct request *request =
		handle ? handles_find(&requests, (uintptr_t)*handle, UINT64_MAX) : NULL;

	if (request)
		request->is_cancelled = true;
	unlock();
	return real(handle);
}

/* A receive that is cancelled and then freed has as a rule taken no message. MPI can tell. */
static void settle_if_cancelled(MPI_Request handle)
{
	const struct request *request = find(handle, UINT64_MAX);
	MPI_Status status;
	int is_done = false;

	if (request && request->is_active && request->is_cancelled && request->receive.serial &&
	    PMPI_Request_get_status(handle, &is_done, &status) == MPI_SUCCESS && is_done)
		settle(handle, UINT64_MAX, &status);
}

READER(Request_free, (MPI_Request * handle))
{
	MPI_Request before = handle ? *handle : MPI_REQUEST_NULL;
	uint64_t then = serial_now();

	settle_if_cancelled(before);

	int result = real(handle);

	if (result == MPI_SUCCESS)
		settle(before, then, NULL);
	return result;
}
