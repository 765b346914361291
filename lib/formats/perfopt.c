#include "lib/formats/perfopt.h"

#include <stdio.h>

/* An optional value stands in the same word as its option. */
enum value {
	NONE,
	OPTIONAL,
	NEEDED
};

/* The options that take a value, and the flags that callers recognise by their letter. */
static const struct spec {
	const char *name;
	char letter;
	enum value value;
} specs[] = {
	{ "all-cpus", 'a', NONE },
	{ "quiet", 'q', NONE },
	{ "help", 'h', NONE },
	{ "version", 'V', NONE },
	{ "intr-regs", 'I', OPTIONAL },
	{ "snapshot", 'S', OPTIONAL },
	{ "compression-level", 'z', OPTIONAL },
	{ "switch-output", 0, OPTIONAL },
	{ "cpu", 'C', NEEDED },
	{ "delay", 'D', NEEDED },
	{ "freq", 'F', NEEDED },
	{ "cgroup", 'G', NEEDED },
	{ "count", 'c', NEEDED },
	{ "event", 'e', NEEDED },
	{ "branch-filter", 'j', NEEDED },
	{ "clockid", 'k', NEEDED },
	{ "mmap-pages", 'm', NEEDED },
	{ "output", 'o', NEEDED },
	{ "pid", 'p', NEEDED },
	{ "realtime", 'r', NEEDED },
	{ "tid", 't', NEEDED },
	{ "uid", 'u', NEEDED },
	{ "affinity", 0, NEEDED },
	{ "call-graph", 0, NEEDED },
	{ "clang-opt", 0, NEEDED },
	{ "clang-path", 0, NEEDED },
	{ "control", 0, NEEDED },
	{ "filter", 0, NEEDED },
	{ "max-size", 0, NEEDED },
	{ "mmap-flush", 0, NEEDED },
	{ "num-thread-synthesize", 0, NEEDED },
	{ "pfm-events", 0, NEEDED },
	{ "proc-map-timeout", 0, NEEDED },
	{ "setup-filter", 0, NEEDED },
	{ "switch-max-files", 0, NEEDED },
	{ "switch-output-event", 0, NEEDED },
	{ "synth", 0, NEEDED },
	{ "vmlinux", 0, NEEDED },
};

static enum value look_up(struct perf_option *option)
{
	enum value abbreviated = NONE;

	for (const struct spec *spec = specs; spec < specs + COUNT(specs); spec++) {
		if (option->letter ? option->letter == spec->letter
				   : streq(option->name, spec->name)) {
			option->letter = spec->letter;
			return spec->value;
		}
		/* perf accepts any unambiguous abbreviation of a long name. */
		if (!option->letter && skip_prefix(spec->name, option->name))
			abbreviated = spec->value;
	}
	return abbreviated;
}

static enum value take_letter(struct perf_words *words, struct perf_option *option)
{
	option->letter = *words->letters++;

	enum value value = look_up(option);

	if (value != NONE && *words->letters) {
		option->value = words->letters;
		words->letters = "";
	}
	return value;
}

static enum value take_name(const char *word, struct perf_option *option)
{
	size_t len = strcspn(word, "=");

	snprintf(option->name, sizeof(option->name), "%.*s", (int)len, word);
	option->value = word[len] ? word + len + 1 : NULL;
	return look_up(option);
}

bool perf_option_next(struct perf_words *words, struct perf_option *option)
{
	const char *name = NULL;

	*option = (struct perf_option){ 0 };
	if (!words->letters || !*words->letters) {
		const char *word = *words->at;

		if (!word || word[0] != '-' || !word[1])
			return false;
		words->at++;
		if (streq(word, "--"))
			return false;
		name = skip_prefix(word, "--");
		words->letters = name ? "" : word + 1;
	}

	enum value value = name ? take_name(name, option) : take_letter(words, option);

	if (value == NEEDED && !option->value) {
		option->lacks_value = !*words->at;
		option->value = option->lacks_value ? NULL : *words->at++;
	}
	return true;
}
