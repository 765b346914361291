#include "decode/gpu/entries.h"

#ifdef HAVE_JSON_C

#include <json.h>

#include "lib/intern.h"

#define SECONDS_LIMIT 1e6 /* up to which a double holds every nanosecond */
#define THREADS_PER_BLOCK_LIMIT 65536

static const char *shown(struct json_object *value)
{
	return json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN);
}

static bool is_number(const struct json_object *value)
{
	return json_object_is_type(value, json_type_double) ||
	       json_object_is_type(value, json_type_int);
}

static int need_number(const struct log_reader *r, const char *key, struct json_object *value)
{
	if (is_number(value))
		return 0;
	return log_fail(r, "\"%s\" has %.40s in place of a number", key, shown(value));
}

static bool to_ns(const struct json_object *value, u64 *ns)
{
	double seconds = json_object_get_double(value);
	bool fits = seconds >= 0 && seconds <= SECONDS_LIMIT;

	*ns = fits ? ((u64)(seconds * 2 * NS_PER_S) + 1) / 2 : 0;
	return fits;
}

static int take_time(const struct log_reader *r, const char *key, struct json_object *value,
		     u64 *ns)
{
	if (need_number(r, key, value))
		return -1;
	if (to_ns(value, ns))
		return 0;
	return log_fail(r, "\"%s\" has %.40s, which is not from 0 to %.0f seconds", key,
			shown(value), SECONDS_LIMIT);
}

static int take_count(const struct log_reader *r, const char *key, struct json_object *value,
		      u32 max, u32 *count)
{
	double number = json_object_get_double(value);

	if (need_number(r, key, value))
		return -1;
	if (!(number >= 0 && number <= max) || number != (u32)number)
		return log_fail(r, "\"%s\" has %.40s, which is no whole number from 0 to %u", key,
				shown(value), max);
	*count = (u32)number;
	return 0;
}

/* Leaves @count alone if there is no such key. */
static int find_count(const struct log_reader *r, struct json_object *entry, const char *key,
		      u32 max, u32 *count)
{
	struct json_object *value;

	return json_object_object_get_ex(entry, key, &value) ? take_count(r, key, value, max, count)
							     : 0;
}

static bool has(const struct json_object *entry, const char *key)
{
	return json_object_object_get_ex(entry, key, NULL);
}

static struct json_object *find_list(const struct log_reader *r, struct json_object *entry,
				     const char *key, size_t length)
{
	struct json_object *list = json_object_object_get(entry, key);

	if (!json_object_is_type(list, json_type_array))
		log_fail(r, "the entry has no list \"%s\"", key);
	else if (length != SIZE_MAX && json_object_array_length(list) != length)
		log_fail(r, "\"%s\" has %zu values instead of %zu", key,
			 json_object_array_length(list), length);
	else
		return list;
	return NULL;
}

/* Reads an interval from the first two times of a list of @length. */
static int find_interval(const struct log_reader *r, struct json_object *entry, const char *key,
			 size_t length, struct gpu_interval *time)
{
	struct json_object *list = find_list(r, entry, key, length);

	if (!list || take_time(r, key, json_object_array_get_idx(list, 0), &time->begin) ||
	    take_time(r, key, json_object_array_get_idx(list, 1), &time->end))
		return -1;
	return time->end < time->begin ? log_fail(r, "\"%s\" runs backwards", key) : 0;
}

/* Returns the interned text of a value, or NULL if that is empty. */
static const char *to_name(struct json_object *value)
{
	const char *text = json_object_get_string(value);

	return text && *text ? intern(text) : NULL;
}

int log_take_member(struct log_reader *r, const char *key, struct json_object *value)
{
	struct gpu_log *log = r->log;

	if (streq(key, "scenario_name"))
		log->scenario = to_name(value) ?: log->scenario;
	else if (streq(key, "label"))
		log->label = to_name(value) ?: log->label;
	else if (streq(key, "benchmark_name"))
		log->label = log->label ?: to_name(value);
	else if (streq(key, "PID"))
		return take_count(r, key, value, INT32_MAX, (u32 *)&log->pid);
	else if (streq(key, "TID"))
		return take_count(r, key, value, INT32_MAX, (u32 *)&log->tid);
	else if (streq(key, "thread_count"))
		return take_count(r, key, value, THREADS_PER_BLOCK_LIMIT, &r->default_threads);
	else if (streq(key, "release_time") && !(json_object_get_double(value) < 0))
		return take_time(r, key, value, &log->release_delay);
	return 0;
}

static int take_phases(const struct log_reader *r, struct json_object *entry,
		       struct gpu_iteration *iteration)
{
	static const char *const keys[PHASES] = { "copy_in_times", "execute_times",
						  "copy_out_times" };
	struct gpu_interval *phases = iteration->phases;

	for (size_t i = 0; i < PHASES; i++)
		iteration->has_phases |= has(entry, keys[i]);
	for (size_t i = 0; i < PHASES && iteration->has_phases; i++) {
		if (find_interval(r, entry, keys[i], 2, &phases[i]))
			return -1;
		if (i && phases[i].begin < phases[i - 1].end)
			return log_fail(r, "\"%s\" begins before \"%s\" ends", keys[i],
					keys[i - 1]);
	}
	if (iteration->has_phases && (phases[0].begin < iteration->whole.begin ||
				      phases[PHASES - 1].end > iteration->whole.end))
		return log_fail(r, "the phases do not lie within \"cpu_times\"");
	return 0;
}

static int take_iteration(struct log_reader *r, struct json_object *entry)
{
	struct gpu_log *log = r->log;
	struct gpu_iteration iteration = { 0 };

	if (find_interval(r, entry, "cpu_times", 2, &iteration.whole) ||
	    take_phases(r, entry, &iteration))
		return -1;
	if (log->iterations.n && iteration.whole.begin < vec_last(&log->iterations)->whole.end)
		return log_fail(r, "the iteration begins before the one above it ends");
	vec_push(&log->iterations, iteration);
	return 0;
}

static int take_launch(const struct log_reader *r, struct json_object *entry,
		       struct gpu_kernel *kernel)
{
	static const char key[] = "cuda_launch_times";

	kernel->has_launch = has(entry, key) || !has(entry, "kernel_times");
	if (!kernel->has_launch)
		return find_interval(r, entry, "kernel_times", 2, &kernel->time);
	if (find_interval(r, entry, key, 3, &kernel->launch) ||
	    take_time(r, key, json_object_array_get_idx(json_object_object_get(entry, key), 2),
		      &kernel->time.end))
		return -1;
	kernel->time.begin = kernel->launch.begin;
	if (kernel->time.end && kernel->time.end < kernel->launch.end)
		return log_fail(r, "\"%s\" runs backwards", key);
	return 0;
}

static int take_blocks(struct log_reader *r, struct json_object *entry, struct gpu_kernel *kernel)
{
	size_t stated = has(entry, "block_count") ? kernel->block_count : SIZE_MAX;
	struct json_object *sms = find_list(r, entry, "block_smids", stated);
	size_t count = sms ? json_object_array_length(sms) : 0;
	struct json_object *times = sms ? find_list(r, entry, "block_times", 2 * count) : NULL;

	if (!times)
		return -1;
	kernel->block_count = count;
	for (size_t i = 0; i < count; i++) {
		struct json_object *begin = json_object_array_get_idx(times, 2 * i);
		struct json_object *end = json_object_array_get_idx(times, 2 * i + 1);
		struct gpu_block block = { .number = i };

		if (need_number(r, "block_times", begin) || need_number(r, "block_times", end) ||
		    take_count(r, "block_smids", json_object_array_get_idx(sms, i), SMS_LIMIT - 1,
			       &block.sm))
			return -1;
		/* A time that the GPU never wrote wraps around in the examiner's conversion. */
		if (to_ns(begin, &block.time.begin) && to_ns(end, &block.time.end) &&
		    block.time.begin <= block.time.end)
			vec_push(&kernel->blocks, block);
		else
			r->bad_blocks++;
	}
	return 0;
}

static int take_kernel(struct log_reader *r, struct json_object *entry)
{
	struct gpu_log *log = r->log;

	vec_push(&log->kernels,
		 (struct gpu_kernel){ .name = to_name(json_object_object_get(entry, "kernel_name")),
				      .iteration = log->iterations.n,
				      .threads = r->default_threads });

	struct gpu_kernel *k = vec_last(&log->kernels);

	if (find_count(r, entry, "block_count", INT32_MAX, &k->block_count) ||
	    find_count(r, entry, "thread_count", THREADS_PER_BLOCK_LIMIT, &k->threads) ||
	    find_count(r, entry, "sharedmem", INT32_MAX, &k->shared_memory) ||
	    find_count(r, entry, "shared_memory", INT32_MAX, &k->shared_memory) ||
	    take_launch(r, entry, k) || take_blocks(r, entry, k))
		return -1;
	return k->blocks.n && !k->threads ? log_fail(r, "the kernel has no \"thread_count\"") : 0;
}

int log_take_entry(struct log_reader *r, struct json_object *entry)
{
	if (!json_object_is_type(entry, json_type_object))
		return log_fail(r, "\"times\" has %.40s in place of an object", shown(entry));

	bool iteration = has(entry, "cpu_times"), kernel = has(entry, "block_times");

	if (!iteration && !kernel && json_object_object_length(entry))
		return log_fail(r, "the entry has neither \"cpu_times\" nor \"block_times\"");
	if (iteration && take_iteration(r, entry))
		return -1;
	return kernel ? take_kernel(r, entry) : 0;
}

#endif
