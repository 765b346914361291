#include "decode/perf/tracepoint/formats.h"

#include <event-parse.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#include "decode/perf/tracepoint/guards.h"
#include "decode/perf/tracepoint/template.h"
#include "lib/map.h"
#include "lib/intern.h"

#define TRACING_MAGIC "\x17\x08\x44tracing"
#define FORMAT_LIMIT (256 * KIB)
/*
 * A limit on the number of fields times the bytes of text, which bounds time and memory. All the
 * formats of a kernel come to 20 MiB.
 */
#define WORK_LIMIT (256 * MIB)
#define PAYLOAD_LIMIT (64 * KIB)
#define CHECK_US 250000 /* of CPU time, so that a busy machine fails no format */
#define CHECK_FAILURES 16 /* after so many crashes, no further format is checked or used */
#define CHECK_AT_ONCE 256 /* with more formats than this, most will have no events */
#define ARG_DEPTH 16

/*
 * libtraceevent trusts offsets, so it gets a copy of each event with room for any offset of 16
 * bits. It is told that all of that room is the event, because it gives a negative length to a
 * field that starts past the event's end.
 */
#define CLAIMED_SIZE (3 * PAYLOAD_LIMIT)
#define SCRATCH_SIZE (4 * PAYLOAD_LIMIT)
_Static_assert(SCRATCH_SIZE > 2 * PAYLOAD_LIMIT + GUARD_MASK * sizeof(u64), "and for any array");

struct format {
	struct formats *owner;
	const char *system, *name;
	struct bytes text;
	struct tep_event *event; /* once parsed */
	struct template *template;
};

typedef VEC(struct format *) format_list;

struct formats {
	struct map by_id;
	struct checked_formats *checked;
	struct tep_handle *tep;
	guard_list guards;
	VEC(struct template *) templates;
	struct bytes printk;
	unsigned checks, failures;
	u64 work;
	struct trace_seq seq;
	u8 *scratch;
};

/*
 * libtraceevent's parser keeps its input in global variables, so only one thread of the process may
 * parse at a time. Printing an event uses only the handle that it was parsed with.
 */
static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER;

struct formats *formats_new(struct checked_formats *checked)
{
	struct formats *f = NEW(struct formats);

	f->checked = checked;
	pthread_mutex_lock(&parser_lock);
	tep_set_loglevel(TEP_LOG_NONE);
	pthread_mutex_unlock(&parser_lock);
	f->tep = tep_alloc();
	tep_set_long_size(f->tep, sizeof(u64));
	return f;
}

void formats_free(struct formats *f)
{
	if (f->scratch)
		trace_seq_destroy(&f->seq);
	free(f->scratch);
	vec_each(template, &f->templates)
		template_free(*template);
	vec_free(&f->templates);
	guards_remove(&f->guards);
	tep_free(f->tep);
	map_free_all(&f->by_id);
	free(f);
}

static struct bytes take_line(struct bytes *text)
{
	const u8 *end = text->size ? memchr(text->at, '\n', text->size) : NULL;
	struct bytes line = take(text, end ? (size_t)(end - text->at) : text->size);

	take(text, !!end);
	return line;
}

static const char *take_value(struct bytes *text, const char *key)
{
	struct bytes line = take_line(text);

	if (!bytes_begin_with(line, key))
		return NULL;
	take(&line, strlen(key));
	return intern_n(line.at, line.size);
}

void formats_add(struct formats *f, const char *system, struct bytes text)
{
	struct bytes rest = text;
	const char *name = take_value(&rest, "name: "), *number = take_value(&rest, "ID: ");
	u64 id = number ? strtoull(number, NULL, 10) : 0;

	if (!name || !id || map_get(&f->by_id, id))
		return;

	struct format *format = NEW(struct format);

	*format = (struct format){ f, intern(system), intern_format("%s:%s", system, name), text };
	map_put_ptr(&f->by_id, id, format);
}

static void add_system(struct formats *f, const char *system, struct bytes *data)
{
	for (u32 count = take32(data); count && !data->overrun; count--)
		formats_add(f, system, take(data, take64(data)));
}

bool formats_add_tracing_data(struct formats *f, struct bytes data)
{
	if (!bytes_begin_with(take(&data, strlen(TRACING_MAGIC)), TRACING_MAGIC))
		return false;
	take_string(&data); /* version */

	struct bytes machine = take(&data, 2); /* big-endian?, size of long */

	if (machine.size && machine.at[1] == sizeof(u32))
		tep_set_long_size(f->tep, sizeof(u32));
	take32(&data); /* page size */
	for (int header = 0; header < 2; header++) { /* of ftrace's own buffer */
		take_string(&data);
		take(&data, take64(&data));
	}
	add_system(f, "ftrace", &data);
	for (u32 count = take32(&data); count && !data.overrun; count--)
		add_system(f, take_string(&data), &data);
	take(&data, take32(&data)); /* kallsyms */
	f->printk = take(&data, take32(&data));
	return !data.overrun;
}

const char *formats_name(const struct formats *f, u64 id)
{
	const struct format *format = map_ptr(&f->by_id, id);

	return format ? format->name : NULL;
}

/* Lines like `0xffffffff81e0 : "text"` say what a field that points at a string means. */
static void prepare_printing(struct formats *f)
{
	f->scratch = xcalloc(1, SCRATCH_SIZE);
	trace_seq_init(&f->seq);
	while (f->printk.size) {
		struct bytes line = take_line(&f->printk);
		char *copy = xstrndup((const char *)line.at, line.size), *rest;
		u64 address = strtoull(copy, &rest, 16);
		const char *text = skip_prefix(rest, " : ");

		if (text && strlen(text) >= sizeof("\"..\""))
			tep_register_print_string(f->tep, text, address);
		free(copy);
	}
}

/* Prints the payload of @size bytes in the scratch space, and clears that space again. */
static void print(struct format *format, u32 size)
{
	struct formats *f = format->owner;
	struct tep_record record = { .data = f->scratch, .size = CLAIMED_SIZE };
	u16 id = format->event->id;

	memcpy(f->scratch, &id, sizeof(id));
	trace_seq_reset(&f->seq);
	tep_print_event(f->tep, &f->seq, &record, "%s", TEP_PRINT_INFO);
	memset(f->scratch, 0, MAX(size, sizeof(id)));
}

static void describe(const struct event *event, buffer *out)
{
	struct format *format = event->class->source;
	struct formats *f = format->owner;

	if (template_print(format->template, event, out))
		return;
	if (!f->scratch)
		prepare_printing(f);
	memcpy(f->scratch, event->data, event->size);
	print(format, event->size);

	struct bytes text = bytes_at(f->seq.buffer, f->seq.len);

	text.size -= text.size && text.at[text.size - 1] == '\n';
	buffer_add(out, text.at, text.size);
	template_remember(format->template, event, text);
}

static bool fields_fit(const struct tep_format_field *field)
{
	for (; field; field = field->next)
		if (!field->name || (u32)field->offset > PAYLOAD_LIMIT ||
		    (u32)field->size > PAYLOAD_LIMIT)
			return false;
	return true;
}

/* Some of Linux 7's formats name the common pid as C does, which libtraceevent cannot read. */
static buffer respelled(struct bytes text)
{
	static const char theirs[] = "REC->ent.pid", ours[] = "REC->common_pid";
	buffer out = { 0 };

	for (const u8 *at; (at = memmem(text.at, text.size, theirs, strlen(theirs)));) {
		buffer_add(&out, text.at, at - text.at);
		buffer_add(&out, ours, strlen(ours));
		take(&text, at - text.at + strlen(theirs));
	}
	buffer_add(&out, text.at, text.size);
	return out;
}

static bool parse(struct format *format)
{
	struct tep_event *event = NULL;
	buffer text = respelled(format->text);

	pthread_mutex_lock(&parser_lock);
	tep_parse_format(format->owner->tep, &event, (const char *)text.at, text.n, format->system);
	pthread_mutex_unlock(&parser_lock);
	vec_free(&text);
	format->event = event;
	if (!event)
		return false;
	format->template = template_new(event);
	vec_push(&format->owner->templates, format->template);
	guards_add(&format->owner->guards, event);
	return event->format.common_fields && fields_fit(event->format.common_fields) &&
	       fields_fit(event->format.fields);
}

static _Noreturn void check_in_child(struct formats *f, const format_list *formats,
				     unsigned seconds)
{
	static const u8 fillings[] = { 0x00, 0x01, 0xff };
	int null = open("/dev/null", O_WRONLY);
	sigset_t none;

	dup2(null, STDOUT_FILENO);
	dup2(null, STDERR_FILENO);
	for (int number = 1; number < SIGRTMIN; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	alarm(seconds);
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = CHECK_US }, NULL);
	if (!f->scratch)
		prepare_printing(f);
	vec_each(format, formats) {
		if (!parse(*format))
			_exit(EXIT_FAILURE);
		for (size_t i = 0; i < COUNT(fillings); i++) {
			memset(f->scratch, fillings[i], KIB);
			print(*format, KIB);
		}
	}
	formats_free(f);
	_exit(EXIT_SUCCESS);
}

/* Returns the child's wait status. SIGALRM ends the child after so many @seconds. */
static int run_child(struct formats *f, const format_list *formats, unsigned seconds)
{
	int status = 0;

	/* The child must not inherit the parser while another thread is using it. */
	pthread_mutex_lock(&parser_lock);

	pid_t child = fork();

	pthread_mutex_unlock(&parser_lock);

	if (child == 0)
		check_in_child(f, formats, seconds);
	if (child > 0)
		waitpid(child, &status, 0);
	return status;
}

/*
 * libtraceevent can crash or spin on a damaged format, so a child process tries the formats first.
 * Returns the child's wait status.
 *
 * A child sleeps for ever on any lock that another thread held at the fork, and not every allocator
 * guards against that. Such a child says nothing about the formats, so another one is forked.
 */
static int check_formats(struct formats *f, const format_list *formats)
{
	for (unsigned seconds = 1;; seconds *= 2) {
		int status = run_child(f, formats, seconds);

		if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGALRM)
			return status;
	}
}

enum {
	UNCHECKED,
	SOUND,
	DAMAGED
};

static u64 checksum_of(const struct format *format)
{
	u32 seed = crc32(0, (const u8 *)format->system, strlen(format->system));

	return key_pair(format->text.size, crc32(seed, format->text.at, format->text.size));
}

/* As a rule all formats are sound, and a single child can show that. */
static void check_all_at_once(struct formats *f)
{
	format_list all = { 0 };

	map_each(slot, &f->by_id) {
		struct format *format = slot->ptr;

		if (format->text.size <= FORMAT_LIMIT &&
		    !map_get(&f->checked->results, checksum_of(format)))
			vec_push(&all, format);
	}
	if (check_formats(f, &all) == 0) {
		vec_each(format, &all)
			map_put(&f->checked->results, checksum_of(*format), SOUND);
	}
	vec_free(&all);
}

static bool is_safe(struct format *format)
{
	struct formats *f = format->owner;

	if (format->text.size > FORMAT_LIMIT || f->failures >= CHECK_FAILURES)
		return false;

	u64 key = checksum_of(format);

	pthread_mutex_lock(&f->checked->lock);
	if (map_get(&f->checked->results, key) == UNCHECKED && !f->checks++ &&
	    f->by_id.n <= CHECK_AT_ONCE)
		check_all_at_once(f);
	if (map_get(&f->checked->results, key) == UNCHECKED) {
		int status = check_formats(f, &(format_list){ &format, 1 });

		f->failures += WIFSIGNALED(status);
		map_put(&f->checked->results, key, status ? DAMAGED : SOUND);
	}

	bool is_sound = map_get(&f->checked->results, key) == SOUND;

	pthread_mutex_unlock(&f->checked->lock);
	return is_sound;
}

static bool mentions(const struct tep_print_arg *arg, const char *field, int depth)
{
	if (!arg || depth > ARG_DEPTH)
		return false;
	if (arg->type == TEP_PRINT_TYPE)
		return mentions(arg->typecast.item, field, depth + 1);
	if (arg->type == TEP_PRINT_OP)
		return mentions(arg->op.left, field, depth + 1);
	return arg->type == TEP_PRINT_FIELD && streq(arg->field.name, field);
}

/* Collects the table of a __print_flags() or __print_symbolic() about @field. */
static void find_meanings(struct field *field, const struct tep_print_arg *arg, int depth)
{
	const struct tep_print_flag_sym *entry = NULL;

	if (!arg || depth > ARG_DEPTH || field->meanings.n)
		return;
	if (arg->type == TEP_PRINT_OP) {
		find_meanings(field, arg->op.left, depth + 1);
		find_meanings(field, arg->op.right, depth + 1);
	} else if (arg->type == TEP_PRINT_FLAGS && mentions(arg->flags.field, field->name, 0)) {
		entry = arg->flags.flags;
	} else if (arg->type == TEP_PRINT_SYMBOL && mentions(arg->symbol.field, field->name, 0)) {
		entry = arg->symbol.symbols;
	}
	for (; entry && entry->value && entry->str; entry = entry->next) {
		char *end;
		u64 value = strtoull(entry->value, &end, 0);

		/* Old kernels print the names of enumerators, not their values. */
		if (end != entry->value && *entry->str)
			vec_push(&field->meanings, (struct meaning){ value, intern(entry->str) });
	}
}

static enum field_kind kind_of(const struct tep_format_field *field)
{
	if (field->flags & TEP_FIELD_IS_DYNAMIC)
		return field->flags & TEP_FIELD_IS_RELATIVE ? FIELD_RELATIVE_LOCATOR
							    : FIELD_LOCATOR;
	return field->flags & TEP_FIELD_IS_ARRAY ? FIELD_CHARS : FIELD_NUMBER;
}

static void add_fields(struct event_class *class, const struct tep_format_field *from)
{
	for (; from; from = from->next) {
		struct field *field = class_add_field(
			class, (struct field){ from->name, from->offset, from->size, kind_of(from),
					       from->flags & TEP_FIELD_IS_SIGNED });

		for (struct tep_print_arg *arg = from->event->print_fmt.args; arg; arg = arg->next)
			find_meanings(field, arg, 0);
	}
}

bool formats_apply(struct formats *f, u64 id, struct event_class *class)
{
	struct format *format = map_ptr(&f->by_id, id);

	if (!format || (!format->event && !(is_safe(format) && parse(format))))
		return false;

	const struct tep_format *fields = &format->event->format;
	u64 work = (fields->nr_common + fields->nr_fields) * format->text.size;

	if (work > WORK_LIMIT - f->work)
		return false;
	f->work += work;
	add_fields(class, fields->common_fields);
	add_fields(class, fields->fields);
	class->describe = describe;
	class->source = format;
	return true;
}
