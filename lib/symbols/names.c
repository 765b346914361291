#include "lib/symbols/names.h"

#include "lib/intern.h"
#include "lib/symbols/demangle.h"

#define SHORT_NAME 60 /* bytes */

const char *name_demangled(const char *symbol)
{
	char name[NAME_LIMIT];
	/* perf's name for the stub that calls a library's function. */
	bool is_stub = ends_with(symbol, "@plt");
	const char *plain = is_stub ? intern_n(symbol, strlen(symbol) - strlen("@plt")) : symbol;

	if (!demangle(plain, name, sizeof(name)))
		return intern(symbol);
	return intern_format("%s%s", name, is_stub ? "@plt" : "");
}

/* Leaves out what is inside more than @kept pairs of angle brackets. */
static const char *to_depth(const char *name, int kept)
{
	buffer text = { 0 };
	int depth = 0;

	for (const char *at = name; *at; at++) {
		depth -= *at == '>' && depth;
		if (depth <= kept)
			buffer_printf(&text, *at == '<' && depth == kept ? "%c…" : "%c", *at);
		depth += *at == '<';
	}

	/* Brackets that do not pair up are an operator's. */
	const char *result = depth ? name : intern(buffer_text(&text));

	vec_free(&text);
	return result;
}

const char *name_shortened(const char *name)
{
	for (int kept = 1; kept >= 0 && strlen(name) > SHORT_NAME; kept--)
		name = to_depth(name, kept);
	if (strlen(name) <= SHORT_NAME)
		return intern(name);

	const char *end = name + strlen(name) - SHORT_NAME;

	while (((u8)*end & 0xc0) == 0x80)
		end++;
	return intern_format("…%s", end);
}
