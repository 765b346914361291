#include "report/output/paraver/cfg.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "lib/atomic_file.h"
#include "lib/escape.h"
#include "lib/intern.h"

/* A view that the user has saved over ours has lost this line, and is never removed. */
#define PREAMBLE "#ParaverCFG\n# Written by pt-report for one trace.\n"

#define WIDTH 800
#define ROW_HEIGHT 16
#define HEIGHT_MIN 110
#define HEIGHT_MAX 320
#define TITLE_BAR 30
#define SCREEN_HEIGHT 1000

struct window {
	const struct track *track; /* NULL for states */
	enum lane_kind rows;
	unsigned applications; /* that it shows, a bit for each */
};

typedef VEC(struct window) window_list;

static void list_track(window_list *list, const struct track *track, unsigned applications)
{
	unsigned cpus = applications & BIT(APPLICATION_CPUS), others = applications & ~cpus;

	if (cpus)
		vec_push(list, (struct window){ track, LANE_CPU, cpus });
	if (others)
		vec_push(list, (struct window){ track, LANE_THREAD, others });
}

static window_list list_windows(const struct timeline *timeline)
{
	window_list list = { 0 };
	unsigned threads = timeline->layout.applications.n > 1 ? BIT(APPLICATION_THREADS) : 0;

	list_track(&list, NULL, BIT(APPLICATION_CPUS) | threads | timeline->stated);
	vec_each(track, &timeline->tracks)
		list_track(&list, *track, (*track)->drawn);
	return list;
}

static unsigned flags_of(struct window w)
{
	return w.track ? w.track->spec.flags : TRACK_MAIN;
}

static const char *file_name(struct window w, bool table)
{
	bool second = w.track && w.rows == LANE_THREAD && (w.track->spec.flags & ON_CPUS);
	const char *name = w.rows == LANE_CPU ? "cpu-state" : "thread-state";

	return intern_format("%s%s%s.cfg", w.track ? w.track->spec.name : name,
			     second ? "-threads" : "", table ? "-table" : "");
}

static void add_title(buffer *text, const char *key, struct window w, const char *remark)
{
	const char *rows = "";

	if (w.rows == LANE_CPU)
		rows = " by CPU";
	else if (w.applications & BIT(APPLICATION_THREADS))
		rows = " by thread";
	buffer_printf(text, "%s ", key);
	buffer_add_name(text, w.track ? w.track->spec.title : "State");
	buffer_printf(text, "%s%s\n", rows, remark);
}

/* Paraver's timelines obey the line for applications, and its tables the lines for threads. */
static void select_rows(buffer *text, const struct layout *layout, unsigned applications)
{
	const struct row *row = layout->rows.at;

	buffer_printf(text, "window_object appl { %zu, {", layout->applications.n);
	for (size_t i = 1; i <= layout->applications.n; i++)
		buffer_printf(text, "%s %s", i > 1 ? "," : "",
			      applications & BIT(i) ? "All" : "None");
	buffer_printf(text, " } }\n");
	vec_each(task, &layout->tasks) {
		if (!(applications & BIT(task->application))) {
			buffer_printf(text, "window_object thread { %u, %u, %u, { 0",
				      row->application - 1, row->task - 1, task->rows);
			for (u32 i = 1; i < task->rows; i++)
				buffer_printf(text, ", 0");
			buffer_printf(text, " } }\n");
		}
		row += task->rows;
	}
}

static size_t height_of(const struct layout *layout, struct window w)
{
	size_t height = HEIGHT_MIN + ROW_HEIGHT * layout_rows(layout, w.applications);

	return MIN(HEIGHT_MAX, height);
}

static enum arrow_tag arrows_of(struct window w)
{
	if (w.track)
		return w.track->spec.arrows;
	return w.rows == LANE_CPU ? TAG_CPU_WAKEUP : TAG_THREAD_WAKEUP;
}

static void add_colors(buffer *text, const struct track *track)
{
	const char *comma = "";

	buffer_printf(text, "window_custom_color_enabled true\nwindow_custom_color_palette ");
	for (size_t value = 0; value < track->colors.n; value++) {
		u32 rgb = track->colors.at[value];

		if (!rgb)
			continue;
		buffer_printf(text, "%s{%zu:%u,%u,%u}", comma, value, rgb >> 16, rgb >> 8 & 0xff,
			      rgb & 0xff);
		comma = ",";
	}
	buffer_printf(text, "\n");
}

/* The name of the function by which Paraver gets the window's values from a row's records. */
static const char *semantic_of(struct window w)
{
	if (!w.track)
		return "State As Is";
	return w.track->spec.flags & TRACK_BACKWARD ? "Next Evt Val" : "Last Evt Val";
}

static void add_timeline(buffer *text, const struct layout *layout, struct window w)
{
	unsigned flags = flags_of(w);
	bool on_cpus = w.rows == LANE_CPU;

	buffer_printf(text, "\n");
	add_title(text, "window_name", w, "");
	buffer_printf(text,
		      "window_type single\n"
		      "window_width %d\nwindow_height %zu\n"
		      "window_comm_lines_enabled %s\nwindow_flags_enabled %s\n"
		      "window_color_mode window_in_%s_mode\n"
		      "window_level %s\nwindow_units Microseconds\n"
		      "window_begin_time_relative 0\nwindow_end_time_relative 1\n"
		      "window_compute_y_max true\nwindow_open true\n",
		      WIDTH, height_of(layout, w), arrows_of(w) ? "true" : "false",
		      flags & TRACK_POINTS ? "true" : "false",
		      flags & TRACK_QUANTITY ? "null_gradient" : "code",
		      on_cpus ? "cpu" : "thread");
	if (!on_cpus)
		select_rows(text, layout, w.applications);
	if (w.track && w.track->colors.at)
		add_colors(text, w.track);
	buffer_printf(text,
		      "window_selected_functions { 4, { {cpu, Active Thd}, {thread, %s}, "
		      "{evt_type, %s}, {tag_msg, %s} } }\n",
		      semantic_of(w), w.track ? "=" : "All", arrows_of(w) ? "=" : "All");
	if (w.track)
		buffer_printf(text, "window_filter_module evt_type 1 %u\n", w.track->spec.type);
	if (arrows_of(w))
		buffer_printf(text, "window_filter_module tag_msg 1 %d\n", arrows_of(w));
}

static void add_table(buffer *text, struct window w)
{
	bool partial = w.track && w.track->covered[w.rows];

	buffer_printf(text, "\n< NEW ANALYZER2D >\n");
	add_title(text, "Analyzer2D.Name:", w, partial ? " (only the last of each instant)" : "");
	buffer_printf(text,
		      "Analyzer2D.ControlWindow: 1\nAnalyzer2D.DataWindow: 1\n"
		      "Analyzer2D.Statistic: %s\nAnalyzer2D.CalculateAll: True\n"
		      "Analyzer2D.AnalysisLimits: Alltrace\nAnalyzer2D.ComputeYScale: True\n",
		      flags_of(w) & TRACK_POINTS ? "# Bursts" : "Time");
	/* State 0 is Idle, and needs its column like any other. */
	if (!w.track)
		buffer_printf(text, "Analyzer2D.ComputeYScaleZero: True\n");
}

static buffer begin_file(size_t windows)
{
	buffer text = { 0 };

	buffer_printf(&text, PREAMBLE "ConfigFile.Version: 3.4\nConfigFile.NumWindows: %zu\n",
		      windows);
	return text;
}

static int save(buffer *text, const char *folder, const char *name)
{
	return atomic_file_fill(atomic_file_open_in(folder, name), folder, text);
}

static int write_view(const char *folder, const struct layout *layout, struct window w, bool table)
{
	buffer text = begin_file(1);

	add_timeline(&text, layout, w);
	if (table)
		add_table(&text, w);
	return save(&text, folder, file_name(w, table));
}

static window_list choose_main(const struct timeline *timeline, const window_list *all)
{
	window_list chosen = { 0 };

	vec_each(w, all) {
		bool twin = w > all->at && w->track && w[-1].track == w->track;
		bool blank = !w->track && !(w->applications & timeline->stated);

		if ((flags_of(*w) & TRACK_MAIN) && !twin && !blank)
			vec_push(&chosen, *w);
	}
	if (!chosen.n && all->n)
		vec_push(&chosen, *vec_last(all));
	return chosen;
}

/* The main windows side by side, so that they zoom together. */
static int write_overview(const char *folder, const struct timeline *timeline,
			  const window_list *all)
{
	const struct layout *layout = &timeline->layout;
	window_list chosen = choose_main(timeline, all);
	size_t x = 0, y = 0;
	buffer text = begin_file(chosen.n);

	vec_each(w, &chosen) {
		if (y + height_of(layout, *w) > SCREEN_HEIGHT) {
			x += WIDTH;
			y = 0;
		}
		add_timeline(&text, layout, *w);
		buffer_printf(&text, "window_position_x %zu\nwindow_position_y %zu\n", x, y);
		buffer_printf(&text, "window_synchronize 1\n");
		y += height_of(layout, *w) + TITLE_BAR;
	}
	vec_free(&chosen);
	return save(&text, folder, "overview.cfg");
}

int cfg_write(const char *stem, const struct timeline *timeline)
{
	window_list windows = list_windows(timeline);
	char *folder = xformat("%s.cfg", stem);
	int err = write_overview(folder, timeline, &windows);

	vec_each(w, &windows) {
		err = err ?: write_view(folder, &timeline->layout, *w, false);
		if (flags_of(*w) & TRACK_MAIN)
			err = err ?: write_view(folder, &timeline->layout, *w, true);
	}
	free(folder);
	vec_free(&windows);
	return err;
}

static bool is_ours(int folder, const char *name)
{
	char start[sizeof(PREAMBLE)] = "";
	int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return false;

	bool ours = read(fd, start, sizeof(start) - 1) > 0 && streq(start, PREAMBLE);

	close(fd);
	return ours;
}

void cfg_remove_stale(const char *stem, const struct timeline *timeline)
{
	window_list windows = list_windows(timeline);
	DIR *dir = opendir(intern_format("%s.cfg", stem));

	for (struct dirent *entry; dir && (entry = readdir(dir));) {
		const char *name = intern(entry->d_name);
		bool current = streq(name, "overview.cfg");

		vec_each(w, &windows)
			current |= name == file_name(*w, false) || name == file_name(*w, true);
		if (!current && ends_with(name, ".cfg") && is_ours(dirfd(dir), name))
			unlinkat(dirfd(dir), name, 0);
	}
	if (dir)
		closedir(dir);
	vec_free(&windows);
}
