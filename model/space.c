#include "model/space.h"

#include <sys/utsname.h>

#include "lib/intern.h"
#include "lib/symbols/names.h"
#include "lib/sys.h"

/* Plain perf does not name the boot, but its file is older than any later boot. */
static bool is_this_boot(const struct node *node)
{
	struct utsname here;

	if (uname(&here) || !node->host || !streq(node->host, here.nodename))
		return false;
	if (!node->boot)
		return node->model->date >=
		       time(NULL) - (time_t)(clock_ns(CLOCK_BOOTTIME) / NS_PER_S);

	char *boot = read_text("/proc/sys/kernel/random/boot_id");
	bool is_same = boot && streq(boot, node->boot);

	free(boot);
	return is_same;
}

struct objects *node_objects(struct node *node)
{
	if (likely(node->objects))
		return node->objects;
	node->objects = NEW(struct objects);
	node->objects->search = (struct object_search){
		node->model->symfs,
		is_this_boot(node),
		.abi = abi_of(node->arch),
		.way_out = "Name a folder with the recorded binaries by --symfs.",
	};
	/* A copy has the time at which it was made. */
	if (node->objects->search.is_this_boot && !*node->model->symfs)
		node->objects->search.until = (node->model->date + 1) * NS_PER_S;
	return node->objects;
}

void space_drop(struct process *process)
{
	address_space_share(&process->space, NULL);
}

void space_inherit(struct process *child)
{
	if (!child->parent || child->parent == child)
		return;
	if (child->node->needs_symbols)
		address_space_fork(&child->space, child->parent->space, node_objects(child->node),
				   child->pid);
	child->narrow = child->parent->narrow;
}

void space_map(struct process *process, const struct code_map *map)
{
	address_space_map(&process->space, map->where,
			  objects_mapped(node_objects(process->node), map, process->pid));
}

const char *space_name(struct model *model, const char *symbol)
{
	const char *name = symbol ? map_ptr(&model->demangled, (uintptr_t)symbol) : NULL;

	if (name || !symbol)
		return name;
	name = model->keeps_mangling ? intern(symbol) : name_demangled(symbol);
	map_put_ptr(&model->demangled, (uintptr_t)symbol, name);
	return name;
}

static struct address_space *visible_space(const struct thread *thread)
{
	if (!thread || (thread->process->node->model->anonymous && !thread_in_program(thread)))
		return NULL;
	return thread->process->space;
}

struct place space_function(struct node *node, const struct thread *thread, u64 ip)
{
	struct located at = address_space_locate(visible_space(thread), ip);

	if (at.object)
		return (struct place){ space_name(node->model,
						  object_symbol(at.object, at.address)),
				       at.object->path };
	if ((s64)ip >= 0)
		return (struct place){ 0 };

	const struct code_site *site = object_site(objects_kernel(node_objects(node)), ip);

	return (struct place){ space_name(node->model, site->symbol), site->object };
}

static const char *find_variable(const struct thread *thread, u64 address, bool may_warn)
{
	const char *symbol = address_space_variable(visible_space(thread), address, may_warn);

	return symbol ? space_name(thread->process->node->model, symbol) : NULL;
}

const char *space_variable(const struct thread *thread, u64 address)
{
	return find_variable(thread, address, true);
}

const char *space_variable_if_known(const struct thread *thread, u64 address)
{
	return find_variable(thread, address, false);
}

void space_unwind(struct call_stack *stack, const struct event *event, const struct thread *thread)
{
	unwind(stack, node_objects(event->class->node), visible_space(thread), event->ip,
	       event->class->flags & CLASS_STACKED ? event->stack : NULL);
}
