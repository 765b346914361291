#include "report/output/extrae/vocabulary.h"

const char extrae_states[] =
	"0 Idle\n1 Running\n2 Not created\n3 Waiting a message\n4 Blocking Send\n"
	"5 Synchronization\n6 Test/Probe\n7 Scheduling and Fork/Join\n8 Wait/WaitAll\n9 Blocked\n"
	"10 Immediate Send\n11 Immediate Receive\n12 I/O\n13 Group Communication\n"
	"14 Tracing Disabled\n15 Others\n16 Send Receive\n17 Memory transfer\n";

struct extrae_call extrae_call(enum mpi_call call)
{
	static const struct {
		u32 type;
		enum extrae_state state;
	} kinds[MPI_KINDS] = {
		[KIND_START] = { TYPE_EXTRAE_OTHER_MPI, EXTRAE_OTHERS },
		[KIND_FINISH] = { TYPE_EXTRAE_OTHER_MPI, EXTRAE_OTHERS },
		[KIND_SEND] = { TYPE_EXTRAE_POINT_TO_POINT, EXTRAE_SEND },
		[KIND_RECEIVE] = { TYPE_EXTRAE_POINT_TO_POINT, EXTRAE_RECEIVE },
		[KIND_SENDRECV] = { TYPE_EXTRAE_POINT_TO_POINT, EXTRAE_SENDRECV },
		[KIND_ISEND] = { TYPE_EXTRAE_POINT_TO_POINT, EXTRAE_ISEND },
		[KIND_IRECV] = { TYPE_EXTRAE_POINT_TO_POINT, EXTRAE_IRECV },
		[KIND_PROBE] = { TYPE_EXTRAE_POINT_TO_POINT, EXTRAE_PROBE },
		[KIND_IPROBE] = { TYPE_EXTRAE_POINT_TO_POINT, EXTRAE_PROBE },
		[KIND_WAIT] = { TYPE_EXTRAE_POINT_TO_POINT, EXTRAE_WAIT },
		[KIND_TEST] = { TYPE_EXTRAE_OTHER_MPI, EXTRAE_WAIT },
		[KIND_REQUEST] = { TYPE_EXTRAE_OTHER_MPI, EXTRAE_OTHERS },
		[KIND_CANCEL] = { TYPE_EXTRAE_POINT_TO_POINT, EXTRAE_OTHERS },
		[KIND_COLLECTIVE] = { TYPE_EXTRAE_COLLECTIVE, EXTRAE_GROUP },
		[KIND_COMMUNICATOR] = { TYPE_EXTRAE_OTHER_MPI, EXTRAE_OTHERS },
		[KIND_ONE_SIDED] = { TYPE_EXTRAE_ONE_SIDED, EXTRAE_MEMORY_TRANSFER },
		[KIND_FILE] = { TYPE_EXTRAE_FILE, EXTRAE_IO },
	};
	enum mpi_kind kind = mpi_call_kind(call);

	return (struct extrae_call){ kinds[kind].type, kind == KIND_START ? CALL_Init : call,
				     kinds[kind].state };
}

#define MPI_TRACK(type, title)                                        \
	{                                                             \
		type, title, title, ON_THREADS, LABELS("Outside MPI") \
	}
#define NAMES(type, title)                     \
	{                                      \
		type, title, title, ON_THREADS \
	}
#define POINTS(type, title)                                   \
	{                                                     \
		type, title, title, ON_THREADS | TRACK_POINTS \
	}
#define SPANS(type, title, ...)                                     \
	{                                                           \
		type, title, title, ON_THREADS, LABELS(__VA_ARGS__) \
	}

static const struct track_spec tracks[] = {
	MPI_TRACK(TYPE_EXTRAE_POINT_TO_POINT, "MPI Point-to-point"),
	MPI_TRACK(TYPE_EXTRAE_COLLECTIVE, "MPI Collective Comm"),
	MPI_TRACK(TYPE_EXTRAE_OTHER_MPI, "MPI Other"),
	MPI_TRACK(TYPE_EXTRAE_ONE_SIDED, "MPI One-sided"),
	MPI_TRACK(TYPE_EXTRAE_FILE, "MPI I/O"),
	POINTS(TYPE_EXTRAE_SENT, "Send Size in MPI Global OP"),
	POINTS(TYPE_EXTRAE_RECEIVED, "Recv Size in MPI Global OP"),
	POINTS(TYPE_EXTRAE_ROOT, "Root in MPI Global OP"),
	POINTS(TYPE_EXTRAE_COMMUNICATOR, "Communicator in MPI Global OP"),
	NAMES(TYPE_EXTRAE_CALLER, "Caller at level 1"),
	NAMES(TYPE_EXTRAE_CALLER_LINE, "Caller line at level 1"),
	SPANS(TYPE_EXTRAE_PARALLEL, "Parallel (OMP)", "close", "", "", "REGION (open)"),
	SPANS(TYPE_EXTRAE_BARRIER, "OpenMP barrier", "End", "Begin"),
	SPANS(TYPE_EXTRAE_TASKWAIT, "OMP taskwait", "End", "Begin"),
	SPANS(TYPE_EXTRAE_LOCK, "OpenMP unnamed-Lock", "Unlocked status", "", "", "Lock"),
	NAMES(TYPE_EXTRAE_PARALLEL_FUNCTION, "Executed OpenMP parallel function"),
	NAMES(TYPE_EXTRAE_PARALLEL_LINE, "Executed OpenMP parallel function line and file"),
	NAMES(TYPE_EXTRAE_TASK_FUNCTION, "Executed OpenMP task function"),
	NAMES(TYPE_EXTRAE_TASK_LINE, "Executed OpenMP task function line and file"),
	NAMES(TYPE_EXTRAE_TASK_ID, "Task identifier"),
	NAMES(TYPE_EXTRAE_USER_FUNCTION, "User function"),
	NAMES(TYPE_EXTRAE_COUNTER_SET, "Active hardware counter set"),
	NAMES(TYPE_KERNEL_STATE, "State in the kernel"),
};

struct track *extrae_track(struct timeline *timeline, u32 type)
{
	const struct track_spec *spec = tracks;

	while (spec->type != type)
		spec++;
	return timeline_add_track(timeline, *spec);
}
