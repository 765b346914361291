#include "decode/perf/tracepoint/guards.h"

#define TEXT(number) #number
#define TEXT_OF(macro) TEXT(macro)

#define WIDTH_DIGITS 3

/* An expression that takes the place of an argument, and has the original as its operand. */
struct guard {
	struct tep_print_arg *place;
	struct tep_print_arg original, other;
	struct tep_print_arg nothing; /* the left operand of a unary operator */
};

static struct tep_print_arg operation(char *op, struct tep_print_arg *left,
				      struct tep_print_arg *right)
{
	return (struct tep_print_arg){ .type = TEP_PRINT_OP, .op = { op, 0, left, right } };
}

static struct guard *wrap(guard_list *guards, struct tep_print_arg *arg, char *op)
{
	struct guard *guard = NEW(struct guard);

	*guard = (struct guard){ arg, *arg };
	*arg = operation(op, &guard->original, &guard->other);
	arg->next = guard->original.next;
	vec_push(guards, guard);
	return guard;
}

/* x becomes x & GUARD_MASK. */
static void keep_small(guard_list *guards, struct tep_print_arg *arg)
{
	wrap(guards, arg, "&")->other =
		(struct tep_print_arg){ .type = TEP_PRINT_ATOM, .atom = { TEXT_OF(GUARD_MASK) } };
}

/* x becomes x + !x. */
static void keep_from_zero(guard_list *guards, struct tep_print_arg *arg)
{
	struct guard *guard = wrap(guards, arg, "+");

	guard->nothing.type = TEP_PRINT_NULL;
	guard->other = operation("!", &guard->nothing, &guard->original);
}

static bool guard_arg(guard_list *guards, struct tep_print_arg *arg);

static bool guard_length(guard_list *guards, struct tep_print_arg *arg)
{
	if (!guard_arg(guards, arg))
		return false;
	keep_small(guards, arg);
	return true;
}

static bool is_array(const struct tep_print_arg *arg)
{
	return arg && (arg->type == TEP_PRINT_FIELD || arg->type == TEP_PRINT_DYNAMIC_ARRAY);
}

static bool guard_operation(guard_list *guards, struct tep_print_arg_op *op)
{
	if (!op->op || !guard_arg(guards, op->left) || !guard_arg(guards, op->right))
		return false;
	if (*op->op == '[')
		keep_small(guards, op->right);
	else if (*op->op == '/' || *op->op == '%')
		keep_from_zero(guards, op->right);
	return *op->op != '?' || op->right->type == TEP_PRINT_OP;
}

/* Returns false if @arg cannot be made safe. It recurses no deeper than the parser has. */
static bool guard_arg(guard_list *guards, struct tep_print_arg *arg)
{
	if (!arg)
		return false;
	switch (arg->type) {
	case TEP_PRINT_FLAGS:
		return guard_arg(guards, arg->flags.field);
	case TEP_PRINT_SYMBOL:
		return guard_arg(guards, arg->symbol.field);
	case TEP_PRINT_TYPE:
		return guard_arg(guards, arg->typecast.item);
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		return is_array(arg->hex.field) && guard_length(guards, arg->hex.size);
	case TEP_PRINT_INT_ARRAY:
		return is_array(arg->int_array.field) &&
		       guard_length(guards, arg->int_array.count) &&
		       guard_arg(guards, arg->int_array.el_size);
	case TEP_PRINT_OP:
		return guard_operation(guards, &arg->op);
	default:
		return true;
	}
}

/* Guards one conversion, whose text begins after its %, and moves past it and its arguments. */
static bool guard_conversion(guard_list *guards, const char **text, struct tep_print_arg **args)
{
	const char *start = *text, *end = start + strspn(start, "#hlLzZ.*-0123456789");
	size_t stars = 0;

	*text = end + !!*end;
	for (const char *c = start; c < end; c++) {
		if (strspn(c, "0123456789") > WIDTH_DIGITS || (*end == 's' && strchr("lLzZ", *c)))
			return false;
		stars += *c == '*';
	}
	if (stars > 1 || (stars && !guard_length(guards, *args)))
		return false;
	if (stars)
		*args = (*args)->next;
	if (!*end || !strchr("pduixXos", *end))
		return !stars;
	if (!guard_arg(guards, *args))
		return false;
	*args = (*args)->next;
	return true;
}

static bool guard_format(guard_list *guards, const char *text, struct tep_print_arg *args)
{
	while (*(text += strcspn(text, "%\\"))) {
		if (*text++ == '\\' || *text == '%')
			text += !!*text;
		else if (!guard_conversion(guards, &text, &args))
			return false;
	}
	return true;
}

void guards_add(guard_list *guards, struct tep_event *event)
{
	const struct tep_print_fmt *print = &event->print_fmt;

	/* bprint takes its format from wherever the event points. */
	if ((event->flags & (TEP_EVENT_FL_FAILED | TEP_EVENT_FL_ISBPRINT)) || !print->format ||
	    !guard_format(guards, print->format, print->args))
		event->flags |= TEP_EVENT_FL_FAILED;
}

void guards_remove(guard_list *guards)
{
	while (guards->n) {
		struct guard *guard = guards->at[--guards->n];

		*guard->place = guard->original;
		free(guard);
	}
	vec_free(guards);
}
