/* Marks that came as PTWRITEs, a word at a time, known by the instruction that wrote each. */
#include "decode/marks/parts.h"

#define GENERATIONS_LIMIT 1024 /* since damaged input may form a circle */
#define HANDLERS_LIMIT 16 /* signal handlers within each other, each in the middle of a mark */

/* A thread's marks that lack words. A signal handler finishes its own before the outer goes on. */
struct partials {
	u32 losses; /* of its lane, when they began */
	unsigned count;
	struct partial {
		u64 words[1 + MARK_EXTRA_MAX];
		unsigned have;
	} marks[HANDLERS_LIMIT];
};

enum site {
	NO_SITE,
	HEAD_SITE,
	MORE_SITE
};

bool marks_in_pt(const struct marks *marks)
{
	return marks->sites.n;
}

static u64 site_key(s32 pid, u64 address)
{
	return address ^ (u64)pid << 47 ^ (u64)pid >> 17;
}

/* A child of fork() has the sites of its parent, and never says so. */
static enum site site_in(const struct marks *marks, const struct process *process, u64 address)
{
	enum site site = NO_SITE;

	for (int i = 0; process && !site && i < GENERATIONS_LIMIT; i++, process = process->parent)
		site = map_get(&marks->site_addresses, site_key(process->pid, address));
	return site;
}

void ptwrites_settle(struct marks *marks)
{
	struct node *node = marks->source.node;

	if (!marks_in_pt(marks))
		return;
	class_new(node, MARKS_IN_PT, CLASS_SILENT);
	vec_each(sites, &marks->sites) {
		map_put(&marks->site_addresses, site_key(sites->pid, sites->head), HEAD_SITE);
		map_put(&marks->site_addresses, site_key(sites->pid, sites->more), MORE_SITE);
		/* Whether a process has any, and whether an address is any process's. */
		map_put(&marks->site_addresses, site_key(sites->pid, 0), HEAD_SITE);
		map_put(&marks->site_addresses, site_key(0, sites->head), HEAD_SITE);
		map_put(&marks->site_addresses, site_key(0, sites->more), MORE_SITE);
	}
	vec_each(process, &node->processes)
		(*process)->marks_in_pt |= site_in(marks, *process, 0);
}

static struct partials *partials_of(struct marks *marks, const struct thread *thread)
{
	struct partials *partials = map_ptr(&marks->partials, (uintptr_t)thread);

	if (!partials)
		map_put_ptr(&marks->partials, (uintptr_t)thread, partials = NEW(struct partials));
	if (partials->losses != thread->lane.losses)
		*partials = (struct partials){ thread->lane.losses };
	return partials;
}

static void take_part(struct marks *marks, const struct event *event, enum site site, u64 word)
{
	struct partials *partials = partials_of(marks, event->thread);

	if (site == HEAD_SITE) {
		/* Those that a handler has jumped out of never finish. */
		partials->count %= HANDLERS_LIMIT;
		partials->marks[partials->count++] = (struct partial){ 0 };
	}
	/* Its head was in a gap, and it may undo what a handler's marks have told since. */
	if (!partials->count) {
		outbox_add(&marks->from_pt, event, marks->classes[CLASS_MARKS_LOST]);
		return;
	}

	struct partial *mark = &partials->marks[partials->count - 1];

	mark->words[mark->have++] = word;
	if (mark->have > mark_extra(mark->words[0])) {
		partials->count--;
		interpret(marks, event, mark->words, &marks->from_pt);
	}
}

/* A switch is missing, with or without notice, so the word may be that of any thread not in sight.
 */
static void lose_anyones(struct marks *marks, const struct event *word)
{
	const struct event nobodys = { word->time, .cpu = word->cpu, .pid = NO_ID, .tid = NO_ID,
				       .kernel_tid = NO_ID };

	outbox_add(&marks->from_pt, &nobodys, marks->classes[CLASS_MARKS_LOST]);
}

bool marks_take_ptwrite(struct marks *marks, const struct event *event, u64 word)
{
	if (!event->ip || !map_get(&marks->site_addresses, site_key(0, event->ip)))
		return false;

	struct event like = *event;

	like.thread = node_thread(marks->source.node, NULL, event->tid);

	enum site site = like.thread ? site_in(marks, like.thread->process, event->ip) : NO_SITE;

	if (!site)
		lose_anyones(marks, event);
	else if (site == HEAD_SITE && !mark_extra(word))
		interpret(marks, &like, (const u64[1 + MARK_EXTRA_MAX]){ word }, &marks->from_pt);
	else
		take_part(marks, &like, site, word);
	return site || !like.thread;
}

const struct event *marks_next_from_pt(struct marks *marks)
{
	return outbox_next(&marks->from_pt);
}

void ptwrites_free(struct marks *marks)
{
	vec_free(&marks->sites);
	map_free(&marks->site_addresses);
	map_free_all(&marks->partials);
	vec_free(&marks->from_pt.events);
}
