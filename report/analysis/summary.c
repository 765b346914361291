#include "report/analysis/parts.h"
#include "model/timeline/track.h"

struct sketch *sketches_at(struct sketches *sketches, u64 key)
{
	struct keyed_sketch *entry = map_ptr(&sketches->by_key, key);

	if (unlikely(!entry)) {
		map_put_ptr(&sketches->by_key, key, entry = NEW(struct keyed_sketch));
		entry->key = key;
		vec_push(&sketches->all, entry);
	}
	return &entry->sketch;
}

void sketches_free(struct sketches *sketches)
{
	vec_each(entry, &sketches->all)
		sketch_free(&(*entry)->sketch);
	map_free_all(&sketches->by_key);
	vec_free(&sketches->all);
}

void table_add_sketch(struct table *table, const struct sketch *sketch)
{
	table_add(table, cell_whole(sketch->count), cell_whole(sketch->total),
		  cell_whole(sketch_quantile(sketch, 50)), cell_whole(sketch_quantile(sketch, 99)),
		  cell_whole(sketch->most));
}

/* Each of the tracks that are read has its labels in the order of their values, with none left out.
 */
const char *summary_label(const struct summary *s, u32 type, u64 value)
{
	vec_each(track, &s->model->timeline.tracks) {
		if ((*track)->spec.type != type || value >= (*track)->labels.n)
			continue;

		const char *text = (*track)->labels.at[value].text;

		return streq(text, THE_PROGRAM) ? "the program's other threads" : text;
	}
	return "unknown";
}

const char *summary_row(const struct summary *s, u32 row)
{
	return s->model->timeline.layout.rows.at[row - 1].name;
}

const char *summary_cpu(const struct summary *s, const struct seen_cpu *c)
{
	const char *name = summary_row(s, c->row);

	return intern_n(name, (strstr(name, " (") ?: name + strlen(name)) - name);
}

static int begin(struct output *self, u64 origin)
{
	container_of(self, struct summary, output)->tables.origin = origin;
	return 0;
}

static int write_records(struct output *self, const struct record *records, size_t count,
			 ticket first)
{
	follow(container_of(self, struct summary, output), records, count, first);
	return 0;
}

static int finish(struct output *self)
{
	struct summary *s = container_of(self, struct summary, output);

	s->tables.duration = s->model->timeline.now;
	vec_each(node, &s->model->nodes)
		s->tables.program = s->tables.program ?: (*node)->program.name;
	follow_to_end(s, s->tables.duration);
	find_unseen(s);

	const char *slow = tabulate_instances(s), *noisy = tabulate_noise(s);

	s->tables.finding = slow ?: noisy;
	tabulate_power(s);
	tabulate_trust(s);
	return 0;
}

static void free_thread(struct seen_thread *t)
{
	for (enum instance_kind kind = 0; kind < INSTANCE_KINDS; kind++) {
		vec_each(frame, &t->frames[kind].at)
			map_free(&frame->ledger);
		vec_free(&t->frames[kind].at);
	}
	sketch_free(&t->wake_delays);
}

static void free_family(struct family *family)
{
	vec_each(instance, &family->slowest)
		map_free(&instance->ledger);
	vec_free(&family->slowest);
	sketch_free(&family->durations);
	map_free(&family->ledger);
	free(family);
}

static void release(struct output *self, bool published)
{
	struct summary *s = container_of(self, struct summary, output);

	(void)published;
	for (u32 row = 1; row <= s->n_cpus; row++)
		vec_free(&s->cpus[row].ousted);
	for (u32 row = s->n_cpus + 1; row <= s->n_rows; row++)
		free_thread(&s->threads[row]);
	vec_each(family, &s->families)
		free_family(*family);
	for (enum instance_kind kind = 0; kind < INSTANCE_KINDS; kind++)
		map_free(&s->families_by_name[kind]);
	vec_free(&s->families);
	sketches_free(&s->thefts);
	sketches_free(&s->wake_delays);
	sketches_free(&s->sleeps);
	map_free_all(&s->cores);
	map_free(&s->open_states);
	map_free(&s->cpu_times);
	tables_free(&s->tables);
	vec_free(&s->slowest);
	vec_free(&s->damaged);
	free(s->cpus);
	free(s->threads);
	free(s);
}

static void meet_cpu(struct summary *s, const struct node *node, const struct cpu *cpu)
{
	struct seen_cpu *c = &s->cpus[cpu->lane.row];
	u64 core = key_pair(node->number << 16 | (u16)cpu->socket, cpu->core);

	*c = (struct seen_cpu){ cpu->lane.row, node, cpu, .state = STATE_UNKNOWN,
				.owner = OWNER_UNKNOWN };
	c->has_mwait = node_class(node, "mwait", true);
	if (cpu->core < 0)
		return;
	c->core = map_ptr(&s->cores, core) ?: xcalloc_apart(1, sizeof(*c->core));
	map_put_ptr(&s->cores, core, c->core);
}

static void meet_node(struct summary *s, const struct node *node)
{
	vec_each(cpu, &node->cpus)
		if (*cpu && (*cpu)->lane.row)
			meet_cpu(s, node, *cpu);
	vec_each(each, &node->threads) {
		if (!(*each)->lane.row)
			continue;
		s->threads[(*each)->lane.row].thread = *each;
		s->threads[(*each)->lane.row].of_program =
			thread_in_program(*each) || !node->program.name;
	}
}

struct output *summary_open(const struct model *model)
{
	const struct layout *layout = &model->timeline.layout;
	struct summary *s = xcalloc_apart(1, sizeof(*s));

	*s = (struct summary){ { begin, write_records, finish, release },
			       model,
			       layout_cpus(layout),
			       layout->rows.n };
	s->cpus = xcalloc_apart(s->n_cpus + 1, sizeof(*s->cpus));
	s->threads = xcalloc_apart(s->n_rows + 1, sizeof(*s->threads));
	for (u32 row = s->n_cpus + 1; row <= s->n_rows; row++) {
		s->threads[row] =
			(struct seen_thread){ row, .of_program = true, .state = STATE_UNKNOWN };
		s->threads[row].frames[REGIONS] =
			(struct frames){ { xcalloc_apart(1, sizeof(struct frame)), 1, 1 } };
	}
	vec_each(node, &model->nodes)
		meet_node(s, *node);
	return &s->output;
}

void summary_distrust(struct output *summary, const char *input)
{
	vec_push(&container_of(summary, struct summary, output)->damaged, intern(input));
}

const struct tables *summary_tables(const struct output *summary)
{
	return &container_of(summary, struct summary, output)->tables;
}

size_t summary_slowest(const struct output *summary, const struct interval **spans)
{
	const struct summary *s = container_of(summary, struct summary, output);

	*spans = s->slowest.at;
	return s->slowest.n;
}

void summary_seek(struct output *summary, const char *name, u64 nth)
{
	container_of(summary, struct summary, output)->search =
		(struct search){ intern(name), nth };
}

u64 summary_found(const struct output *summary, struct interval *found)
{
	const struct search *search = &container_of(summary, struct summary, output)->search;

	*found = search->found;
	return search->seen;
}
