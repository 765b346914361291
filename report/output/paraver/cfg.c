#include "report/output/paraver/cfg.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "lib/atomic_file.h"
#include "lib/intern.h"
#include "report/output/paraver/histogram.h"
#include "report/output/paraver/overview.h"

static window_list list_windows(const struct timeline *timeline)
{
	window_list list = { 0 };
	unsigned threads = timeline->layout.applications.n > 1 ? BIT(APPLICATION_THREADS) : 0;

	windows_add(&list, timeline, NULL, BIT(APPLICATION_CPUS) | threads | timeline->stated);
	vec_each(track, &timeline->tracks)
		windows_add(&list, timeline, *track, (*track)->drawn);
	return list;
}

buffer cfg_of_timeline(struct window w)
{
	struct cfg_file file = { 0 };

	cfg_add_timeline(&file, w,
			 (struct frame_on_screen){ SCREEN_LEFT, SCREEN_TOP, SCREEN_WIDTH,
						   window_height(w) });
	return cfg_finish(&file);
}

static int save(struct cfg_folder *folder, const char *name, buffer text)
{
	map_put(&folder->written, (uintptr_t)intern(name), true);
	return atomic_file_save_in(folder->path, name, &text);
}

static int write_window(struct cfg_folder *folder, struct window w)
{
	if (save(folder, intern_format("%s.cfg", window_name(w)), cfg_of_timeline(w)))
		return -1;
	if (!(window_flags(w) & TRACK_MAIN))
		return 0;
	return save(folder, intern_format("%s-table.cfg", window_name(w)), histogram_of_values(w));
}

/* The region of the slowest instance, or else the first to end. */
static u64 first_region(const struct track *ended, const struct tables *tables)
{
	const struct table *slowest = tables_find(tables, "slowest");

	for (size_t row = 0; slowest && row < table_rows(slowest); row++) {
		u64 value =
			map_get(&ended->by_text, (uintptr_t)table_at(slowest, row, "name")->text);

		if (value)
			return value;
	}
	return 1;
}

static int write_durations(struct cfg_folder *folder, const struct timeline *timeline,
			   const struct tables *tables)
{
	const struct track *ended = timeline_track(timeline, TYPE_ENDED_REGION);
	const struct track *durations = timeline_track(timeline, TYPE_REGION_DURATION);

	if (!ended || !ended->drawn)
		return 0;
	return save(folder, intern_format("%s.cfg", durations->spec.name),
		    histogram_of_durations(
			    (struct window){ timeline, ended, LANE_THREAD, ended->drawn },
			    (struct window){ timeline, durations, LANE_THREAD, ended->drawn },
			    first_region(ended, tables)));
}

static int write_efficiency(struct cfg_folder *folder, const struct timeline *timeline,
			    const struct tables *tables)
{
	const struct track *useful = timeline_track(timeline, TYPE_USEFUL);

	if (!tables->counted_rows.n)
		return 0;
	return save(
		folder, "efficiency.cfg",
		histogram_of_efficiency(
			(struct window){ timeline, useful, LANE_THREAD, useful->drawn }, tables));
}

static int write_finding(struct cfg_folder *folder, const window_list *windows,
			 const struct tables *tables)
{
	if (!tables->examples.n)
		return 0;

	struct interval top = tables->examples.at[0];

	return save(
		folder, CFG_FINDING,
		overview_text(windows, top.end ? interval_in_context(top, tables->duration) : top));
}

int cfg_write(struct cfg_folder *folder, const struct timeline *timeline,
	      const struct tables *tables)
{
	window_list windows = list_windows(timeline);
	int err = save(folder, CFG_OVERVIEW, overview_text(&windows, (struct interval){ 0 }));

	err = err ?: write_finding(folder, &windows, tables);
	err = err ?: write_durations(folder, timeline, tables);
	err = err ?: write_efficiency(folder, timeline, tables);
	vec_each(w, &windows)
		err = err ?: write_window(folder, *w);
	vec_free(&windows);
	return err;
}

static bool is_ours(int folder, const char *name)
{
	char start[sizeof(CFG_PREAMBLE)] = "";
	int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return false;

	bool ours = read(fd, start, sizeof(start) - 1) > 0 && streq(start, CFG_PREAMBLE);

	close(fd);
	return ours;
}

void cfg_remove_stale(const struct cfg_folder *folder)
{
	DIR *dir = opendir(folder->path);

	for (struct dirent *entry; dir && (entry = readdir(dir));) {
		const char *name = intern(entry->d_name);

		if (!map_get(&folder->written, (uintptr_t)name) && ends_with(name, ".cfg") &&
		    is_ours(dirfd(dir), name))
			unlinkat(dirfd(dir), name, 0);
	}
	if (dir)
		closedir(dir);
}
