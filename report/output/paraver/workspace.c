/*
 * A .ws file is Boost's XML archive of Paraver's own class, and then each .cfg file after a line
 * with its name. The numbers of classes and versions are those that Paraver 4.11 reads.
 */
#include "report/output/paraver/workspace.h"

#include "lib/base64.h"
#include "report/output/paraver/cfg.h"
#include "report/output/paraver/histogram.h"

#define FILE_SEPARATOR "============="
#define BY_EVENT_TYPE 2 /* what Paraver knows a workspace's traces by */
#define ALL_BUT_CPUS (BIT(APPLICATIONS_LIMIT + 1) - BIT(APPLICATION_THREADS))

/* The items of a list in the archive. */
struct items {
	buffer text;
	size_t count;
};

struct workspace {
	struct timeline tracks; /* has nothing else */
	struct items types, hints;
	buffer files;
};

/* The first object of each class says which version it has. */
static void begin_item(struct items *items, int version)
{
	if (items->count++)
		buffer_printf(&items->text, "\t\t<item>");
	else
		buffer_printf(&items->text, "\t\t<item tracking_level=\"0\" version=\"%d\">",
			      version);
}

static void add_type(struct workspace *ws, u32 type)
{
	const u32 object[] = { BY_EVENT_TYPE, type };

	begin_item(&ws->types, 1);
	buffer_printf(&ws->types.text, "<type>%d</type><WorkspaceValue>\n", BY_EVENT_TYPE);
	buffer_add_base64(&ws->types.text, object, sizeof(object));
	buffer_printf(&ws->types.text, "=\n\t\t</WorkspaceValue></item>\n");
}

/* Names and titles are the views' own constants, and have nothing that XML would mistake. */
static void add_hint(struct workspace *ws, const char *name, const char *title, buffer text)
{
	begin_item(&ws->hints, 0);
	buffer_printf(&ws->hints.text, "<first>%s.cfg</first><second>%s</second></item>\n", name,
		      title);
	buffer_printf(&ws->files, FILE_SEPARATOR "%s.cfg\n%s", name, buffer_text(&text));
	vec_free(&text);
}

static window_list list_windows(struct workspace *ws, const struct view_entry *views)
{
	window_list windows = { 0 };

	windows_add(&windows, NULL, NULL, BIT(APPLICATION_CPUS) | BIT(APPLICATION_THREADS));
	for (const struct view_entry *entry = views; entry->view; entry++) {
		for (size_t i = 0; i < entry->view->n_tracks; i++) {
			struct track_spec spec = entry->view->tracks[i];
			const struct track *track = timeline_add_track(&ws->tracks, spec);

			if (spec.flags & TRACK_MAIN)
				windows_add(&windows, NULL, track,
					    (spec.flags & ON_CPUS ? BIT(APPLICATION_CPUS) : 0) |
						    (spec.flags & ON_THREADS ? ALL_BUT_CPUS : 0));
			/* Nanos6's own traces have the lower types too, on other rows. */
			if (spec.type >= FIRST_OWN_TYPE)
				add_type(ws, spec.type);
		}
	}
	return windows;
}

static bool has_twin(struct window w)
{
	return !w.track || (window_flags(w) & (ON_CPUS | ON_THREADS)) == (ON_CPUS | ON_THREADS);
}

static struct window on_threads(const struct workspace *ws, u32 type)
{
	return (struct window){ NULL, timeline_track(&ws->tracks, type), LANE_THREAD,
				ALL_BUT_CPUS };
}

static void add_list(buffer *out, const char *name, struct items *items, int version)
{
	buffer_printf(out,
		      "\t<%s tracking_level=\"0\" version=\"0\">\n\t\t<count>%zu</count>\n"
		      "\t\t<item_version>%d</item_version>\n%s\t</%s>\n",
		      name, items->count, version, buffer_text(&items->text), name);
	vec_free(&items->text);
}

buffer workspace_text(const struct view_entry *views)
{
	struct workspace ws = { 0 };
	window_list windows = list_windows(&ws, views);
	buffer out = { 0 };

	vec_each(w, &windows)
		if (!w->track || !has_twin(*w) || w->rows == LANE_THREAD)
			add_hint(&ws, window_name(*w), window_title(*w), cfg_of_timeline(*w));
	add_hint(&ws, "region-durations", "Histogram of region durations",
		 histogram_of_durations(on_threads(&ws, TYPE_ENDED_REGION),
					on_threads(&ws, TYPE_REGION_DURATION), 1));
	/* A table for any trace cannot leave out the CPUs' rows, and would count their time twice.
	 */
	vec_each(w, &windows)
		if (!has_twin(*w) || w->rows == LANE_CPU)
			add_hint(&ws, intern_format("%s-table", window_name(*w)),
				 intern_format("Table: %s", window_title(*w)),
				 histogram_of_values(*w));

	buffer_printf(&out,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\" ?>\n"
		      "<!DOCTYPE boost_serialization>\n"
		      "<boost_serialization signature=\"serialization::archive\" version=\"10\">\n"
		      "<workspace tracking_level=\"0\" version=\"2\">\n"
		      "\t<name>ptprv</name>\n\t<type>%d</type>\n",
		      BY_EVENT_TYPE);
	add_list(&out, "autoTypes", &ws.types, 1);
	add_list(&out, "hintCFGs", &ws.hints, 0);
	buffer_printf(&out, "</workspace>\n</boost_serialization>\n%s", buffer_text(&ws.files));
	vec_free(&ws.files);
	vec_free(&windows);
	timeline_free(&ws.tracks);
	return out;
}
