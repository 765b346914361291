#include "report/cluster/parts.h"

#include <errno.h>
#include <unistd.h>

#include "lib/intern.h"
#include "lib/spool.h"
#include "lib/sys.h"

struct wire command_begin(buffer *out, enum command command)
{
	struct wire w = wire_to(out);

	carry_number(&w, command);
	return w;
}

void command_send(const struct team *team, buffer *out)
{
	if (team->size > 1)
		team->broadcast(out);
	vec_free(out);
}

static void add_part(struct crew *crew, u32 id, const struct diag *like)
{
	struct part *part = NEW(struct part);

	part->member = (struct member){ id, crew->team->rank, crew, &part->pass };
	context_init(&part->context, diag_program(), NULL);
	part->context.outer = context_current();
	part->context.diag.muted = like->muted;
	part->context.diag.quiet = like->quiet;
	vec_push(&crew->parts, part);
}

void crew_open(struct crew *crew, struct wire *command)
{
	struct diag diag = { .muted = context_current()->diag.muted,
			     .quiet = context_current()->diag.quiet };

	carry(command, crew->jobs);
	carry(command, crew->first_worker);
	carry(command, diag.muted);
	carry(command, diag.quiet);
	for (u32 id = 0, n = carry_number(command, crew->members.n); id < n; id++)
		if (carry_number(command, id < crew->members.n ? crew->members.at[id]->owner : 0) ==
		    crew->team->rank)
			add_part(crew, id, &diag);
	pool_allow(crew->jobs - 1);
	crew->store = (struct store){ .fd = -1 };
	crew->checked = NO_CHECKED_FORMATS;
}

static int by_id(const void *id, const void *part)
{
	return COMPARE(*(const u32 *)id, (*(struct part *const *)part)->member.id);
}

static struct part *part_with(const struct crew *crew, u32 id)
{
	return *(struct part **)bsearch(&id, crew->parts.at, crew->parts.n,
					vec_stride(&crew->parts), by_id);
}

/* One stage in one process. */
struct running {
	struct crew *crew;
	const struct stage *stage;
	VEC(struct part *) parts; /* in the order of the root's members */
	pthread_t leader; /* the thread that draws the progress bar */
	atomic_size_t done;
};

static void write_report(struct part *part, const struct stage *stage, int err)
{
	struct wire w = wire_to(&part->mail);

	part->mail.n = 0;
	carry_number(&w, !!err);
	carry_number(&w, part->messages_size);
	carry_bytes(&w, part->messages, part->messages_size);
	carry_number(&w, part->member.journals.n);
	for (size_t i = part->member.journals_sent; i < part->member.journals.n; i++)
		carry_number(&w, part->member.journals.at[i].entry_size);
	if (!err && stage->report)
		stage->report(&w, &part->member);
}

static void run_part(void *arg, size_t index)
{
	struct running *r = arg;
	struct part *part = r->parts.at[index];
	struct wire order = wire_from(&part->mail);
	struct context *outer = context_enter(&part->context);

	part->context.diag.stream = open_memstream(&part->messages, &part->messages_size);
	/* With fewer nodes than threads, each has some to decode ahead. */
	pool_allow(MIN(MAX(r->crew->jobs / r->parts.n, 1) - 1, POOL_FEEDERS));
	carry_number(&order, 0);
	r->stage->order(&order, &part->member);

	int err = r->stage->run ? r->stage->run(part) : 0;

	if (r->crew->store.error)
		err = store_failed(r->crew->store.error);
	fclose(part->context.diag.stream);
	write_report(part, r->stage, err);
	free(part->messages);
	mappings_rest();
	context_enter(outer);
	r->done++;
	if (r->stage->doing && pthread_equal(r->leader, pthread_self()))
		diag_progress(r->stage->doing, r->done, r->parts.n);
}

static void take_order(struct running *r, buffer *order)
{
	struct wire w = wire_from(order);
	struct part *part = part_with(r->crew, carry_number(&w, 0));

	part->mail = *order;
	*order = (buffer){ 0 };
	vec_push(&r->parts, part);
}

static void give_orders(struct running *r)
{
	buffer order = { 0 };

	vec_each(member, &r->crew->members) {
		struct wire w = wire_to(&order);

		order.n = 0;
		carry_number(&w, (*member)->id);
		r->stage->order(&w, *member);
		if ((*member)->owner)
			r->crew->team->send((*member)->owner, order.at, order.n);
		else
			take_order(r, &order);
	}
	vec_free(&order);
}

static void send_report(const struct team *team, struct part *part)
{
	struct member *member = &part->member;

	team->send(0, part->mail.at, part->mail.n);
	vec_free(&part->mail);
	for (; member->journals_sent < member->journals.n; member->journals_sent++) {
		struct journal *journal = &member->journals.at[member->journals_sent];
		struct journal_reader reader = { journal, .is_alone = true };

		while (journal_load(&reader))
			team->send(0, reader.block.at, reader.block.n);
		/* No block is as short as this. */
		team->send(0, &(int){ journal->store->error }, sizeof(int));
		journal_reader_free(&reader);
		journal_free(journal);
	}
}

static struct journal receive_journal(struct crew *crew, unsigned from, size_t entry_size)
{
	struct journal journal = journal_of(&crew->store, entry_size);
	buffer block = { 0 };

	for (crew->team->receive(from, &block); block.n >= entry_size;
	     crew->team->receive(from, &block))
		journal_add(&journal, block.at, block.n / entry_size);
	if (load32(block.at))
		crew->store.error = (int)load32(block.at);
	journal_flush(&journal);
	vec_free(&block);
	return journal;
}

/* @part is NULL if another process has it. */
static void take_journals(struct wire *w, struct member *member, struct part *part)
{
	for (size_t n = carry_number(w, 0); member->journals.n < n;) {
		size_t entry_size = carry_number(w, 0);
		struct journal *own =
			part ? &part->member.journals.at[part->member.journals_sent++] : NULL;

		vec_push(&member->journals,
			 own ? *own : receive_journal(member->crew, member->owner, entry_size));
		if (own)
			*own = (struct journal){ 0 };
	}
}

/* Many nodes have the same to say. A message goes on in the lines that begin with a space. */
static void pass_on(struct bytes messages, struct map *said)
{
	while (messages.size) {
		size_t size = 1;

		while (size < messages.size &&
		       (messages.at[size - 1] != '\n' || messages.at[size] == ' '))
			size++;

		struct bytes message = take(&messages, size);
		u64 key = hash_bytes(message.at, size);

		if (map_get(said, key))
			continue;
		map_put(said, key, true);
		diag_progress_end();
		fwrite(message.at, 1, size, context_current()->diag.stream);
	}
}

/* After a failure, the other reports are only taken off the wire. */
static int read_reports(struct running *r)
{
	struct crew *crew = r->crew;
	struct map said = { 0 };
	buffer mail = { 0 };
	bool has_failed = false;

	vec_each(each, &crew->members) {
		struct member *member = *each;
		struct part *part = member->owner ? NULL : part_with(crew, member->id);

		if (!part)
			crew->team->receive(member->owner, &mail);

		struct wire w = wire_from(part ? &part->mail : &mail);
		bool fails = carry_number(&w, 0);
		struct bytes messages = take(&w.in, carry_number(&w, 0));

		take_journals(&w, member, part);
		if (!has_failed)
			pass_on(messages, &said);
		has_failed |= fails;
		if (!has_failed && r->stage->report)
			r->stage->report(&w, member);
		if (part)
			vec_free(&part->mail);
	}
	vec_free(&mail);
	map_free(&said);
	if (!has_failed && crew->store.error)
		return store_failed(crew->store.error);
	return has_failed ? -1 : 0;
}

int crew_run(struct crew *crew, const struct stage *stage)
{
	const struct team *team = crew->team;
	struct running r = { crew, stage, .leader = pthread_self() };
	int err = 0;

	if (stage->uses_store && crew->store.fd < 0 && (crew->store.fd = spool_try_open()) < 0)
		crew->store.error = errno;
	if (!team->rank)
		give_orders(&r);
	for (buffer order = { 0 }; r.parts.n < crew->parts.n; take_order(&r, &order))
		team->receive(0, &order);
	pool_each(r.parts.n, run_part, &r);
	for (size_t i = 0; team->rank && i < r.parts.n; i++)
		send_report(team, r.parts.at[i]);
	if (!team->rank)
		err = read_reports(&r);
	vec_free(&r.parts);
	return err;
}

static void member_free(struct member *member)
{
	vec_each(journal, &member->journals)
		journal_free(journal);
	vec_free(&member->journals);
	vec_free(&member->inputs);
	vec_free(&member->sources);
	vec_free(&member->extras);
	vec_free(&member->rows);
	renumbering_free(&member->numbers);
}

static void free_part(void *arg, size_t index)
{
	struct part *part = ((struct crew *)arg)->parts.at[index];
	struct pass_settings *settings = &part->pass.settings;
	struct context *outer = context_enter(&part->context);

	pass_free(&part->pass);
	pool_close();
	kept_stream_free(&part->stream);
	journal_free(&part->relay.journal);
	strings_free(&part->member.inputs);
	strings_free(&settings->programs);
	map_free(&settings->selection.cpus);
	map_free(&settings->selection.pids);
	vec_free(&settings->views);
	vec_free(&settings->events);
	member_free(&part->member);
	context_enter(outer);
	context_free(&part->context);
	free(part);
}

void crew_close(struct crew *crew)
{
	pool_each(crew->parts.n, free_part, crew);
	vec_each(member, &crew->members) {
		member_free(*member);
		free(*member);
	}
	if (crew->store.fd >= 0)
		close(crew->store.fd);
	map_free(&crew->checked.results);
	vec_free(&crew->parts);
	vec_free(&crew->members);
	vec_free(&crew->samples);
	free(crew->types);
	crew->types = NULL;
}
