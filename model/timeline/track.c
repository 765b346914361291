#include "model/timeline/track.h"

#include <ctype.h>
#include <stdio.h>

#include "lib/intern.h"

void track_label(struct track *track, u64 value, const char *text)
{
	vec_push(&track->live.labels, (struct label){ .value = value, .text = text });
}

void track_color(struct track *track, u64 value, u32 rgb)
{
	while (track->live.colors.n <= value)
		vec_push(&track->live.colors, 0);
	track->live.colors.at[value] = rgb;
}

u64 track_value(struct track *track, const char *text)
{
	u64 value = map_get(&track->live.by_text, (uintptr_t)text);

	if (!value) {
		if (!track->live.labels.n)
			track_label(track, 0, intern("None"));
		value = track->live.labels.n;
		track_label(track, value, text);
		map_put(&track->live.by_text, (uintptr_t)text, value);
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

void track_start(struct track *track)
{
	for (size_t i = 0; i < track->n_colors; i++)
		track_color(track, i, track->colors[i]);
	/* These are not found by text, so that a process named "IRQ" gets a value of its own. */
	for (size_t i = 0; track->fixed && track->fixed[i]; i++)
		if (*track->fixed[i])
			track_label(track, i, intern(track->fixed[i]));
}

void track_stop(struct track *track)
{
	vec_free(&track->live.labels);
	vec_free(&track->live.colors);
	map_free(&track->live.by_text);
	map_free(&track->live.by_key);
	track->live = (struct track_state){ 0 };
}
