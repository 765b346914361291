#include "record/counters/pmu.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <strings.h>

#include "lib/formats/perfnames.h"
#include "lib/intern.h"
#include "lib/sys.h"
#include "record/host/host.h"

#define PMUS "%s/bus/event_source/devices"
#define CONFIG_BITS 64

/* The state while terms are applied to one part. */
struct encoding {
	struct counter *counter;
	const char *pmu;
	struct perf_event_attr *attr;
	strings missing; /* terms that the event leaves to the user, as in "core=?" */
};

/* The text of one of a PMU's files, interned, or NULL. */
static const char *pmu_file(const char *pmu, const char *path)
{
	char *text = read_text(PMUS "/%s/%s", sysfs(), pmu, path);
	const char *name = text ? intern(text) : NULL;

	free(text);
	return name;
}

/*
 * Lists a folder below the PMUs' folder. A name with a dot, as in energy.scale, is a property of
 * another entry.
 */
static void list_folder(strings *names, const char *folder, bool with_dots)
{
	glob_t found;

	if (glob(intern_format(PMUS "/%s/*", sysfs(), folder), 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (with_dots || !strchr(base_name(found.gl_pathv[i]), '.'))
			strings_add(names, "%s", base_name(found.gl_pathv[i]));
	globfree(&found);
}

void pmu_list(strings *pmus)
{
	list_folder(pmus, ".", true);
}

void pmu_list_hybrid(strings *pmus)
{
	strings all = { 0 };

	pmu_list(&all);
	vec_each(pmu, &all)
		if (*(pmu_file(*pmu, "cpus") ?: ""))
			strings_add(pmus, "%s", *pmu);
	if (pmus->n < 2)
		strings_free(pmus);
	strings_free(&all);
}

void pmu_list_events(strings *names)
{
	strings pmus = { 0 }, events = { 0 };

	pmu_list(&pmus);
	vec_each(pmu, &pmus) {
		list_folder(&events, intern_format("%s/events", *pmu), false);
		vec_each(event, &events)
			strings_add(names, "%s/%s/", *pmu, *event);
		strings_free(&events);
	}
	strings_free(&pmus);
}

struct counter_part pmu_part(const char *pmu)
{
	const char *mask = pmu_file(pmu, "cpumask");

	return (struct counter_part){
		.attr.type = read_number(10, UINT32_MAX, PMUS "/%s/type", sysfs(), pmu),
		.cpus = mask ?: pmu_file(pmu, "cpus"),
		.shared = mask,
	};
}

/* A PMU's instances end in a number or, on Arm, in their address. */
static bool is_instance(const char *pmu, const char *given)
{
	const char *suffix = skip_prefix(pmu, given);

	if (!suffix)
		return fnmatch(given, pmu, 0) == 0;

	bool is_address = *suffix == '_' && strlen(suffix) > strlen("_ff");

	suffix += *suffix == '_';
	return !suffix[strspn(suffix, is_address ? "0123456789abcdef" : "0123456789")];
}

bool pmu_matches(const char *pmu, const char *given)
{
	const char *alias = pmu_file(pmu, "alias");

	return is_instance(pmu, given) || is_instance(skip_prefix(pmu, "uncore_") ?: pmu, given) ||
	       (alias && is_instance(alias, given));
}

/* The file that defines an event, whose name may be given in any case, or NULL. */
static const char *event_path(const char *pmu, const char *event)
{
	const char *path = NULL;
	strings events = { 0 };

	list_folder(&events, intern_format("%s/events", pmu), false);
	vec_each(each, &events)
		if (strcasecmp(*each, event) == 0)
			path = intern_format("events/%s", *each);
	strings_free(&events);
	return path;
}

bool pmu_has_event(const char *pmu, const char *event)
{
	return event_path(pmu, event);
}

static __u64 *config_named(struct perf_event_attr *attr, const char *name)
{
	if (streq(name, "config"))
		return &attr->config;
	if (streq(name, "config1"))
		return &attr->config1;
	if (streq(name, "config2"))
		return &attr->config2;
	return NULL;
}

/* The bits in a list like "0-7,32-35", or 0 if it is not one. */
static u64 bits_in(const char *list)
{
	u64 bits = 0;

	for (char *end; isdigit((u8)*list); list = end + (*end == ',')) {
		u64 low = strtoull(list, &end, 10);
		u64 high = *end == '-' ? strtoull(end + 1, &end, 10) : low;

		if (low > high || high >= CONFIG_BITS)
			return 0;
		bits |= U64_MAX >> (CONFIG_BITS - 1 - high) & U64_MAX << low;
	}
	return *list ? 0 : bits;
}

/* Spreads @value over @bits, from the lowest up. As in perf, bits that are already set stay set. */
static void deposit(__u64 *config, u64 bits, u64 value)
{
	for (; bits; bits &= bits - 1, value >>= 1)
		*config |= value & 1 ? bits & -bits : 0;
}

static bool parse_value(const char *text, u64 *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	return isdigit((u8)*text) && !*end && !errno;
}

static const char *no_such_term(const struct encoding *e, const char *term)
{
	strings terms = { 0 };
	buffer known = { 0 };

	list_folder(&terms, intern_format("%s/format", e->pmu), false);
	vec_each(each, &terms)
		buffer_printf(&known, "%s, ", *each);

	const char *error = intern_format("%s " PMU_NO_TERM
					  " '%s'\n  It has %sconfig, config1, config2 and name.",
					  e->pmu, term, buffer_text(&known));

	strings_free(&terms);
	vec_free(&known);
	return error;
}

static const char *format_of(const struct encoding *e, const char *term)
{
	if (config_named(e->attr, term))
		return intern_format("%s:0-63", term);
	return pmu_file(e->pmu, intern_format("format/%s", term));
}

/* @text is NULL for a term that stands alone, which sets its one bit. */
static const char *set_term(struct encoding *e, const char *term, const char *text)
{
	const char *format = format_of(e, term);
	u64 value = 1;

	if (!format)
		return no_such_term(e, term);

	size_t len = strcspn(format, ":");
	__u64 *config = config_named(e->attr, intern_n(format, len));
	u64 bits = bits_in(format + len + !!format[len]);

	if (!config || !bits)
		return intern_format("%s's term '%s' is at %s, which pt-record cannot set", e->pmu,
				     term, format);

	u64 most = U64_MAX >> (CONFIG_BITS - __builtin_popcountll(bits));
	bool is_valid = text ? parse_value(text, &value) && value <= most : most == 1;

	if (!is_valid)
		return intern_format("'%s' takes a number from 0 to %#llx", term, most);
	deposit(config, bits, value);
	vec_each(missing, &e->missing)
		if (streq(*missing, term))
			**missing = '\0';
	return NULL;
}

static const char *apply_term(struct encoding *e, char *term)
{
	const char *key = strsep(&term, "=");
	u64 raw;

	if (term && streq(key, "name")) {
		const char *name = term + (*term == '\'');

		e->counter->name = intern_n(name, strcspn(name, "'"));
	} else if (term && streq(term, "?")) {
		strings_add(&e->missing, "%s", key);
	} else if (term && streq(key, "period")) {
		/* A period only matters for sampling. */
	} else if (!term && !format_of(e, key) && raw_event_parse(key, &raw)) {
		e->attr->config |= raw;
	} else {
		return set_term(e, key, term);
	}
	return NULL;
}

static bool event_has_property(const struct encoding *e, const char *path, const char *property)
{
	return streq(pmu_file(e->pmu, intern_format("%s.%s", path, property)) ?: "", "1");
}

static const char *apply_event(struct encoding *e, const char *path)
{
	const char *scale = pmu_file(e->pmu, intern_format("%s.scale", path)), *error = NULL;
	struct counter *counter = e->counter;
	strings terms = { 0 };

	counter->scale = scale ? strtod(scale, NULL) : 1;
	counter->unit = pmu_file(e->pmu, intern_format("%s.unit", path)) ?: intern("");
	counter->is_level = event_has_property(e, path, "snapshot");
	if (!__builtin_isnormal(counter->scale) || counter->scale < 0)
		return intern_format("%s gives it the scale '%s'", e->pmu, scale);
	strings_split(&terms, pmu_file(e->pmu, path) ?: "", ", ");
	vec_each(term, &terms)
		if (!error)
			error = apply_term(e, *term);
	strings_free(&terms);
	return error;
}

/* The event that a term names, alone or as "event=NAME", or NULL. */
static const char *event_in(const struct encoding *e, const char *term)
{
	if (format_of(e, term))
		return NULL;
	return event_path(e->pmu, skip_prefix(term, "event=") ?: term);
}

/* The event is applied first wherever it stands, so that other terms can fill in its "?" values. */
static const char *apply_terms(struct encoding *e, const strings *terms)
{
	const char *error = NULL, *event = NULL;

	vec_each(term, terms) {
		if (event && event_in(e, *term))
			return "it names two events\n  Give each on its own.";
		event = event ?: event_in(e, *term);
	}
	if (event)
		error = apply_event(e, event);
	vec_each(term, terms)
		if (!error && !event_in(e, *term))
			error = apply_term(e, *term);
	vec_each(missing, &e->missing)
		if (!error && **missing)
			error = intern_format(
				"it needs a value for '%s'\n  Add ,%s=N before the last slash.",
				*missing, *missing);
	return error;
}

const char *pmu_resolve(struct counter *counter, const char *pmu, const char *terms)
{
	struct counter_part part = pmu_part(pmu);
	struct encoding e = { counter, pmu, &part.attr };
	strings list = { 0 };

	strings_split(&list, terms, ", ");

	const char *error = apply_terms(&e, &list);

	if (!error)
		vec_push(&counter->parts, part);
	strings_free(&list);
	strings_free(&e.missing);
	return error;
}
