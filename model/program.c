#include "model/program.h"

#include "lib/diag.h"
#include "lib/intern.h"
#include "lib/sys.h"

/* What perf calls its child until that runs the command. */
#define PERF_CHILD "perf-exec"

static const char *as_comm(const char *command)
{
	return intern_n(base_name(command), COMM_SIZE - 1);
}

static void mark(struct process *process, const char *name)
{
	struct node *node = process->node;

	process->in_program = true;
	if (!name && process->leader)
		name = process->leader->name;
	if (!node->program.name)
		node->program.name = name ?: intern_format("pid %d", process->pid);
}

static struct process *process_with(struct node *node, s32 pid)
{
	vec_each(process, &node->processes)
		if ((*process)->pid == pid && pid > 0)
			return *process;
	return NULL;
}

static bool mark_pid(struct node *node, s32 pid)
{
	struct process *process = process_with(node, pid);

	if (process)
		mark(process, NULL);
	return process;
}

static struct process *process_of(struct node *node, const struct program_root *root)
{
	return root->process ?: process_with(node, root->pid);
}

static void mark_roots(struct node *node)
{
	vec_each(root, &node->program.roots) {
		struct process *process = process_of(node, root);

		if (process)
			mark(process, NULL);
	}
}

/* Ranks are marked first, so that the program is named after them and not after their launcher. */
static void number_ranks(struct node *node, bool are_program)
{
	vec_each(root, &node->program.roots) {
		struct process *process = root->rank < 0 ? NULL : process_of(node, root);

		if (process)
			process->rank = root->rank;
		if (process && are_program)
			mark(process, NULL);
	}
}

/* Under -C, a program that starts on another CPU keeps the name of the recorder that forked it. */
static void name_roots(struct node *node)
{
	const char *command = node_fact(node, "command");

	vec_each(root, &node->program.roots) {
		struct process *process = command ? process_with(node, root->pid) : NULL;

		if (!process || !process->leader || process->leader->name != intern("pt-record"))
			continue;
		vec_each(thread, &node->threads)
			if ((*thread)->process == process && (*thread)->name == intern("pt-record"))
				(*thread)->name = (*thread)->comm = as_comm(command);
	}
}

static bool mark_wanted(struct node *node, const char *wanted)
{
	/* Kernel threads have slashes in their names. */
	const char *comm = as_comm(wanted), *whole = intern_n(wanted, COMM_SIZE - 1);
	bool found = false;
	u64 pid;

	if (parse_number(wanted, INT32_MAX, &pid) && mark_pid(node, (s32)pid))
		return true;
	vec_each(naming, &node->program.namings) {
		if (naming->name == comm || naming->name == whole) {
			mark(naming->process, naming->name);
			found = true;
		}
	}
	return found;
}

/*
 * Other processes may run the same command. The program is the one that perf started, or else the
 * first.
 */
static void mark_command(struct node *node)
{
	const char *comm = as_comm(node->program.command), *child = intern(PERF_CHILD);
	const struct naming *best = NULL;
	int best_score = 0;

	vec_each(naming, &node->program.namings) {
		int score = (naming->name == comm ? 2 + !!naming->time : 0) +
			    (naming->before == child ? 4 : 0);

		if (score > best_score) {
			best_score = score;
			best = naming;
		}
	}
	if (best)
		mark(best->process, best->name);
}

static void mark_descendants(struct node *node)
{
	bool *settled = xcalloc(node->processes.n, sizeof(*settled));
	VEC(struct process *) line = { 0 };

	/* A parent may be listed after its child, and damaged input may form a circle. */
	vec_each(each, &node->processes) {
		for (struct process *p = *each; p && !settled[p->serial]; p = p->parent) {
			settled[p->serial] = true;
			vec_push(&line, p);
		}
		while (line.n) {
			struct process *p = line.at[--line.n];

			if (p->parent && p->rank < 0)
				p->rank = p->parent->rank;
			p->in_program |= p->parent && p->parent->in_program;
		}
	}
	vec_free(&line);
	free(settled);
}

static bool was_started_by_recorder(const struct process *process)
{
	const struct node *node = process->node;

	/* Damaged input may form a circle. */
	for (size_t left = node->processes.n; process && left; left--, process = process->parent)
		vec_each(root, &node->program.roots)
			if (root->pid == process->pid)
				return true;
	return false;
}

/* Under --program-calls, the time that another process spends in calls would pass for its own code.
 */
static void warn_of_missing_calls(const struct node *node, bool is_chosen_by_user)
{
	if (node_fact(node, "calls-missing"))
		diag_warn(
			"some ranks of %s lack their system calls and faults, which count as own code\n"
			"  Record again without --program-calls.",
			node->host ?: "a node");
	if (!is_chosen_by_user || !node_fact(node, "program-calls"))
		return;
	vec_each(each, &node->processes) {
		const struct process *p = *each;

		if (!p->in_program || (p->parent && p->parent->in_program) ||
		    was_started_by_recorder(p))
			continue;
		diag_warn(
			"pid %d's system calls and faults were not recorded, and count as own code\n"
			"  Record again without --program-calls.",
			p->pid);
		return;
	}
}

int program_find(struct model *model, const strings *wanted)
{
	vec_each(name, wanted) {
		bool found = false;

		vec_each(node, &model->nodes)
			found |= mark_wanted(*node, *name);
		if (!found && !model->relay)
			return fail(
				"--program %s: the recording has no process with that name or pid\n"
				"  The first two columns of `pt-report --text` show those it has.",
				*name);
	}
	return 0;
}

int program_choose(struct model *model, const strings *wanted)
{
	if (program_find(model, wanted))
		return -1;
	vec_each(each, &model->nodes) {
		struct node *node = *each;

		name_roots(node);
		number_ranks(node, !wanted->n);
		if (!wanted->n)
			mark_roots(node);
		if (!wanted->n && !node->program.roots.n && node->program.command)
			mark_command(node);
		mark_descendants(node);
		warn_of_missing_calls(node, wanted->n);
	}
	return 0;
}
