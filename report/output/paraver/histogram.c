#include "report/output/paraver/histogram.h"

#include "lib/intern.h"

#define WIDTH 1200
#define HEIGHT 460
#define BINS 60 /* at most, from 0 to the greatest value */
#define DURATION_BINS 400 /* one slow instance must not put all the others in one bin */

static void add_histogram(buffer *text, const char *title, u32 source, const char *statistic)
{
	buffer_printf(text,
		      "\n< NEW ANALYZER2D >\nAnalyzer2D.Name: %s\n"
		      "Analyzer2D.X: %d\nAnalyzer2D.Y: %d\n"
		      "Analyzer2D.Width: %d\nAnalyzer2D.Height: %d\n"
		      "Analyzer2D.ControlWindow: %u\nAnalyzer2D.DataWindow: %u\n"
		      "Analyzer2D.Statistic: %s\nAnalyzer2D.CalculateAll: True\n"
		      "Analyzer2D.AnalysisLimits: Alltrace\nAnalyzer2D.Zoom: Disabled\n"
		      "Analyzer2D.HideCols: True\nAnalyzer2D.ShortHeaderLabels: False\n",
		      title, SCREEN_LEFT, SCREEN_TOP, WIDTH, HEIGHT, source, source, statistic);
}

/* The least of 1, 2, 5, 10, 20 and so on that is not below @size. */
static u64 round_size(u64 size)
{
	u64 power = 1;

	while (5 * power < size)
		power *= 10;
	if (size <= power)
		return power;
	return size <= 2 * power ? 2 * power : 5 * power;
}

/* Paraver's own bins begin at the least value, and have any width. */
static void add_bins(buffer *text, struct window w, u64 count)
{
	const struct track *track = w.track;

	if (!(window_flags(w) & TRACK_QUANTITY) || !window_has_range(w)) {
		buffer_printf(text, "Analyzer2D.ComputeYScale: True\n");
		return;
	}

	u64 width = round_size(track->most / count + 1);
	u64 from = track->least / width * width, to = (track->most / width + 1) * width;

	buffer_printf(text,
		      "Analyzer2D.ComputeYScale: False\nAnalyzer2D.Minimum: %.15g\n"
		      "Analyzer2D.Maximum: %.15g\nAnalyzer2D.Delta: %.15g\n",
		      track_amount(track, (double)from), track_amount(track, (double)to),
		      track_amount(track, (double)width));
}

buffer histogram_of_values(struct window w)
{
	bool is_partial = w.track && w.track->covered[w.rows];
	struct cfg_file file = { 0 };
	u32 source = cfg_add_source(&file, w);

	add_histogram(&file.text,
		      intern_format("%s%s", window_title(w),
				    is_partial ? " (only the last of each instant)" : ""),
		      source, window_flags(w) & TRACK_POINTS ? "# Bursts" : "Time");
	add_bins(&file.text, w, BINS);
	/* State 0 is Idle, and needs its column like any other. */
	if (!w.track)
		buffer_printf(&file.text, "Analyzer2D.ComputeYScaleZero: True\n");
	return cfg_finish(&file);
}

/* Paraver's tables obey the lines for threads. */
static void select_counted(buffer *text, const struct layout *layout, const struct tables *tables)
{
	const u32 *counted = tables->counted_rows.at, *end = counted + tables->counted_rows.n;
	u32 row = 1;

	vec_each(task, &layout->tasks) {
		buffer_printf(text, "window_object thread { %u, %u, %u, {", task->application - 1,
			      layout->rows.at[row - 1].task - 1, task->rows);
		for (u32 i = 0; i < task->rows; i++, row++) {
			bool counts = counted < end && *counted == row;

			buffer_printf(text, "%s %d", i ? "," : "", counts);
			counted += counts;
		}
		buffer_printf(text, " } }\n");
	}
}

buffer histogram_of_efficiency(struct window useful, const struct tables *tables)
{
	struct cfg_file file = { 0 };
	u32 source = cfg_add_source(&file, useful);

	select_counted(&file.text, &useful.timeline->layout, tables);
	buffer_printf(&file.text, "window_begin_time %llu\nwindow_stop_time %llu\n",
		      tables->counted.begin, tables->counted.end);
	add_histogram(
		&file.text,
		"Efficiency: Average is parallel, Maximum is communication, Avg/Max is load balance",
		source, "% Time");
	buffer_printf(&file.text,
		      "Analyzer2D.AnalysisLimits: Allwindow\nAnalyzer2D.ComputeYScale: False\n"
		      "Analyzer2D.Minimum: %d\nAnalyzer2D.Maximum: %d\nAnalyzer2D.Delta: 1\n",
		      USEFUL_UNCOUNTED, USEFUL_UNKNOWN);
	return cfg_finish(&file);
}

buffer histogram_of_durations(struct window ended, struct window durations, u64 first)
{
	struct cfg_file file = { 0 };
	u32 source = cfg_add_source(&file, durations), planes = cfg_add_source(&file, ended);

	add_histogram(&file.text, "Instances of a region, by duration (us)", source, "# Bursts");
	add_bins(&file.text, durations, DURATION_BINS);
	buffer_printf(&file.text,
		      "Analyzer2D.3D_ControlWindow: %u\nAnalyzer3D.ComputeYScale: True\n"
		      "Analyzer2D.3D_FixedValue: %llu\n",
		      planes, first);
	return cfg_finish(&file);
}
