#include "report/output/paraver/window.h"

#include "lib/escape.h"
#include "lib/intern.h"
#include "report/output/colors.h"

#define ROW_HEIGHT 18
#define AXIS_HEIGHT 40
#define FEWEST_ROWS 6
#define MOST_HEIGHT 640
#define ROWS_NEARBY 6 /* on each side of the row that a zoomed window is about */
#define DOT_SIZE 4
#define MOST_ARROWS 100 /* more of them would hide the rows */
#define MOST_COLORS 4096
#define USUAL_VALUES 60 /* that a window for any trace has colours for */

void windows_add(window_list *list, const struct timeline *timeline, const struct track *track,
		 unsigned applications)
{
	unsigned cpus = applications & BIT(APPLICATION_CPUS), others = applications & ~cpus;

	if (track && (track->spec.flags & TRACK_AUXILIARY))
		return;
	if (cpus)
		vec_push(list, (struct window){ timeline, track, LANE_CPU, cpus });
	if (others)
		vec_push(list, (struct window){ timeline, track, LANE_THREAD, others });
}

const char *window_name(struct window w)
{
	if (!w.track)
		return intern(w.rows == LANE_CPU ? "cpu-state" : "thread-state");

	bool is_second = w.rows == LANE_THREAD && (w.track->spec.flags & ON_CPUS);

	return intern_format("%s%s", w.track->spec.name, is_second ? "-threads" : "");
}

const char *window_title(struct window w)
{
	buffer title = { 0 };

	buffer_add_name(&title, w.track ? w.track->spec.title : "State");
	if (w.rows == LANE_CPU)
		buffer_printf(&title, " by CPU");
	else if (w.timeline ? w.applications & BIT(APPLICATION_THREADS)
			    : !w.track || (window_flags(w) & ON_CPUS))
		buffer_printf(&title, " by thread");

	const char *text = intern_n(title.at, title.n);

	vec_free(&title);
	return text;
}

u32 window_height(struct window w)
{
	size_t rows = w.timeline ? layout_rows(&w.timeline->layout, w.applications) : 0;

	return MIN(MOST_HEIGHT, AXIS_HEIGHT + ROW_HEIGHT * MAX(rows, FEWEST_ROWS));
}

static const char *truth(bool value)
{
	return value ? "true" : "false";
}

static void select_applications(buffer *text, size_t count, unsigned applications)
{
	buffer_printf(text, "window_object appl { %zu, {", count);
	for (size_t i = 1; i <= count; i++)
		buffer_printf(text, "%s %s", i > 1 ? "," : "",
			      applications & BIT(i) ? "All" : "None");
	buffer_printf(text, " } }\n");
}

/* Paraver's timelines obey the line for applications, and its tables the lines for threads. */
static void select_rows(buffer *text, struct window w)
{
	if (!w.timeline) {
		/* Paraver skips the lines that have more applications than the trace. */
		for (size_t count = APPLICATION_THREADS; count <= APPLICATIONS_LIMIT; count++)
			select_applications(text, count, w.applications);
		return;
	}

	const struct layout *layout = &w.timeline->layout;
	const struct row *row = layout->rows.at;

	select_applications(text, layout->applications.n, w.applications);
	vec_each(task, &layout->tasks) {
		if (!(w.applications & BIT(task->application))) {
			buffer_printf(text, "window_object thread { %u, %u, %u, { 0",
				      row->application - 1, row->task - 1, task->rows);
			for (u32 i = 1; i < task->rows; i++)
				buffer_printf(text, ", 0");
			buffer_printf(text, " } }\n");
		}
		row += task->rows;
	}
}

static void add_color(buffer *text, u64 value, u32 rgb)
{
	buffer_printf(text, "%s{%llu:%u,%u,%u}", *vec_last(text) == '}' ? "," : "", value,
		      rgb >> 16, rgb >> 8 & 0xff, rgb & 0xff);
}

static void add_colors(buffer *text, struct window w)
{
	const struct track *track = w.track;

	buffer_printf(text, "window_custom_color_enabled true\nwindow_custom_color_palette ");
	for (enum state state = STATE_RUNNING; !track && state <= STATE_UNKNOWN; state++)
		add_color(text, state, state_color(state));
	for (size_t i = 0; track && i < MIN(track->labels.n, MOST_COLORS); i++) {
		const struct label *label = &track->labels.at[i];

		if (label->value)
			add_color(text, label->value,
				  value_color(track, label->value, label->text));
	}
	for (u64 value = 1; track && !w.timeline && value <= USUAL_VALUES; value++)
		if (!track_find_label(track, value))
			add_color(text, value, value_color(track, value, NULL));
	buffer_printf(text, "\n");
}

static enum arrow_tag arrows_of(struct window w)
{
	if (w.track)
		return w.track->spec.arrows;
	return w.rows == LANE_CPU ? TAG_CPU_WAKEUP : TAG_THREAD_WAKEUP;
}

static bool shows_arrows(struct window w, struct interval part)
{
	if (!w.timeline || !arrows_of(w))
		return false;

	double share = part.end ? (double)interval_length(part) / (double)w.timeline->now : 1;

	return share * (double)w.timeline->arrows[arrows_of(w)] <= MOST_ARROWS;
}

/*
 * A point that tells of the time before it is drawn as a bar over that time. A dot's height is its
 * value. Colours for dots would take a second window, which makes Paraver 4.11 hang.
 */
static bool has_dots(struct window w)
{
	return (window_flags(w) & (TRACK_POINTS | TRACK_BACKWARD)) == TRACK_POINTS;
}

/* The name of the function by which Paraver gets the window's values from a row's records. */
static const char *semantic_of(struct window w)
{
	if (!w.track)
		return "State As Is";
	return w.track->spec.flags & TRACK_BACKWARD ? "Next Evt Val" : "Last Evt Val";
}

static const char *color_mode_of(struct window w)
{
	return window_flags(w) & TRACK_QUANTITY ? "null_gradient" : "code";
}

/* What timelines and the sources of tables have in common. */
static void add_window(struct cfg_file *file, struct window w, const char *level, bool is_open)
{
	buffer *text = &file->text;

	buffer_printf(text,
		      "\nwindow_name %s\nwindow_type single\nwindow_id %u\nwindow_open %s\n"
		      "window_level %s\nwindow_units Microseconds\n"
		      "window_color_mode window_in_%s_mode\n",
		      window_title(w), ++file->windows, truth(is_open), level,
		      is_open && has_dots(w) ? "punctual" : color_mode_of(w));
	if (streq(level, "thread"))
		select_rows(text, w);
	if (!(window_flags(w) & TRACK_QUANTITY))
		add_colors(text, w);
	buffer_printf(text,
		      "window_selected_functions { 4, { {cpu, Active Thd}, {thread, %s}, "
		      "{evt_type, %s}, {tag_msg, %s} } }\n",
		      semantic_of(w), w.track ? "=" : "All", arrows_of(w) ? "=" : "All");
	if (w.track)
		buffer_printf(text, "window_filter_module evt_type 1 %u\n", w.track->spec.type);
	if (arrows_of(w))
		buffer_printf(text, "window_filter_module tag_msg 1 %d\n", arrows_of(w));
}

static void add_whole_time(buffer *text)
{
	buffer_printf(text, "window_begin_time_relative 0\nwindow_end_time_relative 1\n");
}

/*
 * Paraver leaves blank what is off the scale, and would fit the scale only to the time in sight.
 * Dots need a range even for one value, and the 0 with which each row starts must stay off it.
 */
static void add_scale(buffer *text, struct window w)
{
	if (w.track && !window_has_range(w)) {
		buffer_printf(text, "window_compute_y_max true\n");
		return;
	}

	bool is_from_zero = !has_dots(w) && !(window_flags(w) & TRACK_QUANTITY);
	/* The margins keep Paraver's rounding from making an outlier of the least or the most. */
	double margin = w.track && w.track->spec.decimals ? 0.5 : 0;

	buffer_printf(
		text,
		"window_compute_y_max false\nwindow_minimum_y %.15g\nwindow_maximum_y %.17g\n",
		is_from_zero ? 0 : track_amount(w.track, (double)w.track->least - 0.5),
		w.track ? track_amount(w.track, (double)w.track->most + margin) : STATE_UNKNOWN);
}

static void zoom_on_row(buffer *text, struct window w, u32 row)
{
	const struct layout *layout = &w.timeline->layout;
	u32 application = layout->rows.at[row - 1].application, first = row, last = row;

	if (!(w.applications & BIT(application)) ||
	    layout_rows(layout, w.applications) <= 2 * ROWS_NEARBY + 1)
		return;
	while (first > 1 && row - first < ROWS_NEARBY &&
	       layout->rows.at[first - 2].application == application)
		first--;
	while (last < layout->rows.n && last - first < 2 * ROWS_NEARBY &&
	       layout->rows.at[last].application == application)
		last++;
	buffer_printf(text, "window_zoom_objects %u %u\n", first - 1, last - 1);
}

/*
 * CPUs are drawn at the level of threads too, where they have their short names. So the names take
 * little room, and the same room in every window.
 */
void cfg_add_timeline(struct cfg_file *file, struct window w, struct frame_on_screen frame)
{
	/* The last value in a pixel is a fair sample. By default the greatest would win. */
	const char *winner = window_flags(w) & TRACK_BRIEF ? "maximum" : "last";
	buffer *text = &file->text;

	add_window(file, w, "thread", true);
	buffer_printf(text,
		      "window_position_x %u\nwindow_position_y %u\n"
		      "window_width %u\nwindow_height %u\nwindow_object_axis_position 0\n"
		      "window_drawmode draw_%s\nwindow_drawmode_rows draw_%s\n"
		      "window_comm_lines_enabled %s\nwindow_flags_enabled %s\n",
		      frame.x, frame.y, frame.width, frame.height, winner, winner,
		      truth(shows_arrows(w, frame.part)), truth(window_flags(w) & TRACK_BACKWARD));
	add_scale(text, w);
	if (has_dots(w))
		buffer_printf(text, "window_pixel_size %d\n", DOT_SIZE);
	if (frame.part.end)
		buffer_printf(text, "window_begin_time %llu\nwindow_stop_time %llu\n",
			      frame.part.begin, frame.part.end);
	else
		add_whole_time(text);
	if (frame.part.row)
		zoom_on_row(text, w, frame.part.row);
	if (frame.is_synchronized)
		buffer_printf(text, "window_synchronize 1\n");
}

/* At the level of CPUs, a table has the names with socket and core. */
u32 cfg_add_source(struct cfg_file *file, struct window w)
{
	add_window(file, w, w.rows == LANE_CPU ? "cpu" : "thread", false);
	add_whole_time(&file->text);
	buffer_printf(&file->text, "window_compute_y_max true\n");
	return file->windows;
}

buffer cfg_finish(struct cfg_file *file)
{
	buffer whole = { 0 };

	buffer_printf(&whole, CFG_PREAMBLE "ConfigFile.Version: 3.4\nConfigFile.NumWindows: %u\n%s",
		      file->windows, buffer_text(&file->text));
	vec_free(&file->text);
	return whole;
}
