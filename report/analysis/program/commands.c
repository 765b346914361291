/* Commands: the threads' ledgers, added up over the processes that ran each command. */
#include "report/analysis/slow/ledger_columns.h"

#define FOLDED "folded threads" /* their rows do not tell whose time is whose */

struct command {
	const char *name;
	struct map processes, ledger;
	u64 threads, running_ns;
};

typedef VEC(struct command) command_list;

static command_list add_up(const struct trace *trace)
{
	command_list commands = { 0 };
	struct map places = { 0 };

	vec_each(row, &trace->rows.threads) {
		if (!row->of_program || (!row->thread && !row->in_state[STATE_RUNNING]))
			continue;

		const char *name = row->thread ? trace_command(row->thread) : intern(FOLDED);

		if (!map_get(&places, (uintptr_t)name)) {
			vec_push(&commands, (struct command){ name });
			map_put(&places, (uintptr_t)name, commands.n);
		}

		struct command *command = &commands.at[map_get(&places, (uintptr_t)name) - 1];

		if (row->thread)
			map_put(&command->processes, (uintptr_t)row->thread->process, true);
		command->threads += !!row->thread;
		command->running_ns += row->in_state[STATE_RUNNING];
		map_add_all(&command->ledger, lifetime_ledger(row));
	}
	map_free(&places);
	return commands;
}

static void finish(void *state, const struct trace *trace, struct results *results)
{
	command_list commands = add_up(trace);
	struct table *table = tables_add(
		results->tables,
		(struct table){ "commands", QUESTION_SLOW, "Commands, summed over their threads" });

	(void)state;
	table_add_columns(table, { "command", "Command", UNIT_TEXT },
			  { "processes", "Processes", UNIT_COUNT },
			  { "threads", "Threads", UNIT_COUNT }, { "running_ns", NULL, UNIT_NS });
	table_add_lifetime_ledger_columns(table);
	vec_each(command, &commands) {
		table_add(table, cell_text(command->name),
			  cell_whole_if(command->threads, command->processes.n),
			  cell_whole_if(command->threads, command->threads),
			  cell_whole(command->running_ns));
		table_add_lifetime_ledger(table, trace, &command->ledger);
		/* Otherwise the table of threads says the same. */
		if (command->threads > 1)
			table->shown = 8;
		map_free(&command->processes);
		map_free(&command->ledger);
	}
	table_sort(table, "running_ns");
	vec_free(&commands);
}

const struct analysis analysis_commands = {
	.name = "commands",
	.gives = GIVES_TABLES,
	.finish = finish,
};
