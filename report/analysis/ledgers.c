/* Where each ns of a thread goes, and to which of its open instances. */
#include "report/analysis/parts.h"

static inline void book_on(struct seen_thread *t, u64 key, u64 amount)
{
	map_add(&t->frames[REGIONS].at.at[t->frames[REGIONS].depth].ledger, key, amount);
	if (t->frames[TASKS].depth)
		map_add(&t->frames[TASKS].at.at[t->frames[TASKS].depth].ledger, key, amount);
}

void thread_book(struct seen_thread *t, u64 key, u64 amount)
{
	if (unlikely(!amount))
		return;
	book_on(t, key, amount);
	if (unlikely(t->fiber))
		book_on(t->fiber, key, amount);
}

static inline u64 part_while_running(const struct seen_thread *t)
{
	const struct seen_cpu *c = t->cpu;

	/* On a CPU that was left out, interrupts would pass for its own code. */
	if (unlikely(!c && t->on_unseen_cpu))
		return item_key(PART_UNKNOWN, 0);
	if (c && c->serving)
		return item_key(c->serving == OWNER_IRQ ? PART_IRQ : PART_SOFT_IRQ,
				c->depth ? item_who(c->interrupts[c->depth - 1].thief) : 0);
	return item_key(t->syscall ? PART_SYSCALL : PART_OWN, t->syscall);
}

static u64 part_off_cpu(const struct seen_thread *t)
{
	u64 taker = t->ousted_from ? t->ousted_from->owner : OWNER_UNKNOWN;

	/* If its CPU is idle, it has been moved to another's queue. */
	if (t->state == STATE_RUNNABLE && t->preempted && taker != OWNER_IDLE)
		return item_key(PART_PREEMPTED, taker == OWNER_UNKNOWN ? 0 : taker);
	if (t->state == STATE_RUNNABLE)
		return item_key(PART_QUEUED, 0);
	if (t->state == STATE_BLOCKED || t->state == STATE_UNINTERRUPTIBLE)
		return item_key(PART_BLOCKED, t->waker);
	return item_key(PART_UNKNOWN, 0);
}

void thread_advance(struct seen_thread *t, u64 now)
{
	t = t->host ?: t;

	u64 ns = now - t->since;

	if (!ns)
		return;
	t->since = now;
	if (unlikely(t->fiber))
		t->fiber->since = now;
	if (unlikely(t->stall))
		thread_book(t, item_key(ITEM_STALL, t->stall), ns);
	if (likely(t->state == STATE_RUNNING)) {
		thread_book(t, part_while_running(t), ns);
		if (t->cpu && t->cpu->mhz) {
			thread_book(t, item_key(ITEM_MHZ_NS, 0), t->cpu->mhz * ns);
			thread_book(t, item_key(ITEM_CLOCKED_NS, 0), ns);
		}
	} else if (t->state != STATE_NOT_ALIVE || t->frames[REGIONS].depth ||
		   t->frames[TASKS].depth) {
		u64 part = part_off_cpu(t);

		thread_book(t, part, ns);
		if (t->of_program && part == item_key(PART_PREEMPTED, OWNER_PROGRAM))
			t->shared_ns += ns;
		if (t->syscall && part >> WHO_BITS == PART_BLOCKED)
			thread_book(t, item_key(ITEM_BLOCKED_IN, t->syscall), ns);
	}
}

void ledger_totals(const struct map *ledger, u64 totals[ITEMS])
{
	memset(totals, 0, ITEMS * sizeof(*totals));
	map_each(slot, ledger)
		totals[slot->key >> WHO_BITS] += slot->value;
}

static void pop(struct frames *frames, enum instance_kind kind)
{
	struct frame *frame = &frames->at.at[frames->depth--];

	if (frames->depth || kind == REGIONS)
		map_add_all(&frame[-1].ledger, &frame->ledger);
	map_clear(&frame->ledger);
}

void instances_abandon(struct summary *s, struct seen_thread *t, enum instance_kind kind,
		       size_t depth)
{
	for (struct frames *frames = &t->frames[kind]; frames->depth > depth; pop(frames, kind))
		s->unfinished += !!frames->at.at[frames->depth].name;
}

/* Notes say how many are open around them, which shows those that a gap or the start has cut. */
void instance_begin(struct summary *s, struct seen_thread *t, enum instance_kind kind,
		    const struct record *annotation)
{
	struct frames *frames = &t->frames[kind];

	if (annotation->to_row >= NESTING_LIMIT)
		return;
	thread_advance(t, annotation->time);
	noise_book_wait(s, t, annotation->time);
	instances_abandon(s, t, kind, annotation->to_row);
	while (frames->at.n <= annotation->to_row + 1U)
		vec_push(&frames->at, (struct frame){ 0 });
	while (frames->depth < annotation->to_row)
		frames->at.at[++frames->depth].name = NULL;

	struct frame *frame = &frames->at.at[++frames->depth];

	frame->name = annotation_name(annotation);
	frame->begin = annotation->time;
	frame->waiting = annotation->what == ANNOTATION_WAITING_BEGIN;
}

static struct family *family_of(struct summary *s, enum instance_kind kind,
				const struct frame *frame)
{
	struct family *family = map_ptr(&s->families_by_name[kind], (uintptr_t)frame->name);

	if (unlikely(!family)) {
		family = NEW(struct family);
		*family = (struct family){ frame->name, kind, frame->waiting };
		map_put_ptr(&s->families_by_name[kind], (uintptr_t)frame->name, family);
		vec_push(&s->families, family);
	}
	return family;
}

static void keep_if_slow(struct family *family, struct interval span, const struct map *ledger)
{
	if (family->slowest.n < SLOWEST_OF_A_NAME)
		vec_push(&family->slowest, (struct instance){ 0 });
	else if (likely(length_of(span) <= length_of(vec_last(&family->slowest)->span)))
		return;

	struct instance *place = vec_last(&family->slowest), kept = { span };

	map_free(&place->ledger);
	map_add_all(&kept.ledger, ledger);
	for (; place > family->slowest.at && length_of(place[-1].span) < length_of(span); place--)
		*place = place[-1];
	*place = kept;
}

static void match(struct search *search, struct interval span)
{
	struct interval *found = &search->found;

	if (++search->seen == search->nth ||
	    (search->nth == SLOWEST_INSTANCE && length_of(span) > length_of(*found)))
		*found = span;
	else if (!search->nth)
		*found = (struct interval){ search->seen == 1 ? span.begin
							      : MIN(found->begin, span.begin),
					    span.end };
}

void instance_end(struct summary *s, struct seen_thread *t, enum instance_kind kind,
		  const struct record *annotation)
{
	struct frames *frames = &t->frames[kind];

	if (annotation->to_row >= NESTING_LIMIT || frames->depth <= annotation->to_row)
		return;
	thread_advance(t, annotation->time);
	noise_book_wait(s, t, annotation->time);
	instances_abandon(s, t, kind, annotation->to_row + 1);

	const struct frame *frame = &frames->at.at[frames->depth];
	struct interval span = { frame->begin, annotation->time, t->row };

	if (frame->name) {
		struct family *family = family_of(s, kind, frame);

		sketch_add(&family->durations, length_of(span));
		map_add_all(&family->ledger, &frame->ledger);
		keep_if_slow(family, span, &frame->ledger);
		if (unlikely(frame->name == s->search.name))
			match(&s->search, span);
	}
	pop(frames, kind);
}
