#include "report/output/paraver/pcf.h"

#include "lib/atomic_file.h"
#include "lib/escape.h"
#include "report/output/colors.h"
#include "report/output/labels.h"

static void add_line(buffer *text, const char *name)
{
	buffer_add_name(text, *name ? name : "(no name)");
	buffer_printf(text, "\n");
}

static int save(buffer *text, const char *stem, const char *suffix)
{
	char *path = xformat("%s%s", stem, suffix);
	int err = atomic_file_fill(atomic_file_open(path), path, text);

	free(path);
	return err;
}

static int by_value(const void *a, const void *b)
{
	return COMPARE(((const struct label *)a)->value, ((const struct label *)b)->value);
}

static void add_track(buffer *text, struct track *track, const struct model *model)
{
	buffer_printf(text, "\nEVENT_TYPE\n0 %u ", track->spec.type);
	add_line(text, track->spec.title);
	if (track->spec.decimals)
		buffer_printf(text, "PRECISION %u\n", track->spec.decimals);
	if (track->labels.n)
		buffer_printf(text, "VALUES\n");
	vec_sort(&track->labels, by_value);
	vec_each(label, &track->labels) {
		buffer_printf(text, "%llu ", label->value);
		add_line(text, label_text(label, model));
	}
}

static void add_color(buffer *text, u64 value, u32 rgb)
{
	buffer_printf(text, "%llu {%u,%u,%u}\n", value, rgb >> 16, rgb >> 8 & 0xff, rgb & 0xff);
}

/*
 * Our own windows bring their colours along. This palette is for those that the user makes, and for
 * the workspace's windows of C-states. It serves states and event values alike.
 */
static void add_palette(buffer *text, const struct timeline *timeline)
{
	buffer_printf(text, "\nSTATES_COLOR\n");
	for (u64 value = 0; value < DEALT_COLORS; value++)
		add_color(text, value, state_color(value) ?: dealt_color(value + 2));
	for (u32 type = TYPE_CSTATE_REQUESTED; type <= TYPE_CSTATE_LATEST; type++) {
		const struct track *track = timeline_track(timeline, type);

		for (u64 value = FIRST_CSTATE; track && value < track->colors.n; value++)
			if (track->colors.at[value])
				add_color(text, value, track->colors.at[value]);
	}
}

int pcf_write_with(const char *stem, const char *states, const struct timeline *timeline,
		   const struct model *model)
{
	buffer text = { 0 };

	buffer_printf(&text, "DEFAULT_OPTIONS\n\nLEVEL THREAD\nUNITS NANOSEC\n\nSTATES\n%s",
		      states);
	vec_each(track, &timeline->tracks)
		if ((*track)->drawn)
			add_track(&text, *track, model);
	return save(&text, stem, ".pcf");
}

int pcf_write(const char *stem, const struct model *model)
{
	buffer text = { 0 };

	for (enum state state = 0; state <= STATE_UNKNOWN; state++)
		if (*state_label(state))
			buffer_printf(&text, "%d %s\n", state, state_label(state));
	add_palette(&text, &model->timeline);

	int err = pcf_write_with(stem, buffer_text(&text), &model->timeline, model);

	vec_free(&text);
	return err;
}

#define add_level(text, level, list)                                          \
	do {                                                                  \
		buffer_printf(text, "LEVEL " level " SIZE %zu\n", (list)->n); \
		vec_each(item, list)                                          \
			add_line(text, item->name);                           \
		buffer_printf(text, "\n");                                    \
	} while (0)

int row_write(const char *stem, const struct layout *layout, const struct row *cpu_rows,
	      size_t count)
{
	VEC(const struct row) cpus = { cpu_rows, count };
	buffer text = { 0 };

	add_level(&text, "NODE", &layout->nodes);
	add_level(&text, "CPU", &cpus);
	add_level(&text, "APPL", &layout->applications);
	add_level(&text, "TASK", &layout->tasks);
	buffer_printf(&text, "LEVEL THREAD SIZE %zu\n", layout->rows.n);
	vec_each(row, &layout->rows)
		add_line(&text, layout_short_name(row));
	return save(&text, stem, ".row");
}
