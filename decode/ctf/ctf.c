#include "decode/ctf/ctf.h"

#include "lib/diag.h"
#include "lib/map.h"
#include "lib/intern.h"

const char *ctf_fact(const struct ctf_facts *facts, const char *key)
{
	vec_each(entry, &facts->env) {
		const char *rest = skip_prefix(*entry, key);

		if (rest && *rest == '=')
			return rest + 1;
	}
	return NULL;
}

#ifndef HAVE_BABELTRACE2

int ctf_read(const char *folder, struct ctf_visitor *visitor)
{
	(void)visitor;
	return fail("%s is a CTF trace, and this pt-report was built without libbabeltrace2\n"
		    "  Install it (apt install libbabeltrace2-dev), then run make clean and make.",
		    folder);
}

int ctf_describe(const char *folder, struct ctf_facts *facts)
{
	(void)facts;
	return ctf_read(folder, NULL);
}

#else
#include <pthread.h>

#include "decode/ctf/layout.h"
#include "decode/ctf/links.h"
#include "lib/sys.h"

/*
 * libbabeltrace2 is not thread-safe, and a plugin is loaded for the whole process. So all
 * conversions share one plugin, and take turns at using the library.
 */
static struct {
	pthread_mutex_t lock;
	const bt_plugin *plugin; /* NULL until it is first needed */
} library = { PTHREAD_MUTEX_INITIALIZER };

struct reader {
	const char *folder;
	char *links; /* a temporary folder that is read in its place, or NULL */
	struct ctf_facts *facts; /* if only the metadata is wanted; else NULL */
	struct ctf_visitor *visitor;
	struct map layouts; /* by libbabeltrace2's class */
	struct ctf_stream stream;
	bool in_stream, described;
	buffer payload;
	int err;
};

/* The deepest cause is the one that names the fault. */
static int refuse(const char *folder)
{
	const bt_error *error = bt_current_thread_take_error();
	const bt_error_cause *cause = error && bt_error_get_cause_count(error)
					      ? bt_error_borrow_cause_by_index(error, 0)
					      : NULL;

	diag_error("%s cannot be read as CTF: %.200s\n  Copy the trace again, or record again.",
		   folder, cause ? bt_error_cause_get_message(cause) : "its metadata is damaged");
	if (error)
		bt_error_release(error);
	return -1;
}

static void describe(struct reader *r, const bt_stream *stream)
{
	const bt_trace *trace = bt_stream_borrow_trace_const(stream);
	const bt_clock_class *clock = bt_stream_class_borrow_default_clock_class_const(
		bt_stream_borrow_class_const(stream));
	int64_t seconds = 0;
	uint64_t ns = 0;

	for (u64 i = 0; i < bt_trace_get_environment_entry_count(trace); i++) {
		const bt_value *value;
		const char *key;

		bt_trace_borrow_environment_entry_by_index_const(trace, i, &key, &value);
		if (bt_value_is_string(value))
			strings_add(&r->facts->env, "%s=%s", key, bt_value_string_get(value));
		else
			strings_add(&r->facts->env, "%s=%lld", key,
				    (s64)bt_value_integer_signed_get(value));
	}
	if (clock)
		bt_clock_class_get_offset(clock, &seconds, &ns);
	r->facts->clock_offset = (s64)(seconds * NS_PER_S + ns);
	r->described = true;
}

/* Every kind of event is declared, since views ask what was recorded and not only what happened. */
static void begin_stream(struct reader *r, const bt_stream *stream)
{
	const bt_stream_class *class = bt_stream_borrow_class_const(stream);
	const char *file = strrchr(bt_stream_get_name(stream) ?: "", '/');

	r->stream = (struct ctf_stream){ intern_format("%s%s", r->folder, file ?: ""),
					 bt_stream_class_get_id(class), NO_ID };
	if (r->facts) {
		describe(r, stream);
		return;
	}
	if (!bt_stream_class_borrow_default_clock_class_const(class))
		r->err = fail("%s has no timestamps\n  Name a trace written by Nanos6.", r->folder);
	for (u64 i = 0; i < bt_stream_class_get_event_class_count(class); i++) {
		const bt_event_class *kind =
			bt_stream_class_borrow_event_class_by_index_const(class, i);

		if (!map_ptr(&r->layouts, (uintptr_t)kind))
			map_put_ptr(&r->layouts, (uintptr_t)kind, ctf_layout_new(kind, r->visitor));
	}
}

static void begin_packet(struct reader *r, const bt_packet *packet)
{
	const bt_field *context = bt_packet_borrow_context_field_const(packet);
	const bt_field *cpu =
		context ? bt_field_structure_borrow_member_field_by_name_const(context, "cpu_id")
			: NULL;

	if (r->in_stream)
		return;
	if (cpu && bt_field_get_class_type(cpu) == BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER)
		r->stream.cpu = (s64)bt_field_integer_unsigned_get_value(cpu);
	r->visitor->begin(r->visitor, &r->stream);
	r->in_stream = true;
}

static void take_event(struct reader *r, const bt_message *message)
{
	const bt_event *from = bt_message_event_borrow_event_const(message);
	const struct ctf_layout *layout =
		map_ptr(&r->layouts, (uintptr_t)bt_event_borrow_class_const(from));

	ctf_flatten(layout, from, &r->payload);
	r->err = r->visitor->event(
		r->visitor,
		&(struct event){
			.time = bt_clock_snapshot_get_value(
				bt_message_event_borrow_default_clock_snapshot_const(message)),
			.class = layout->class,
			.data = r->payload.at,
			.size = r->payload.n });
}

static void take_message(struct reader *r, const bt_message *message)
{
	bt_message_type type = bt_message_get_type(message);

	if (likely(type == BT_MESSAGE_TYPE_EVENT) && r->in_stream)
		take_event(r, message);
	else if (type == BT_MESSAGE_TYPE_STREAM_BEGINNING)
		begin_stream(r, bt_message_stream_beginning_borrow_stream_const(message));
	else if (type == BT_MESSAGE_TYPE_PACKET_BEGINNING)
		begin_packet(r, bt_message_packet_beginning_borrow_packet_const(message));
}

/* Each stream has a sink of its own, so that a stream that breaks off does not end the others. */
static bt_graph_simple_sink_component_consume_func_status consume(bt_message_iterator *iterator,
								  void *data)
{
	bt_message_iterator_next_status status = BT_MESSAGE_ITERATOR_NEXT_STATUS_OK;
	struct reader *r = data;

	r->stream.path = r->folder;
	while (!r->err && !r->described && status == BT_MESSAGE_ITERATOR_NEXT_STATUS_OK) {
		bt_message_array_const messages;
		uint64_t count = 0;

		status = bt_message_iterator_next(iterator, &messages, &count);
		for (u64 i = 0; status == BT_MESSAGE_ITERATOR_NEXT_STATUS_OK && i < count; i++) {
			if (!r->err && !r->described)
				take_message(r, messages[i]);
			bt_message_put_ref(messages[i]);
		}
	}
	bt_current_thread_clear_error();
	r->stream.broken = status < 0;
	if (r->visitor && !r->err && (r->in_stream || r->stream.broken))
		r->visitor->end(r->visitor, &r->stream);
	r->in_stream = false;
	return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END;
}

static const bt_component_source *add_source(bt_graph *graph, const bt_plugin *plugin,
					     const char *folder)
{
	const bt_component_source *source = NULL;
	bt_value *params = bt_value_map_create(), *inputs;

	if (params && !bt_value_map_insert_empty_array_entry(params, "inputs", &inputs) &&
	    !bt_value_array_append_string_element(inputs, folder))
		bt_graph_add_source_component(
			graph, bt_plugin_borrow_source_component_class_by_name_const(plugin, "fs"),
			"source", params, BT_LOGGING_LEVEL_NONE, &source);
	bt_value_put_ref(params);
	return source;
}

static bool run_graph(struct reader *r, bt_graph *graph, const bt_plugin *plugin)
{
	const bt_component_source *source = add_source(graph, plugin, r->links ?: r->folder);
	u64 streams = source ? bt_component_source_get_output_port_count(source) : 0;

	for (u64 i = 0; i < streams; i++) {
		const bt_component_sink *sink;

		if (bt_graph_add_simple_sink_component(graph, intern_format("sink %llu", i), NULL,
						       consume, NULL, r, &sink) ||
		    bt_graph_connect_ports(
			    graph, bt_component_source_borrow_output_port_by_index_const(source, i),
			    bt_component_sink_borrow_input_port_by_index_const(sink, 0), NULL))
			return false;
	}
	return source && (!streams || bt_graph_run(graph) == BT_GRAPH_RUN_STATUS_OK);
}

/* The binary tarball brings its own plugin, which fits the library that it brings. */
static const bt_plugin *find_plugin(void)
{
	char *bundled = installed_file("lib/ptprv/bundled/babeltrace-plugin-ctf.so");
	const bt_plugin *plugin = NULL;
	const bt_plugin_set *set = NULL;

	if (!bundled) {
		bt_plugin_find("ctf", true, false, true, true, false, &plugin);
	} else if (bt_plugin_find_all_from_file(bundled, false, &set) ==
		   BT_PLUGIN_FIND_ALL_FROM_FILE_STATUS_OK) {
		plugin = bt_plugin_set_borrow_plugin_by_index_const(set, 0);
		bt_plugin_get_ref(plugin);
		bt_plugin_set_put_ref(set);
	}
	free(bundled);
	return plugin;
}

static int run_with(struct reader *r, const bt_plugin *plugin)
{
	if (!plugin)
		return fail("%s is a CTF trace, and libbabeltrace2 finds no plugin for that\n"
			    "  Install babeltrace2, or set BABELTRACE_PLUGIN_PATH.",
			    r->folder);

	bt_graph *graph = bt_graph_create(0);

	r->links = ctf_links_make(r->folder);
	if (!graph || !run_graph(r, graph, plugin))
		r->err = refuse(r->folder);
	bt_graph_put_ref(graph);
	ctf_links_remove(r->links);
	map_each(slot, &r->layouts)
		ctf_layout_free(slot->ptr);
	map_free(&r->layouts);
	vec_free(&r->payload);
	return r->err;
}

static int run(struct reader *r)
{
	pthread_mutex_lock(&library.lock);
	if (!library.plugin)
		library.plugin = find_plugin();

	int err = run_with(r, library.plugin);

	pthread_mutex_unlock(&library.lock);
	return err;
}

int ctf_describe(const char *folder, struct ctf_facts *facts)
{
	struct reader r = { folder, .facts = facts };

	if (run(&r))
		return -1;
	if (r.described)
		return 0;
	return fail(
		"%s holds no events\n  Unpack its streams if they are compressed, or record again.",
		folder);
}

int ctf_read(const char *folder, struct ctf_visitor *visitor)
{
	return run(&(struct reader){ folder, .visitor = visitor });
}

#endif
