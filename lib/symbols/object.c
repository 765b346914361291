#include "lib/symbols/object.h"

#include <fcntl.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/intern.h"

#define FORKS_LIMIT 8 /* reused pids can make the parents form a cycle */

static enum object_kind kind_of(const char *path)
{
	if (streq(path, KERNEL_OBJECT))
		return OBJECT_KERNEL;
	if (streq(path, VDSO_OBJECT))
		return OBJECT_VDSO;
	if (skip_prefix(path, "/tmp/perf-") && ends_with(path, ".map"))
		return OBJECT_JIT;
	return *path == '/' ? OBJECT_FILE : OBJECT_OTHER;
}

struct object *object_new(const char *path, struct build_id id, const struct object_search *search)
{
	struct object *object = NEW(struct object);

	*object = (struct object){ path, kind_of(path), id, search };
	return object;
}

void object_free(struct object *object)
{
	map_each(slot, &object->points) {
		for (struct code_site *site = ((struct code_point *)slot->ptr)->site, *next; site;
		     site = next) {
			next = site->inlined_in;
			free(site);
		}
	}
	map_free_all(&object->points);
	map_free_all(&object->rules);
	symtab_free(object->table);
	scopes_free(&object->scopes);
	cfi_free(&object->cfi);
	dwarf_file_close(&object->file);
	symbol_map_free(&object->map);
	free(object);
}

static const char *on_damage(const struct elf_file *file, const char *what)
{
	return intern_format("%s%s is damaged, so %s unknown\n  Install or build it again.",
			     file->root, file->path, what);
}

/* Without a build id, only its age tells that a file has been replaced. */
static bool is_recorded_build(const struct object *object, const struct elf_file *file)
{
	u64 until = object->mapped_by ?: object->search->until;

	if (object->build_id.size)
		return build_id_fits(&object->build_id, &file->build_id);
	return !until || file->modified <= until;
}

/* Keeps @file if it is the build that was recorded. */
static bool try_file(struct object *object, struct elf_file file)
{
	if (file.elf && is_recorded_build(object, &file)) {
		object->file = dwarf_file_adopt(file);
		object->complaint = NULL;
		return true;
	}
	if (file.is_damaged && !object->complaint)
		object->complaint = on_damage(&file, "its functions are");
	else if (file.elf && object->kind == OBJECT_FILE)
		object->complaint = intern_format(
			"%s%s is not the build that was recorded, so its symbols are not used\n  %s",
			file.root, file.path, object->search->way_out);
	elf_file_close(&file);
	return false;
}

static bool open_in_place(struct object *object)
{
	if (object->kind == OBJECT_VDSO)
		return (object->search->is_this_boot || object->build_id.size) &&
		       try_file(object, elf_file_open_vdso());
	return (object->root && try_file(object, elf_file_open(object->root, object->path))) ||
	       try_file(object, elf_file_open(object->search->root, object->path));
}

static void open_file(struct object *object)
{
	/* Only a build id tells that a file is still the one whose symbols are stored. */
	if (object->is_stored && !object->build_id.size)
		return;
	if (!open_in_place(object) && !try_file(object, elf_file_open_cached(&object->build_id))) {
		if (object->is_stored)
			object->complaint = NULL;
		else if (object->search->expects_files && object->kind == OBJECT_FILE &&
			 !object->complaint)
			object->complaint = intern_format(
				"%s is gone or may not be read, so its functions are unknown\n  %s",
				object->path, object->search->way_out);
		return;
	}
	if (!object->table)
		object->table = symtab_read(&object->file);
	if (object->table->is_damaged)
		object->complaint = on_damage(&object->file.code, "some of its functions are");
	else if (object->file.debug.is_damaged)
		object->complaint = on_damage(&object->file.debug, "some functions and lines are");
}

static void open_jit_map(struct object *object)
{
	const struct object_search *search = object->search;
	const char *own = intern_format("%s" JIT_MAP, object->root ?: "", object->jit_pid);
	/* A container may share our /tmp. */
	const char *path = object->root && !access(own, F_OK)
				   ? own
				   : intern_format("%s" JIT_MAP, search->root, object->jit_pid);
	const char *fault = search->is_this_boot || *search->root
				    ? symbol_map_read_jit(&object->map, path, search->since)
				    : NULL;

	if (fault)
		object->complaint =
			intern_format("%s does not name all generated code: %s", path, fault);
}

static struct build_id running_kernel(void)
{
	u8 notes[4 * KIB];
	int fd = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);
	ssize_t size = read(fd, notes, sizeof(notes));

	close(fd);
	return build_id_in_notes(bytes_at(notes, MAX(size, 0)));
}

/* Another boot of the same kernel has its functions all moved alike, but not its modules. */
static void open_kernel(struct object *object)
{
	const struct object_search *search = object->search;
	struct build_id running = running_kernel();

	if (!build_id_fits(&object->build_id, &running) ||
	    !(search->is_this_boot || (object->build_id.size && search->kernel_text)))
		return;

	u64 text = symbol_map_read_kernel(&object->map);

	object->map_shift = search->kernel_text ? text - search->kernel_text : 0;
	if (object->map_shift && !object->build_id.size)
		symbol_map_free(&object->map);
}

static void open_once(struct object *object)
{
	if (likely(object->is_open))
		return;
	object->is_open = true;
	if (object->kind == OBJECT_FILE || object->kind == OBJECT_VDSO)
		open_file(object);
	else if (object->kind == OBJECT_KERNEL)
		open_kernel(object);
	else if (object->kind == OBJECT_JIT && !object->is_stored)
		open_jit_map(object);
}

const struct symtab *object_table(struct object *object)
{
	if (!object->table && (object->kind == OBJECT_FILE || object->kind == OBJECT_VDSO))
		open_once(object);
	return object->table;
}

void object_complain(struct object *object)
{
	const struct dwarf_file *file = &object->file;

	if (unlikely(file->is_damaged) && !object->complaint)
		object->complaint = on_damage(file->debug.elf ? &file->debug : &file->code,
					      "some lines, inlined functions or callers are");
	if (likely(!object->complaint) || object->has_warned)
		return;
	diag_warn("%s", object->complaint);
	object->has_warned = true;
}

struct code_point *object_point(struct object *object, u64 address)
{
	struct code_point *point = map_ptr(&object->points, address);

	if (unlikely(!point))
		map_put_ptr(&object->points, address, point = NEW(struct code_point));
	return point;
}

/* The object whose map has an address: this one, or one that its process was forked from. */
static struct object *holder_of(struct object *object, u64 address)
{
	for (int forks = 0;
	     object->parent && forks < FORKS_LIMIT && !symbol_map_find(&object->map, address);
	     forks++)
		open_once(object = object->parent);
	return object;
}

static void describe_by_map(struct object *object, u64 address, struct code_site *site)
{
	const struct mapped_symbol *symbol =
		symbol_map_find(&object->map, address + object->map_shift);
	const char *name = symbol ? symbol_map_name(&object->map, symbol) : NULL;
	const char *module = name && site->in_kernel ? strchr(name, '\t') : NULL;

	if (!name || (module && (!object->search->is_this_boot || object->map_shift)))
		return;
	site->symbol = module ? intern_n(name, module - name) : intern(name);
	site->object = module ? intern(module + 1) : site->object;
	if (symbol->is_reused && !object->complaint)
		object->complaint = intern_format(
			"%s has several names for some code that ran, and the last is taken\n"
			"  The map has no times, so what ran before the code was replaced has that name too.",
			object->path);
	object_complain(object);
}

static NOINLINE struct code_site *describe(struct object *object, u64 address)
{
	struct code_site *site = NEW(struct code_site);

	open_once(object);

	const char *symbol = object->table ? symtab_find(object->table, address, false) : NULL;

	*site = (struct code_site){ symbol ? intern(symbol) : NULL, object->path,
				    .in_kernel = object->kind == OBJECT_KERNEL };
	if (object->file.code.elf)
		scopes_describe(&object->scopes, &object->file, address, site);
	else
		describe_by_map(holder_of(object, address), address, site);
	object_complain(object);
	return site;
}

const struct code_site *object_site(struct object *object, u64 address)
{
	struct code_point *point = object_point(object, address);

	if (unlikely(!point->site))
		point->site = describe(object, address);
	return point->site;
}

const char *object_symbol(struct object *object, u64 address)
{
	const struct symtab *table = object_table(object);

	object_complain(object);
	return table ? symtab_find(table, address, false)
		     : site_outermost(object_site(object, address))->symbol;
}

const struct rule *object_keep_rule(struct object *object, const struct rule *rule)
{
	size_t size = rule_size(rule);

	for (u64 key = hash_bytes((const u8 *)rule, size);; key++) {
		const struct rule *kept = map_ptr(&object->rules, key);

		if (!kept)
			map_put_ptr(&object->rules, key,
				    kept = memcpy(xcalloc(1, size), rule, size));
		if (kept->n_ops == rule->n_ops && memcmp(kept, rule, size) == 0)
			return kept;
	}
}

static NOINLINE const struct rule *find_rule(struct object *object, u64 address)
{
	struct rule rule = { RULE_UNKNOWN };

	open_once(object);

	const struct symbol_map *map = &holder_of(object, address)->map;
	const struct mapped_symbol *symbol = symbol_map_find(map, address);

	if (object->file.code.elf)
		cfi_rule_in_file(&object->cfi, &object->file, object->table, address, &rule);
	else if (object->kind == OBJECT_JIT)
		cfi_rule_in_jit(object->search->abi, symbol ? symbol_map_name(map, symbol) : NULL,
				symbol ? symbol->size : 0, &rule);
	object_complain(object);
	return object_keep_rule(object, &rule);
}

const struct rule *object_rule(struct object *object, u64 address)
{
	struct code_point *point = object_point(object, address);

	if (unlikely(!point->rule))
		point->rule = find_rule(object, address);
	return point->rule;
}
