#include "model/resolve/ptwrites.h"

#include "lib/formats/marks.h"
#include "model/marks.h"

#define GENERATIONS_LIMIT 1024 /* since damaged input may form a circle */
#define HANDLERS_LIMIT 16 /* signal handlers within each other, each in the middle of a mark */

/* A thread's unfinished marks, as a stack: a signal handler may interrupt a mark with its own. */
struct partials {
	u32 losses; /* the count of the thread's lane when these marks began */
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

static u64 site_key(s32 pid, u64 address)
{
	return address ^ (u64)pid << 47 ^ (u64)pid >> 17;
}

/* A child of fork() has the sites of its parent, and never says so. */
static enum site site_in(const struct ptwrites *p, const struct process *process, u64 address)
{
	enum site site = NO_SITE;

	for (int i = 0; process && !site && i < GENERATIONS_LIMIT; i++, process = process->parent)
		site = map_get(&p->addresses, site_key(process->pid, address));
	return site;
}

void ptwrites_settle(struct ptwrites *p, struct node *node)
{
	if (!p->sites.n)
		return;
	class_new(node, MARKS_IN_PT, CLASS_SILENT);
	vec_each(sites, &p->sites) {
		map_put(&p->addresses, site_key(sites->pid, sites->head), HEAD_SITE);
		map_put(&p->addresses, site_key(sites->pid, sites->more), MORE_SITE);
		/* Address 0 stands for any site of a process, and pid 0 for any process. */
		map_put(&p->addresses, site_key(sites->pid, 0), HEAD_SITE);
		map_put(&p->addresses, site_key(0, sites->head), HEAD_SITE);
		map_put(&p->addresses, site_key(0, sites->more), MORE_SITE);
	}
	vec_each(process, &node->processes)
		(*process)->marks_in_pt |= site_in(p, *process, 0);
}

bool ptwrites_is_site(const struct ptwrites *p, u64 ip)
{
	return ip && map_get(&p->addresses, site_key(0, ip));
}

/* A gap in a thread's marks voids those that were unfinished. */
static struct partials *partials_of(struct ptwrites *p, const struct thread *thread)
{
	struct partials *partials = map_ptr(&p->partials, (uintptr_t)thread);

	if (!partials)
		map_put_ptr(&p->partials, (uintptr_t)thread, partials = NEW(struct partials));
	if (partials->losses != thread->lane.losses)
		*partials = (struct partials){ thread->lane.losses };
	return partials;
}

enum ptwrite_result ptwrites_take(struct ptwrites *p, const struct thread *thread, u64 ip, u64 word,
				  u64 *words)
{
	enum site site = site_in(p, thread->process, ip);

	if (site == NO_SITE)
		return PTWRITE_STRAY;
	if (site == HEAD_SITE && !mark_extra(word)) {
		words[0] = word;
		memset(words + 1, 0, MARK_EXTRA_MAX * sizeof(*words));
		return PTWRITE_WHOLE;
	}

	struct partials *partials = partials_of(p, thread);

	if (site == HEAD_SITE) {
		/* A mark that a handler has jumped out of never finishes, so the stack can fill. */
		partials->count %= HANDLERS_LIMIT;
		partials->marks[partials->count++] = (struct partial){ 0 };
	}
	if (!partials->count)
		return PTWRITE_HEADLESS;

	struct partial *mark = &partials->marks[partials->count - 1];

	mark->words[mark->have++] = word;
	if (mark->have <= mark_extra(mark->words[0]))
		return PTWRITE_PARTIAL;
	partials->count--;
	memcpy(words, mark->words, sizeof(mark->words));
	return PTWRITE_WHOLE;
}

void ptwrites_free(struct ptwrites *p)
{
	vec_free(&p->sites);
	map_free(&p->addresses);
	map_free_all(&p->partials);
}
