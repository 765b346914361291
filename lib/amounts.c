#include "lib/amounts.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#define LARGEST 1e18

struct unit {
	const char *name;
	u64 size;
};

static bool parse(const char *text, const struct unit *units, u64 *value)
{
	char *end;
	double number = strtod(text, &end);

	while (units->name && strcasecmp(end, units->name) != 0)
		units++;
	number *= (double)units->size;
	if (!(isdigit((u8)*text) || *text == '.') || end == text || !units->size ||
	    !(number < LARGEST))
		return false;
	*value = (u64)(number + 0.5);
	return true;
}

bool parse_time(const char *text, u64 unit, u64 *ns)
{
	const struct unit units[] = { { "", unit },
				      { "ns", 1 },
				      { "us", 1000 },
				      { "ms", NS_PER_MS },
				      { "s", NS_PER_S },
				      { "m", 60 * NS_PER_S },
				      { "h", 3600 * NS_PER_S },
				      { NULL } };

	return parse(text, units, ns);
}

bool parse_size(const char *text, u64 *bytes)
{
	static const struct unit units[] = { { "B", 1 },   { "K", KIB },       { "M", MIB },
					     { "G", GIB }, { "T", KIB * GIB }, { NULL } };

	return parse(text, units, bytes);
}
