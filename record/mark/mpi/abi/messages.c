// SPDX-License-Identifier: MIT
/* The readers of the calls that send, receive and probe. */
#include "record/mark/mpi/abi/operation.h"

/* The messages that MPI_Mprobe has taken, each as a request with a posted receive. */
static struct handles probed;

/* Halves are filled in where they lie. A copy of one that is just written stalls the CPU. */
static inline void set_half(struct half *half, MPI_Comm comm, int peer, int tag, unsigned flags)
{
	*half = (struct half){ communicator_of(comm), peer, tag, flags };
}

/* Another thread may free the type during the call. */
static inline void begin_send(struct half *send, MPI_Comm comm, int peer, int tag, unsigned flags,
			      MPI_Count count, MPI_Datatype type)
{
	set_half(send, comm, peer, tag, flags);
	send->bytes = is_threaded ? bytes_of(count, type) : 0;
	send_begin(send);
}

static inline void begin_receive(struct half *receive, MPI_Comm comm, int peer, int tag,
				 unsigned flags)
{
	set_half(receive, comm, peer, tag, flags);
	receive_begin(receive);
}

static int end_send(int result, struct half *send, MPI_Count count, MPI_Datatype type)
{
	if (result == MPI_SUCCESS && !is_threaded)
		send->bytes = bytes_of(count, type);
	send_mark(send, result);
	return result;
}

/* A receive that fails, as when its buffer is too small, may still have taken a message. */
static int end_receive(int result, const struct half *receive, const MPI_Status *status)
{
	if (result == MPI_SUCCESS)
		receive_mark(receive, status);
	else
		receive_give_up(receive, STEP_ABANDONED);
	return result;
}

/* Another thread may free the communicator while this one waits for its message. */
#define HOLDING(half, result)                      \
	({                                         \
		communicator_hold((half).comm);    \
		int result_ = (result);            \
                                                   \
		communicator_release((half).comm); \
		result_;                           \
	})

#define OWN_STATUS(status) \
	MPI_Status own;    \
	(status) = (status) == MPI_STATUS_IGNORE ? &own : (status)

static const struct half no_half;

/* The request is filled in by its members, since clearing it whole costs several ns. */
static int add_request(int result, const struct half *send, const struct half *receive,
		       bool is_persistent, const MPI_Request *handle)
{
	struct request request;

	if (result != MPI_SUCCESS)
		return result;
	request.send = *send;
	request.receive = *receive;
	request.collective = 0;
	request.is_unknown = !send->comm && !receive->comm;
	request.is_persistent = is_persistent;
	request.is_active = !is_persistent;
	request.is_cancelled = false;
	if (!is_persistent)
		receive_mark_post(receive);
	request_add(&request, (uintptr_t)*handle, &requests);
	return result;
}

#define ENVELOPE(Count) Count count, MPI_Datatype type, int peer, int tag, MPI_Comm comm

#define SEND(name, Count, Offset, mode)                                                        \
	READER(name, (const void *data, ENVELOPE(Count)))                                      \
	{                                                                                      \
		struct half send;                                                              \
                                                                                               \
		begin_send(&send, comm, peer, tag, STEP_BLOCKING | (mode), count, type);       \
		return HOLDING(send, end_send(real(data, count, type, peer, tag, comm), &send, \
					      count, type));                                   \
	}

#define ISEND(name, Count, Offset, mode)                                                         \
	READER(name, (const void *data, ENVELOPE(Count), MPI_Request *handle))                   \
	{                                                                                        \
		struct half send;                                                                \
                                                                                                 \
		begin_send(&send, comm, peer, tag, mode, count, type);                           \
                                                                                                 \
		int result = real(data, count, type, peer, tag, comm, handle);                   \
                                                                                                 \
		return add_request(end_send(result, &send, count, type), &send, &no_half, false, \
				   handle);                                                      \
	}

#define SEND_INIT(name, Count, Offset, mode)                                    \
	READER(name, (const void *data, ENVELOPE(Count), MPI_Request *handle))  \
	{                                                                       \
		struct half send;                                               \
                                                                                \
		set_half(&send, comm, peer, tag, mode);                         \
                                                                                \
		int result = real(data, count, type, peer, tag, comm, handle);  \
                                                                                \
		send.bytes = result == MPI_SUCCESS ? bytes_of(count, type) : 0; \
		return add_request(result, &send, &no_half, true, handle);      \
	}

#define SENDS(blocking, immediate, mode)   \
	BOTH_FORMS(SEND, blocking, mode)   \
	BOTH_FORMS(ISEND, immediate, mode) \
	BOTH_FORMS(SEND_INIT, blocking##_init, mode)

SENDS(Send, Isend, 0)
SENDS(Rsend, Irsend, 0)
SENDS(Ssend, Issend, STEP_SYNCHRONOUS)
SENDS(Bsend, Ibsend, STEP_BUFFERED)

#define RECV(name, Count, Offset)                                                            \
	READER(name, (void *data, ENVELOPE(Count), MPI_Status *status))                      \
	{                                                                                    \
		struct half receive;                                                         \
                                                                                             \
		begin_receive(&receive, comm, peer, tag, STEP_BLOCKING);                     \
		OWN_STATUS(status);                                                          \
		return HOLDING(receive,                                                      \
			       end_receive(real(data, count, type, peer, tag, comm, status), \
					   &receive, status));                               \
	}

#define IRECV(name, Count, Offset, persists)                                                   \
	READER(name, (void *data, ENVELOPE(Count), MPI_Request *handle))                       \
	{                                                                                      \
		struct half receive;                                                           \
                                                                                               \
		begin_receive(&receive, comm, peer, tag, 0);                                   \
		return add_request(real(data, count, type, peer, tag, comm, handle), &no_half, \
				   &receive, persists, handle);                                \
	}

BOTH_FORMS(RECV, Recv)
BOTH_FORMS(IRECV, Irecv, false)
BOTH_FORMS(IRECV, Recv_init, true)

#define EXCHANGE(Count)                                                                \
	const void *data, Count count, MPI_Datatype type, int to, int tag, void *room, \
		Count room_count, MPI_Datatype room_type, int from, int from_tag, MPI_Comm comm
#define EXCHANGE_ARGUMENTS \
	data, count, type, to, tag, room, room_count, room_type, from, from_tag, comm
#define REPLACE(Count)                                                                       \
	void *data, Count count, MPI_Datatype type, int to, int tag, int from, int from_tag, \
		MPI_Comm comm
#define REPLACE_ARGUMENTS data, count, type, to, tag, from, from_tag, comm

#define SENDRECV(name, Count, Offset, FORM)                                                      \
	READER(name, (FORM(Count), MPI_Status * status))                                         \
	{                                                                                        \
		struct half receive, send;                                                       \
                                                                                                 \
		begin_receive(&receive, comm, from, from_tag, STEP_BLOCKING);                    \
		begin_send(&send, comm, to, tag, STEP_BLOCKING, count, type);                    \
		OWN_STATUS(status);                                                              \
		return HOLDING(send, end_receive(end_send(real(FORM##_ARGUMENTS, status), &send, \
							  count, type),                          \
						 &receive, status));                             \
	}

BOTH_FORMS(SENDRECV, Sendrecv, EXCHANGE)
BOTH_FORMS(SENDRECV, Sendrecv_replace, REPLACE)

#if MPI_VERSION >= 4
#define ISENDRECV(name, Count, Offset, FORM)                                                     \
	READER(name, (FORM(Count), MPI_Request * handle))                                        \
	{                                                                                        \
		struct half send, receive;                                                       \
                                                                                                 \
		begin_send(&send, comm, to, tag, 0, count, type);                                \
		begin_receive(&receive, comm, from, from_tag, 0);                                \
                                                                                                 \
		int result = real(FORM##_ARGUMENTS, handle);                                     \
                                                                                                 \
		return add_request(end_send(result, &send, count, type), &send, &receive, false, \
				   handle);                                                      \
	}

BOTH_FORMS(ISENDRECV, Isendrecv, EXCHANGE)
BOTH_FORMS(ISENDRECV, Isendrecv_replace, REPLACE)
#endif

/* A matched probe posts a receive for just the message that it has seen. */
static int end_probe(int result, const int *found, MPI_Comm comm, const MPI_Status *status,
		     const MPI_Message *message)
{
	if (result != MPI_SUCCESS || (found && !*found))
		return result;
	probe_mark(communicator_of(comm), status);
	if (!message || *message == MPI_MESSAGE_NO_PROC)
		return result;

	struct request request = { 0 };

	begin_receive(&request.receive, comm, status->MPI_SOURCE, status->MPI_TAG, 0);
	receive_mark_post(&request.receive);
	request_add(&request, (uintptr_t)*message, &probed);
	return result;
}

READER(Probe, (int peer, int tag, MPI_Comm comm, MPI_Status *status))
{
	OWN_STATUS(status);
	return end_probe(real(peer, tag, comm, status), NULL, comm, status, NULL);
}

READER(Iprobe, (int peer, int tag, MPI_Comm comm, int *found, MPI_Status *status))
{
	OWN_STATUS(status);
	return end_probe(real(peer, tag, comm, found, status), found, comm, status, NULL);
}

READER(Mprobe, (int peer, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status))
{
	OWN_STATUS(status);
	return end_probe(real(peer, tag, comm, message, status), NULL, comm, status, message);
}

READER(Improbe,
       (int peer, int tag, MPI_Comm comm, int *found, MPI_Message *message, MPI_Status *status))
{
	OWN_STATUS(status);
	return end_probe(real(peer, tag, comm, found, message, status), found, comm, status,
			 message);
}

/* Takes the receive that a matched probe has posted. The caller releases its communicator. */
static struct half take_probed(const MPI_Message *message)
{
	struct half receive = { .peer = MPI_ANY_SOURCE };

	if (!message || *message == MPI_MESSAGE_NO_PROC)
		return (struct half){ .peer = MPI_PROC_NULL };
	lock();

	struct request *request = handles_find(&probed, (uintptr_t)*message, UINT64_MAX);

	if (request) {
		receive = request->receive;
		communicator_hold(receive.comm);
		request_remove(request, &probed);
	}
	unlock();
	return receive;
}

#define MATCHED(Count) void *data, Count count, MPI_Datatype type, MPI_Message *message

#define MRECV(name, Count, Offset)                                                               \
	READER(name, (MATCHED(Count), MPI_Status * status))                                      \
	{                                                                                        \
		struct half receive = take_probed(message);                                      \
                                                                                                 \
		OWN_STATUS(status);                                                              \
		int result =                                                                     \
			end_receive(real(data, count, type, message, status), &receive, status); \
                                                                                                 \
		communicator_release(receive.comm);                                              \
		return result;                                                                   \
	}

#define IMRECV(name, Count, Offset)                                                              \
	READER(name, (MATCHED(Count), MPI_Request * handle))                                     \
	{                                                                                        \
		struct request request = { .receive = take_probed(message), .is_active = true }; \
		int result = real(data, count, type, message, handle);                           \
                                                                                                 \
		request.is_unknown =                                                             \
			!request.receive.comm && request.receive.peer != MPI_PROC_NULL;          \
		if (result == MPI_SUCCESS)                                                       \
			request_add(&request, (uintptr_t)*handle, &requests);                    \
		else                                                                             \
			receive_give_up(&request.receive, STEP_ABANDONED);                       \
		communicator_release(request.receive.comm);                                      \
		return result;                                                                   \
	}

BOTH_FORMS(MRECV, Mrecv)
BOTH_FORMS(IMRECV, Imrecv)
