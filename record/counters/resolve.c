#include "record/counters/resolve.h"

#include <ctype.h>

#include "lib/formats/perfnames.h"
#include "lib/intern.h"
#include "record/counters/ask.h"
#include "record/counters/generic.h"
#include "record/counters/pmu.h"

#define MODIFIERS "ukhGHIDe"
#define IGNORED_MODIFIERS "pPSWb" /* accepted, but meaningless for a single counter */
#define LONGEST_COMPARED 128
#define SUGGESTIONS 4

/* A name taken apart: "event:modifiers" or "pmu/terms/modifiers". */
struct spec {
	const char *whole, *bare; /* with and without the modifiers */
	const char *head, *terms, *modifiers; /* the terms are NULL without slashes */
};

static bool are_modifiers(const char *text)
{
	return !text[strspn(text, MODIFIERS IGNORED_MODIFIERS)];
}

static const char *parse_spec(struct spec *spec, const char *name)
{
	const char *open = strchr(name, '/'), *close = open ? strchr(open + 1, '/') : NULL;
	const char *colon = strrchr(name, ':'), *end = name + strlen(name);

	if (open && !close)
		return "it lacks the closing slash";
	if (close)
		end = close + 1;
	else if (colon && are_modifiers(colon + 1))
		end = colon;
	*spec = (struct spec){
		.whole = name,
		.bare = intern_n(name, end - name),
		.head = intern_n(name, (open ?: end) - name),
		.terms = open ? intern_n(open + 1, close - open - 1) : NULL,
		.modifiers = end + (*end == ':'),
	};
	if (strpbrk(spec->head, ",{") || strchr(end, ','))
		return "it is a list of events\n  Give each on its own.";
	if (!*spec->head)
		return "it has no name";
	if (!are_modifiers(spec->modifiers))
		return intern_format(
			"'%s' are not modifiers\n  Use u for user code, or k for the kernel.",
			spec->modifiers);
	return NULL;
}

static void apply_modifiers(struct counter *counter, const char *given)
{
	bool has_side = strpbrk(given, "GH");

	counter->has_modes = strpbrk(given, "ukh");
	vec_each(part, &counter->parts) {
		struct perf_event_attr *attr = &part->attr;

		attr->size = sizeof(*attr);
		attr->exclude_user = counter->has_modes && !strchr(given, 'u');
		attr->exclude_kernel = counter->has_modes && !strchr(given, 'k');
		attr->exclude_hv = counter->has_modes && !strchr(given, 'h');
		attr->exclude_guest = has_side && !strchr(given, 'G');
		attr->exclude_host = has_side && !strchr(given, 'H');
		attr->exclude_idle = !!strchr(given, 'I');
		attr->pinned = !!strchr(given, 'D');
		attr->exclusive = !!strchr(given, 'e');
	}
}

/* Returns an error only if some PMU matches the name and none accepts the event. */
static const char *resolve_in_sysfs(struct counter *counter, const struct spec *spec)
{
	const char *error = NULL, *terms = spec->terms ?: "";
	strings pmus = { 0 };

	pmu_list(&pmus);

	bool exact = spec->terms && strings_has(&pmus, spec->head);

	vec_each(pmu, &pmus) {
		if (exact ? streq(*pmu, spec->head) : spec->terms && pmu_matches(*pmu, spec->head))
			error = pmu_resolve(counter, *pmu, terms);
		else if (!exact && pmu_has_event(*pmu, spec->head))
			error = pmu_resolve(counter, *pmu,
					    intern_format("%s,%s", spec->head, terms));
	}
	strings_free(&pmus);
	return counter->parts.n ? NULL : error;
}

/*
 * An edit distance to any substring of @known: 2 for each edit, and 1 for each end of @known that
 * is left over.
 */
static size_t distance(const char *typed, const char *known)
{
	size_t len = strnlen(known, LONGEST_COMPARED), row[LONGEST_COMPARED + 1], best = SIZE_MAX;

	for (size_t j = 0; j <= len; j++)
		row[j] = !!j;
	for (; *typed; typed++) {
		size_t diagonal = row[0];

		row[0] += 2;
		for (size_t j = 1; j <= len; j++) {
			size_t changed = diagonal +
					 (tolower((u8)*typed) == tolower((u8)known[j - 1]) ? 0 : 2);

			diagonal = row[j];
			row[j] = MIN(changed, MIN(row[j], row[j - 1]) + 2);
		}
	}
	for (size_t j = 0; j <= len; j++)
		best = MIN(best, row[j] + (j < len));
	return best;
}

static void add_nearest(buffer *out, const char *typed, const strings *known)
{
	size_t *distances = xcalloc(known->n + 1, sizeof(*distances)), best = SIZE_MAX;
	strings suggested = { 0 };

	for (size_t i = 0; i < known->n; i++) {
		distances[i] = distance(typed, known->at[i]);
		best = MIN(best, distances[i]);
	}
	for (size_t far = best; far <= MIN(best + 2, strlen(typed)); far++) {
		for (size_t i = 0; i < known->n && suggested.n < SUGGESTIONS; i++) {
			if (distances[i] != far || strings_has(&suggested, known->at[i]))
				continue;
			buffer_printf(out, "%s%s",
				      suggested.n ? ", " : "The nearest: ", known->at[i]);
			strings_add(&suggested, "%s", known->at[i]);
		}
	}
	buffer_printf(out, "%s`perf list` shows all.", suggested.n ? ". " : "");
	strings_free(&suggested);
	free(distances);
}

static const char *unknown_event_error(const struct spec *spec, const char *perf)
{
	strings known = { 0 };
	buffer advice = { 0 };

	generic_event_list(&known);
	pmu_list_events(&known);
	if (perf)
		ask_list(&known, perf);
	add_nearest(&advice, spec->bare, &known);

	const char *error =
		intern_format("this host has no such event\n  %s", buffer_text(&advice));

	strings_free(&known);
	vec_free(&advice);
	return error;
}

/* Resolves a generic event on one kind of core, as in cpu_atom/cycles/. */
static bool resolve_on_one_kind(struct counter *counter, const struct spec *spec)
{
	const char *cpus = pmu_part(spec->head).cpus;
	size_t kept = 0;

	if (!cpus || !spec->terms || !generic_resolve(counter, spec->terms))
		return false;
	vec_each(part, &counter->parts)
		if (part->cpus == cpus)
			counter->parts.at[kept++] = *part;
	counter->parts.n = kept;
	return kept;
}

static const char *resolve(struct counter *counter, const struct spec *spec, const char *perf)
{
	if (!spec->terms && generic_resolve(counter, spec->head))
		return NULL;

	const char *error = resolve_in_sysfs(counter, spec);

	if (counter->parts.n || (error && !strstr(error, PMU_NO_TERM)))
		return error;
	if (resolve_on_one_kind(counter, spec) || (perf && ask_resolve(counter, spec->whole, perf)))
		return NULL;
	/* A single unknown word between the slashes was meant as an event, not as a term. */
	if (error && spec->terms && strpbrk(spec->terms, "=,"))
		return error;
	return unknown_event_error(spec, perf);
}

const char *counter_resolve(struct counter *counter, const char *name, const char *perf)
{
	struct spec spec;

	*counter = (struct counter){ intern(name), intern(""), .scale = 1 };

	const char *error = parse_spec(&spec, name) ?: resolve(counter, &spec, perf);

	if (error)
		return intern_format("cannot count '%s': %s", name, error);
	apply_modifiers(counter, spec.modifiers);
	return NULL;
}
