#include "report/output/perfetto/identity.h"

#include "lib/intern.h"
#include "model/rows.h"

/* Fields, by message. */
enum {
	TREE_PROCESS = 1,
	TREE_THREAD = 2,

	PROCESS_PID = 1,
	PROCESS_PARENT = 2,
	PROCESS_COMMAND = 3,

	THREAD_TID = 1,
	THREAD_NAME = 2,
	THREAD_PID = 3,
};

static u32 number_of(struct identities *all, const struct node *node, s32 id)
{
	if (id <= 0)
		return 0;
	if (!map_get(&all->first_nodes, id))
		map_put(&all->first_nodes, id, node->number);
	if (map_get(&all->first_nodes, id) == node->number)
		return id;
	return id + NODE_STEP * (node->number - 1);
}

/* A thread whose process is unknown stands alone. */
struct identity identity_of(struct identities *all, const struct thread *thread)
{
	const struct process *process = thread->process;
	const struct node *node = process->node;
	u32 tid = number_of(all, node, thread->tid);
	u32 pid = number_of(all, node, process->pid) ?: tid;

	return (struct identity){ thread, thread->name ?: "thread", tid, pid,
				  process->parent ? number_of(all, node, process->parent->pid)
						  : 0 };
}

static const char *command_of(const struct thread *thread)
{
	const struct process *process = thread->process;
	const struct thread *first = process->pid > 0 && process->leader ? process->leader : thread;

	return intern_format("%s%s", rows_process_prefix(process), first->name ?: "process");
}

void identity_announce(const struct identity *identity, u64 time, buffer *out)
{
	size_t packet = proto_begin(out, TRACE_PACKET);

	proto_number(out, PACKET_TIMESTAMP, time);

	size_t tree = proto_begin(out, PACKET_PROCESS_TREE);
	size_t process = proto_begin(out, TREE_PROCESS);

	proto_number(out, PROCESS_PID, identity->pid);
	proto_number(out, PROCESS_PARENT, identity->parent);
	proto_name(out, PROCESS_COMMAND, command_of(identity->thread));
	/* Perfetto cuts a command at its first space, unless an argument follows. */
	proto_name(out, PROCESS_COMMAND, "");
	proto_end(out, process);

	size_t thread = proto_begin(out, TREE_THREAD);

	proto_number(out, THREAD_TID, identity->tid);
	proto_name(out, THREAD_NAME, identity->name);
	proto_number(out, THREAD_PID, identity->pid);
	proto_end(out, thread);
	proto_end(out, tree);
	proto_end(out, packet);
}
