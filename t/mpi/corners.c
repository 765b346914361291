/*
 * Two ranks do what MPI allows and few programs do. Rank 0 sends messages of 8 bytes with the tags
 * from 1 on, and a larger one with the tag 0 three times. With an argument they only
 * jump out of a call, and free a receive.
 */
#include <mpi.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>

#define LARGE 200000
#define WORLD MPI_COMM_WORLD

static int rank;
static char data[LARGE];
static jmp_buf after_error;
static MPI_Datatype doomed;
static MPI_Comm inner;

static void pass(int tag, MPI_Comm comm)
{
	if (rank)
		MPI_Recv(data, 8, MPI_CHAR, 0, tag, comm, MPI_STATUS_IGNORE);
	else
		MPI_Ssend(data, 8, MPI_CHAR, 1, tag, comm);
}

static void jump(MPI_Comm *comm, int *error, ...)
{
	longjmp(after_error, 1);
}

static void fail_and_jump(void)
{
	MPI_Errhandler handler;

	MPI_Comm_create_errhandler(jump, &handler);
	MPI_Comm_set_errhandler(WORLD, handler);
	if (!rank && !setjmp(after_error))
		MPI_Bcast(data, 1, MPI_CHAR, 99, WORLD);
	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
	MPI_Barrier(WORLD);
}

/* Open MPI changes the handle of a request whose last message is still buffered. */
static void restart_early(void)
{
	MPI_Request request;

	MPI_Buffer_attach(malloc(8 * LARGE), 8 * LARGE);
	MPI_Bsend_init(data, LARGE, MPI_CHAR, 1, 0, WORLD, &request);
	for (int i = 0; !rank && i < 3; i++) {
		MPI_Start(&request);
		MPI_Wait(&request, MPI_STATUS_IGNORE);
	}
	MPI_Barrier(WORLD);
	for (int i = 0; rank && i < 3; i++)
		MPI_Recv(data, LARGE, MPI_CHAR, 0, 0, WORLD, MPI_STATUS_IGNORE);
	MPI_Request_free(&request);
}

static void *send_doomed(void *unused)
{
	MPI_Ssend(data, 1, doomed, 1, 1, WORLD);
	return unused;
}

/* The message is on its way once rank 1 has probed it. */
static void free_type_in_use(void)
{
	pthread_t sender;

	if (rank) {
		MPI_Probe(0, 1, WORLD, MPI_STATUS_IGNORE);
		MPI_Barrier(WORLD);
		MPI_Barrier(WORLD);
		pass(1, WORLD);
		return;
	}
	MPI_Type_vector(8, 1, 2, MPI_CHAR, &doomed);
	MPI_Type_commit(&doomed);
	pthread_create(&sender, NULL, send_doomed, NULL);
	MPI_Barrier(WORLD);
	MPI_Type_free(&(MPI_Datatype){ doomed });
	MPI_Barrier(WORLD);
	pthread_join(sender, NULL);
}

static int copy_inner(MPI_Comm comm, int key, void *state, void *in, void *out, int *is_copied)
{
	*is_copied = 0;
	return MPI_Comm_dup(WORLD, &inner);
}

static int free_inner(MPI_Comm comm, int key, void *value, void *state)
{
	pass(2, inner);
	return MPI_Comm_free(&inner);
}

/* As libraries keep a communicator of their own beside the program's. */
static void use_callbacks(void)
{
	MPI_Comm first, second;
	int key;

	MPI_Comm_create_keyval(copy_inner, free_inner, &key, NULL);
	MPI_Comm_split(WORLD, 0, rank, &first);
	MPI_Comm_set_attr(first, key, NULL);
	MPI_Comm_dup(first, &second);
	MPI_Comm_free(&first);
	MPI_Comm_free(&second);
}

static int say_goodbye(MPI_Comm comm, int key, void *value, void *state)
{
	pass(3, WORLD);
	return MPI_SUCCESS;
}

static void free_receive(void)
{
	MPI_Request request;

	if (rank) {
		MPI_Irecv(data + 8, 8, MPI_CHAR, 0, 1, WORLD, &request);
		MPI_Request_free(&request);
	}
	MPI_Barrier(WORLD);
	for (int i = rank; i < 4; i++)
		pass(1, WORLD);
}

int main(int argc, char **argv)
{
	int level, key;

	MPI_Init_thread(NULL, NULL, argc > 1 ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE, &level);
	MPI_Comm_rank(WORLD, &rank);
	if (argc > 1) {
		fail_and_jump();
		free_receive();
		return MPI_Finalize();
	}
	restart_early();
	free_type_in_use();
	use_callbacks();
	MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, say_goodbye, &key, NULL);
	if (rank)
		pass(3, WORLD);
	else
		MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
	return MPI_Finalize();
}
