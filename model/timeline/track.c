#include "model/timeline/track.h"

#include <ctype.h>
#include <stdio.h>

#include "lib/intern.h"

void track_label(struct track *track, u64 value, const char *text)
{
	vec_push(&track->labels, (struct label){ .value = value, .text = text });
}

const struct label *track_find_label(const struct track *track, u64 value)
{
	if (value < track->labels.n && track->labels.at[value].value == value)
		return &track->labels.at[value];
	vec_each(label, &track->labels)
		if (label->value == value)
			return label;
	return NULL;
}

double track_amount(const struct track *track, double value)
{
	double scale = 1;

	for (u32 i = 0; i < track->spec.decimals; i++)
		scale *= 10;
	return value / scale;
}

void track_color(struct track *track, u64 value, u32 rgb)
{
	while (track->colors.n <= value)
		vec_push(&track->colors, 0);
	track->colors.at[value] = rgb;
}

u64 track_value(struct track *track, const char *text)
{
	u64 value = map_get(&track->by_text, (uintptr_t)text);

	if (!value) {
		if (!track->labels.n)
			track_label(track, 0, intern("None"));
		value = track->labels.n;
		track_label(track, value, text);
		map_put(&track->by_text, (uintptr_t)text, value);
	}
	return value;
}

const char *track_file_name(const char *prefix, const char *text)
{
	char name[64];
	size_t len = snprintf(name, sizeof(name), "%s-", prefix);

	for (; *text && len < sizeof(name); text++)
		if (isalnum((u8)*text) || *text == '_')
			name[len++] = *text;
		else if (name[len - 1] != '-')
			name[len++] = '-';
	return intern_n(name, len - (name[len - 1] == '-'));
}

struct track *track_new(struct track_spec spec)
{
	struct track *track = NEW(struct track);

	track->spec = spec;
	for (size_t i = 0; i < spec.n_colors; i++)
		track_color(track, i, spec.colors[i]);
	/* These are not found by text, so that a process named "IRQ" gets a value of its own. */
	for (size_t i = 0; spec.fixed && spec.fixed[i]; i++)
		if (*spec.fixed[i])
			track_label(track, i, intern(spec.fixed[i]));
	return track;
}

void track_free(struct track *track)
{
	vec_free(&track->labels);
	vec_free(&track->colors);
	map_free(&track->by_text);
	map_free(&track->by_key);
	free(track);
}
