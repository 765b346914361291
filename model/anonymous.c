#include "model/anonymous.h"

#include <fnmatch.h>

#include "lib/diag.h"

#define KTHREADD_PID 2
#define HIDDEN "hidden"

/* A tracepoint's field that may hold a name. */
struct name_field {
	const struct field *text;
	const struct field *tid; /* of the thread that a command belongs to, or NULL */
	bool is_command;
};

struct name_fields {
	VEC(struct name_field) fields;
	const struct field *flags;
	bool renames; /* the class is no tracepoint, and its payload has a thread's new name */
};

struct anonymous {
	struct map pseudonyms; /* by name */
	u32 apart; /* the number of the node, if it is converted apart from the others; else 0 */
	struct map name_fields; /* by class, for those that have any */
	struct event event;
	buffer payload;
};

/* Anyone may call a program kworker, but only the kernel's threads descend from kthreadd. */
static bool is_kthreadd(const struct process *process)
{
	return process && process->pid == KTHREADD_PID && !process->parent && process->leader &&
	       process->leader->name == intern("kthreadd");
}

/* Other nodes may be giving the same number to other names. */
static const char *new_pseudonym(const struct anonymous *a)
{
	const char *name = intern_format("process-%zu", a->pseudonyms.n + 1);

	return a->apart ? intern_format("%s.%u", name, a->apart) : name;
}

/* @thread may be NULL. */
static const char *shown_name(struct anonymous *a, const struct thread *thread, const char *name)
{
	if (!name || streq(name, "perf") || streq(name, "pt-record"))
		return name;
	if (thread && (thread_in_program(thread) || is_kthreadd(thread->process) ||
		       is_kthreadd(thread->process->parent)))
		return name;
	if (!map_get(&a->pseudonyms, (uintptr_t)name))
		map_put_ptr(&a->pseudonyms, (uintptr_t)name, new_pseudonym(a));
	return map_ptr(&a->pseudonyms, (uintptr_t)name);
}

/* prev_comm goes with prev_pid, and comm and newcomm with pid. */
static const struct field *tid_beside(const struct event_class *class, const char *comm)
{
	const char *joint = strrchr(comm, '_');

	return class_field(class,
			   intern_format("%.*spid", joint ? (int)(joint + 1 - comm) : 0, comm));
}

/* Whether a string is the name of a device, or of one of the kernel's reasons or operations. */
static bool is_about_hardware(const struct event_class *class, const struct field *field)
{
	return class_fits(class, "irq:*") || class_fits(class, "ipi:*") ||
	       class_fits(class, "power:*") ||
	       (class_fits(class, "block:*") && streq(field->name, "rwbs"));
}

static void find_name_fields(struct anonymous *a, const struct event_class *class)
{
	struct name_fields found = {
		.flags = class_field(class, "common_flags"),
		.renames = streq(class->name, "task:name") || streq(class->name, "task:exec"),
	};
	bool is_tracepoint = class_field(class, "common_pid");

	vec_each(field, &class->fields) {
		bool is_command = ends_with(field->name, "comm");
		/* These are a system call's registers. */
		bool is_numbers =
			field->kind == FIELD_NUMBER ||
			(class_fits(class, "raw_syscalls:*") && streq(field->name, "args"));

		if (is_tracepoint && !is_numbers &&
		    (is_command || !is_about_hardware(class, field)))
			vec_push(&found.fields,
				 (struct name_field){ field, tid_beside(class, field->name),
						      is_command });
	}
	if (found.fields.n || found.renames)
		map_put_ptr(&a->name_fields, (uintptr_t) class,
			    memcpy(NEW(struct name_fields), &found, sizeof(found)));
}

struct map *anonymous_pseudonyms(struct model *model)
{
	model->anonymous = model->anonymous ?: NEW(struct anonymous);
	return &model->anonymous->pseudonyms;
}

void anonymous_start(struct model *model)
{
	struct anonymous *a =
		container_of(anonymous_pseudonyms(model), struct anonymous, pseudonyms);
	bool has_program = model->relay;

	a->apart = model->relay ? model->nodes.at[0]->number : 0;

	vec_each(each, &model->nodes) {
		struct node *node = *each;

		node->host = node->name = intern_format("node-%u", node->number);
		has_program |= !!node->program.name;
		if (node->accounts.quota.cgroup)
			node->accounts.quota.cgroup = intern(HIDDEN);
		vec_each(thread, &node->threads) {
			(*thread)->name = shown_name(a, *thread, (*thread)->name);
			(*thread)->comm = shown_name(a, *thread, (*thread)->comm);
		}
		/*
		 * Pseudonyms are numbered now, so that they do not depend on what is drawn or
		 * printed.
		 */
		vec_each(naming, &node->program.namings)
			shown_name(a, naming->process->leader, naming->name);
		vec_each(class, &node->classes)
			find_name_fields(a, *class);
	}
	if (!has_program)
		diag_warn("no program is known, so --anonymize hides your own commands too\n"
			  "  Name yours with --program.");
}

static const char *shown_command(struct anonymous *a, const struct step *step,
				 const struct name_field *name_field)
{
	const char *name = field_name(name_field->text, step->event);
	const struct thread *thread = step->thread;

	if (name_field->tid) {
		s32 tid = (s32)field_number(name_field->tid, step->event);

		if (!tid && fnmatch("swapper*", name, 0) == 0)
			return name;
		return shown_name(a, node_kernel_thread(step->node, NULL, tid), name);
	}
	return shown_name(a, thread && thread->comm == name ? thread : NULL, name);
}

/* What an interrupt does is not the doing of the thread that it hits. */
static bool is_programs_doing(const struct step *step, const struct name_fields *name_fields)
{
	return step->thread && thread_in_program(step->thread) &&
	       !(name_fields->flags &&
		 (field_number(name_fields->flags, step->event) & IN_INTERRUPT));
}

static void overwrite(struct anonymous *a, const struct field *field, const char *text)
{
	struct bytes old = field_bytes(field, &a->event);
	size_t size = strlen(text) + 1, end = a->payload.n;
	size_t base = field->kind == FIELD_LOCATOR ? 0 : field->offset + field->size;

	if (field->kind == FIELD_CHARS && !field->size) /* runs to the end of the payload */
		old.size = end - field->offset;
	if (old.size) {
		char *at = (char *)a->payload.at + (old.at - a->event.data);

		memset(at, 0, old.size);
		memcpy(at, text, MIN(size, old.size) - 1);
	}
	if (field->kind == FIELD_CHARS || size <= old.size || end + size > UINT16_MAX ||
	    field->size != sizeof(u32))
		return;

	u32 locator = size << 16 | (end - base);

	memcpy(a->payload.at + field->offset, &locator, sizeof(locator));
	buffer_add(&a->payload, text, size);
	a->event.data = a->payload.at;
	a->event.size = a->payload.n;
}

void anonymous_hide_names(struct step *step)
{
	struct anonymous *a = step->node->model->anonymous;
	const struct name_fields *name_fields =
		map_ptr(&a->name_fields, (uintptr_t)step->event->class);

	if (!name_fields)
		return;
	a->payload.n = 0;
	buffer_add(&a->payload, step->event->data,
		   name_fields->renames ? sizeof(struct task_payload) : step->event->size);
	a->event = *step->event;
	a->event.data = a->payload.at;
	if (name_fields->renames) {
		struct task_payload *task = (void *)a->payload.at;

		task->name = shown_name(a, step->thread, task->name);
	}
	vec_each(name_field, &name_fields->fields)
		if (name_field->is_command)
			overwrite(a, name_field->text, shown_command(a, step, name_field));
		else if (!is_programs_doing(step, name_fields))
			overwrite(a, name_field->text, HIDDEN);
	step->event = &a->event;
}

void anonymous_free(struct model *model)
{
	struct anonymous *a = model->anonymous;

	if (!a)
		return;
	map_each(slot, &a->name_fields)
		vec_free(&((struct name_fields *)slot->ptr)->fields);
	map_free_all(&a->name_fields);
	map_free(&a->pseudonyms);
	vec_free(&a->payload);
	free(a);
}
