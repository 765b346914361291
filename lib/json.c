#include "lib/json.h"

#include "lib/escape.h"
#include "lib/intern.h"

void buffer_add_json(buffer *out, const char *name)
{
	buffer shown = { 0 };

	buffer_add_name(&shown, name);
	vec_push(out, '"');
	vec_each(c, &shown) {
		if (*c == '"' || *c == '\\')
			vec_push(out, '\\');
		if (*c == '<')
			buffer_printf(out, "\\u003c");
		else
			vec_push(out, *c);
	}
	buffer_printf(out, "\"");
	vec_free(&shown);
}
