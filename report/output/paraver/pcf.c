#include "report/output/paraver/pcf.h"

#include "lib/atomic_file.h"
#include "lib/escape.h"
#include "report/output/labels.h"

/* Paraver colours event values from this palette too, so neighbours differ. */
static const u32 palette[] = {
	0x9ecae8, 0x1f5fd6, 0xf2f2f2, 0xe0452f, 0xe85fb4, 0x8c2d3f, 0x7fe08a, 0xf5d327,
	0xa04ee0, 0x2f9e44, 0x19c2c2, 0xb5b53a, 0xf08c1e, 0x9c6b3f, 0x808080, 0xffb3a0,
	0x0f6e6e, 0xc9a7ff, 0x5a7d1c, 0xff7f6b, 0x4a4a9e, 0xd9f27a, 0xb3246b, 0x66b2ff,
};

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

int pcf_write(const char *stem, const struct model *model)
{
	buffer text = { 0 };

	buffer_printf(&text, "DEFAULT_OPTIONS\n\nLEVEL THREAD\nUNITS NANOSEC\n\nSTATES\n");
	for (enum state state = 0; state <= STATE_UNKNOWN; state++)
		if (*state_label(state))
			buffer_printf(&text, "%d %s\n", state, state_label(state));
	buffer_printf(&text, "\nSTATES_COLOR\n");
	for (size_t i = 0; i < COUNT(palette); i++)
		buffer_printf(&text, "%zu {%u,%u,%u}\n", i, palette[i] >> 16,
			      palette[i] >> 8 & 0xff, palette[i] & 0xff);
	vec_each(track, &model->timeline.tracks)
		if ((*track)->drawn)
			add_track(&text, *track, model);
	return save(&text, stem, ".pcf");
}

#define add_level(text, level, list)                                          \
	do {                                                                  \
		buffer_printf(text, "LEVEL " level " SIZE %zu\n", (list)->n); \
		vec_each(item, list)                                          \
			add_line(text, item->name);                           \
		buffer_printf(text, "\n");                                    \
	} while (0)

int row_write(const char *stem, const struct layout *layout)
{
	VEC(const struct row) cpus = { layout->rows.at, layout_cpus(layout) };
	buffer text = { 0 };

	add_level(&text, "NODE", &layout->nodes);
	add_level(&text, "CPU", &cpus);
	add_level(&text, "APPL", &layout->applications);
	add_level(&text, "TASK", &layout->tasks);
	add_level(&text, "THREAD", &layout->rows);
	return save(&text, stem, ".row");
}
