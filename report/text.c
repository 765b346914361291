#include "report/text.h"

#include <errno.h>
#include <stdio.h>

#include "lib/diag.h"
#include "lib/escape.h"
#include "lib/intern.h"
#include "lib/print.h"
#include "lib/sys.h"
#include "model/space.h"
#include "views/kernel/syscall_names.h"

#define WORTH_WRITING (64 * KIB)
#define COMM_WIDTH 16
#define CLASS_WIDTH 7

static void flush(struct text *text)
{
	if (!text->failed && write_all(text->fd, text->out.at, text->out.n)) {
		diag_error("cannot write to standard output: %s", strerror(errno));
		text->failed = true;
	}
	text->out.n = 0;
}

static void add_name(struct text *text, const char *name, int width)
{
	text->detail.n = 0;
	buffer_add_name(&text->detail, name);
	print_padded(&text->out, buffer_text(&text->detail), text->detail.n, width);
}

static void add_comm(struct text *text, const struct step *step)
{
	char unnamed[sizeof(":-2147483648")];
	const char *comm = step->thread ? step->thread->comm : NULL;

	if (!comm && step->event->tid) {
		snprintf(unnamed, sizeof(unnamed), ":%d", step->event->tid);
		comm = unnamed;
	}
	add_name(text, comm ?: "swapper", COMM_WIDTH);
}

static void add_origin(buffer *out, const struct event *event)
{
	u64 time = event->time + event->skew;

	print_after(out, " ", (s32)event->pid, .width = 5, .is_signed = true);
	print_after(out, "/", (s32)event->tid, .width = -5, .is_signed = true);
	print_after(out, " [", (s32)event->cpu, .width = 3, .is_signed = true, .zeros = true);
	print_after(out, "] ", time / NS_PER_S, .width = 9);
	print_after(out, ".", time % NS_PER_S, .width = 9, .zeros = true);
	print_text(out, " ");
}

static void add_place(buffer *out, u64 address, struct place place)
{
	print_after(out, "", address, .width = 16, .hex = true);
	print_text(out, " ");
	buffer_add_name(out, place.function ?: "[unknown]");
	print_text(out, " (");
	buffer_add_name(out, place.object ?: "[unknown]");
	print_text(out, ")");
}

static void add_frame(buffer *out, struct model *model, u64 address, const struct code_site *site)
{
	print_text(out, "\t");
	add_place(out, address,
		  (struct place){ space_name(model, site->symbol),
				  site->inlined_in ? "inlined" : site->object });
	if (site->line) {
		print_text(out, " ");
		buffer_add_name(out, site->line);
	}
	vec_push(out, '\n');
}

/* As in perf script, a frame's line begins with a tab, and an empty line ends the stack. */
static void add_stack(struct text *text, const struct step *step)
{
	static const struct code_site unknown;
	const struct call_stack *stack = text->stack;

	space_unwind(text->stack, step->event, step->thread);
	for (const struct call_frame *frame = stack->frames; frame < stack->frames + stack->n;
	     frame++)
		for (const struct code_site *site = frame->site ?: &unknown; site;
		     site = site->inlined_in)
			add_frame(&text->out, step->node->model, frame->address, site);
	print_text(&text->out, stack->end == STACK_CUT ? "\t[cut short]\n\n" : "\n");
}

/* Samples, tracepoints and PT; not what is recorded beside them, such as marks and counters. */
static bool is_from_kernel(const struct event_class *class)
{
	return (class->flags & (CLASS_ON_CPU | CLASS_LOCATED)) && !(class->flags & CLASS_SILENT);
}

void text_start(struct text *text, int fd, const struct model *model, bool with_stacks)
{
	text->fd = fd;
	text->stack = with_stacks ? NEW(struct call_stack) : NULL;
	text->switches = true;
	text->call_entry = intern("raw_syscalls:sys_enter");
	text->call_exit = intern("raw_syscalls:sys_exit");
	vec_each(node, &model->nodes)
		vec_each(class, &(*node)->classes)
			if ((*class)->occurs && is_from_kernel(*class))
				text->switches = false;
}

static void describe_switch(const struct switch_payload *sw, buffer *out)
{
	buffer_printf(out, "%s%s", sw->out ? "out" : "in", sw->preempted ? " preempted" : "");
	if (sw->other_tid != NO_ID)
		buffer_printf(out, " %s: %d/%d", sw->out ? "next" : "prev", sw->other_pid,
			      sw->other_tid);
}

/* Returns what follows the kernel's text, which is nothing for a number that has no name. */
static const char *call_suffix(const struct node *node, bool narrow, s32 number)
{
	const char *name = syscall_name(node->arch, narrow, number);

	return skip_prefix(name, "syscall ") ? "" : intern_format(" [%s]", name);
}

static void add_call_name(struct text *text, const struct step *step)
{
	const struct event_class *class = step->event->class;
	const struct field *id = map_ptr(&text->call_numbers, (uintptr_t) class);

	if (unlikely(!id)) {
		id = class_field(class, "id");
		if (!id)
			return;
		map_put_ptr(&text->call_numbers, (uintptr_t) class, id);
	}

	s32 number = (s32)field_number(id, step->event);
	bool narrow = step->thread && step->thread->process->narrow;
	u64 key = key_pair(step->node->number * 2 + narrow, number);
	const char *suffix = map_ptr(&text->call_suffixes, key);

	if (unlikely(!suffix)) {
		suffix = call_suffix(step->node, narrow, number);
		map_put_ptr(&text->call_suffixes, key, suffix);
	}
	print_text(&text->out, suffix);
}

static bool is_in_part(const struct step *step)
{
	const struct model *model = step->node->model;

	return !model->timeline.muted &&
	       selection_has(&model->selection->cpus, step->cpu ? step->cpu->number : NO_ID) &&
	       selection_has(&model->selection->pids,
			     step->thread ? step->thread->process->pid : step->event->pid);
}

void text_print(struct text *text, const struct step *step)
{
	const struct event *event = step->event;
	const struct event_class *class = event->class;
	buffer *out = &text->out;
	bool is_switch = text->switches && streq(class->name, "task:switch");

	if (((class->flags & CLASS_SILENT) && !is_switch) || event->silent)
		return;
	if (!is_in_part(step))
		return;
	text->lines++;
	add_comm(text, step);
	add_origin(out, event);
	add_name(text, is_switch ? "switch" : class->name, CLASS_WIDTH);
	print_text(out, ": ");

	text->detail.n = 0;
	if (is_switch)
		describe_switch(step_payload(step, struct switch_payload), &text->detail);
	else if (class->describe)
		class->describe(event, &text->detail);
	vec_reserve(out, text->detail.n * ESCAPE_GROWTH);
	out->n =
		(u8 *)escape((char *)out->at + out->n, buffer_text(&text->detail), text->detail.n) -
		out->at;
	if (class->name == text->call_entry || class->name == text->call_exit)
		add_call_name(text, step);
	if (class->flags & CLASS_LOCATED) {
		if (text->detail.n)
			vec_push(out, ' ');
		add_place(out, event->ip, space_function(step->node, step->thread, event->ip));
	}
	vec_push(out, '\n');
	if (unlikely(text->stack) && (class->flags & CLASS_STACKED))
		add_stack(text, step);
	if (out->n >= WORTH_WRITING)
		flush(text);
}

int text_finish(struct text *text)
{
	flush(text);
	free(text->stack);
	vec_free(&text->out);
	vec_free(&text->detail);
	map_free(&text->call_numbers);
	map_free(&text->call_suffixes);
	return text->failed ? -1 : 0;
}
