#include "decode/gpu/parse.h"

#include "decode/gpu/entries.h"
#include "lib/diag.h"
#include "lib/intern.h"

#ifdef HAVE_JSON_C

#include <ctype.h>
#include <json.h>
#include <limits.h>

/* At an early end of the text, all functions here return -1 with r->cut set and no message. */
typedef int (*item_reader)(struct log_reader *r);

static void skip_space(struct log_reader *r)
{
	while (r->rest.size && isspace(*r->rest.at))
		take(&r->rest, 1);
	r->item = r->rest.at;
}

static bool skip_char(struct log_reader *r, u8 c)
{
	skip_space(r);
	return r->rest.size && *r->rest.at == c && take(&r->rest, 1).size;
}

static int expect(struct log_reader *r, u8 c, const char *what)
{
	if (skip_char(r, c))
		return 0;
	r->cut = !r->rest.size;
	return r->cut ? -1 : log_fail(r, "expected %s", what);
}

/* JSON's null gives NULL. */
static int read_value(struct log_reader *r, struct json_object **value)
{
	struct json_tokener *tokener = json_tokener_new();

	skip_space(r);
	*value = json_tokener_parse_ex(tokener, (const char *)r->rest.at,
				       (int)MIN(r->rest.size, INT_MAX));

	enum json_tokener_error error = json_tokener_get_error(tokener);

	take(&r->rest, json_tokener_get_parse_end(tokener));
	json_tokener_free(tokener);
	if (error == json_tokener_success)
		return 0;
	r->item = r->rest.at;
	r->cut = error == json_tokener_continue;
	return r->cut ? -1 : log_fail(r, "bad JSON: %s", json_tokener_error_desc(error));
}

static int read_items(struct log_reader *r, item_reader read_item, u8 closer)
{
	while (!skip_char(r, closer)) {
		if (read_item(r))
			return -1;
		if (!skip_char(r, ','))
			return expect(r, closer, intern_format("',' or '%c'", closer));
	}
	return 0;
}

static int read_entry(struct log_reader *r)
{
	struct json_object *entry;
	bool failed = read_value(r, &entry) || log_take_entry(r, entry);

	json_object_put(entry);
	return failed ? -1 : 0;
}

static int read_key(struct log_reader *r, const char **key)
{
	struct json_object *value;

	if (read_value(r, &value))
		return -1;
	*key = json_object_is_type(value, json_type_string) ? intern(json_object_get_string(value))
							    : NULL;
	json_object_put(value);
	if (*key)
		return expect(r, ':', "':' after a key");
	log_fail(r, "expected a key in quotes");
	return -1;
}

static int read_member(struct log_reader *r)
{
	struct json_object *value;
	const char *key;

	if (read_key(r, &key))
		return -1;
	if (streq(key, "times")) {
		r->has_times = true;
		if (expect(r, '[', "\"times\" to be a list"))
			return -1;
		return read_items(r, read_entry, ']');
	}

	bool failed = read_value(r, &value) || log_take_member(r, key, value);

	json_object_put(value);
	return failed ? -1 : 0;
}

int log_parse(struct log_reader *r)
{
	if (expect(r, '{', "a GPU log, which is one JSON object and begins with '{'") ||
	    read_items(r, read_member, '}'))
		return r->cut ? 0 : -1;
	skip_space(r);
	return r->rest.size ? log_fail(r, "more text follows the end of the log") : 0;
}

#else

int log_parse(struct log_reader *r)
{
	return fail("%s is JSON, and this pt-report was built without json-c\n"
		    "  Install libjson-c-dev or json-c-devel, then run: make clean all",
		    r->log->path);
}

#endif
