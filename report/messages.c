#include "report/messages.h"

#include "lib/diag.h"
#include "lib/escape.h"
#include "lib/sys.h"
#include "model/sched.h"
#include "report/output/formats.h"

int messages_on_inputs(const source_list *sources)
{
	const struct source *first = sources->at[0];
	bool drawable = false;

	vec_each(source, sources)
		drawable |= (*source)->timed_events > 0;
	if (!drawable && first->untimed)
		return fail("%s has nothing to draw: %s", first->name, first->untimed);
	if (!drawable && first->node && first->node->program.roots.n)
		return fail(
			"%s has nothing to draw: no thread of the program ran while it was recorded\n"
			"  To see where a program hangs, record it from before it does.",
			first->name);
	if (!drawable)
		return fail("%s has nothing to draw: it holds no sample, switch or PT event\n"
			    "  Record with pt-record, which says what this host can offer.",
			    first->name);
	vec_each(source, sources)
		if ((*source)->untimed)
			diag_warn("part of %s is not drawn: %s", (*source)->name,
				  (*source)->untimed);
	return 0;
}

static bool report_gaps(const struct model *model)
{
	static const char *const advice[LOSS_KINDS] = {
		[LOSS_RECORDS] = "\n  Record with larger buffers (-m), or with fewer events.",
		[LOSS_OVERFLOW] = "\n  Record with fewer PT packets: branch=0, or no cyc.",
		[LOSS_TRUNCATED] = "\n  Record with a larger AUX buffer (-m DATA,AUX).",
		[LOSS_UNSAMPLED] = "",
		[LOSS_BAD_DATA] = "",
		[LOSS_PROGRAM] = "",
	};
	bool any = false;

	for (enum loss_kind kind = LOSS_RECORDS; kind < LOSS_PAUSED; kind++) {
		const struct loss_total *loss = &model->loss[kind];
		buffer records = { 0 };

		if (!loss->gaps)
			continue;
		if (loss->records)
			buffer_printf(&records, "%llu record%s in ", loss->records,
				      plural(loss->records));
		diag_warn("%s: %s%llu gap%s, %s of CPU time%s", loss_names[kind],
			  buffer_text(&records), loss->gaps, plural(loss->gaps),
			  amount_ns(loss->ns).text,
			  kind == LOSS_RECORDS && !loss->records ? "" : advice[kind]);
		vec_free(&records);
		any = true;
	}
	return any;
}

static bool report_model(const struct model *model)
{
	u64 missed = 0, rowless = 0, fibers = 0, cut = 0, too_deep = model->timeline.too_deep;

	vec_each(node, &model->nodes) {
		missed += (*node)->sched.missed_switches;
		rowless += (*node)->shared_rows.turned_away;
		fibers += (*node)->marks.fibers_turned_away;
		cut += (*node)->marks.cut_threads;
	}
	if (missed && sched_misses_few(model))
		diag_warn("the recording lacks %llu context switch%s; each is drawn late", missed,
			  missed == 1 ? "" : "es");
	else if (missed)
		diag_warn(
			"the recording lacks %llu context switch%s: another thread turned up on a CPU without one\n"
			"  Each is drawn late, at that thread's first event. Some kernels, mostly in virtual\n"
			"  machines, record nothing while certain threads run; another host may do better.",
			missed, missed == 1 ? "" : "es");
	if (rowless)
		diag_warn("%llu thread%s found every shared row taken, and show only on CPU rows",
			  rowless, plural(rowless));
	if (fibers)
		diag_warn(
			"%llu fiber%s found every shared row taken, since too many have regions open at once\n"
			"  Their regions show only on the rows of threads and CPUs, and are not counted.",
			fibers, plural(fibers));
	if (cut)
		diag_warn(
			"the flight recorder kept only the latest marks, so %llu thread%s may lack some\n"
			"  Their regions are drawn as unknown there, and are not counted.",
			cut, plural(cut));
	if (too_deep)
		diag_warn("%llu level%s past the nesting limit of %d are not drawn", too_deep,
			  plural(too_deep), NESTING_LIMIT);
	return missed || model->rowless;
}

int messages_on_loss(const struct model *model, const source_list *sources, bool strict)
{
	bool lossy = report_gaps(model);

	lossy |= report_model(model) || model->damaged;
	vec_each(source, sources)
		lossy |= (*source)->damaged;
	if (lossy && strict)
		return fail("data is lost or damaged, and --strict was given\n"
			    "  Without it, the gaps are drawn as such.");
	return 0;
}

/* The first kind of event in the recording, if no view has a hook for any. */
static const struct event_class *all_ignored(const struct model *model)
{
	const struct event_class *first = NULL;

	vec_each(node, &model->nodes) {
		vec_each(class, &(*node)->classes) {
			if (!(*class)->occurs ||
			    ((*class)->flags & (CLASS_SETUP | CLASS_MODEL_EVENT | CLASS_EVERY_CPU)))
				continue;
			if ((*class)->flags & (CLASS_HOOKED | CLASS_COMPLAINED))
				return NULL;
			first = first ?: *class;
		}
	}
	return first;
}

void messages_on_views(const struct model *model, const struct report_options *options)
{
	const struct event_class *ignored = all_ignored(model);

	vec_each(view, &model->views)
		if (options->views_named && (*view)->entry.name && !view_has_drawn(*view))
			diag_warn("the view %s is empty: the recording has no events for it\n"
				  "  `pt-record --probe` says what each view needs.",
				  (*view)->entry.name);
	if (ignored && !options->views_named)
		diag_warn("no view draws this recording's events, so the trace is nearly empty\n"
			  "  Draw them with --event '%s', or record with pt-record.",
			  ignored->name);
}

static void note_covered(const struct track *track)
{
	u64 covered = MAX(track->covered[LANE_CPU], track->covered[LANE_THREAD]);

	if (covered)
		diag_note(
			"%s: Paraver's tables leave out %llu event%s with the same time as the next\n"
			"  The trace and --text have all. PT recorded with cyc has finer times.",
			track->spec.title, covered, plural(covered));
}

void messages_on_output(const struct output *output, const struct output_format *format,
			const struct model *model)
{
	const struct layout *layout = &model->timeline.layout;
	size_t cpus = layout_cpus(layout), threads = layout_rows(layout, BIT(APPLICATION_THREADS));

	vec_each(track, &model->timeline.tracks)
		if (strstr(output->path, ".prv"))
			note_covered(*track);
	diag_note("wrote %s (%s): %s on %zu CPU%s, %zu thread%s\n"
		  "  %s",
		  output->path, amount_bytes(output->size).text,
		  amount_ns(model->timeline.now).text, cpus, plural(cpus), threads, plural(threads),
		  format->advice(output));
}

void messages_on_finding(const struct tables *tables)
{
	buffer finding = { 0 };

	buffer_add_name(&finding, tables->finding);
	diag_note("%s\n  --summary tells more.", buffer_text(&finding));
	vec_free(&finding);
}
