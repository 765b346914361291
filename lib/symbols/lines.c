#include "lib/symbols/lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <unistd.h>

#include "lib/intern.h"
#include "lib/symbols/outlined.h"

#define SCOPES_LIMIT 32 /* namespaces, classes and modules within each other */

struct opened {
	Elf *elf; /* NULL if it cannot be read */
	int fd;
};

struct file {
	struct symtab *symbols; /* each may be NULL */
	Dwarf *dwarf;
	struct opened code, debug;
};

static Dwarf *open_dwarf(struct opened *file, const char *root, const char *path)
{
	file->elf = symtab_open_elf(root, path, &file->fd);
	return file->elf ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
}

static void close_file(struct opened *file)
{
	if (!file->elf)
		return;
	elf_end(file->elf);
	close(file->fd);
}

static struct file *file_at(struct lines *lines, const char *root, const char *path)
{
	struct file *file = map_ptr(&lines->files, (uintptr_t)intern(path));

	if (file)
		return file;
	map_put_ptr(&lines->files, (uintptr_t)intern(path), file = NEW(struct file));
	file->symbols = symtab_read(root, path);
	file->dwarf = open_dwarf(&file->code, root, path);
	if (file->symbols && !file->dwarf)
		file->dwarf = open_dwarf(&file->debug, root,
					 build_id_debug_path(&file->symbols->build_id));
	return file;
}

/* clang writes no table of addresses, which dwarf_addrdie() needs. */
static bool find_unit(Dwarf *dwarf, u64 address, Dwarf_Die *unit)
{
	for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, unit, NULL) == 0;)
		if (dwarf_haspc(unit, address) > 0)
			return true;
	return false;
}

static bool is_outlined(const char *name)
{
	return strstr(name, "._omp_") || strstr(name, ".omp");
}

/* The innermost function at an address, inlined or not. */
static const char *function_at(Dwarf_Die *unit, u64 address)
{
	Dwarf_Die *scopes = NULL;
	int count = dwarf_getscopes(unit, address, &scopes);
	const char *name = NULL;

	for (int i = 0; i < count && !name; i++)
		if (dwarf_tag(&scopes[i]) == DW_TAG_subprogram ||
		    dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine)
			name = dwarf_diename(&scopes[i]);
	free(scopes);
	return name && !is_outlined(name) ? name : NULL;
}

/* The function that begins last before a line of a file. */
struct nearest {
	const char *path, *name;
	int line, begins;
};

/* dwarf_decl_file() takes file 0 to mean no file, but since DWARF 5 it is the unit's own file. */
static bool is_declared_in(Dwarf_Die *function, const char *path)
{
	Dwarf_Die unit;
	const char *own = dwarf_decl_file(function)
				  ?: dwarf_diename(dwarf_diecu(function, &unit, NULL, NULL));

	return own && streq(base_name(own), base_name(path));
}

static void find_nearest(Dwarf_Die *scope, struct nearest *nearest, int depth)
{
	Dwarf_Die die;

	for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die)) {
		const char *name = dwarf_diename(&die);
		int line;

		if (dwarf_tag(&die) != DW_TAG_subprogram) {
			if (depth < SCOPES_LIMIT)
				find_nearest(&die, nearest, depth + 1);
		} else if (name && !is_outlined(name) && !dwarf_hasattr(&die, DW_AT_declaration) &&
			   dwarf_decl_line(&die, &line) == 0 && line <= nearest->line &&
			   line > nearest->begins && is_declared_in(&die, nearest->path)) {
			nearest->name = name;
			nearest->begins = line;
		}
	}
}

/* The first of the lines at an address. dwarf_getsrc_die() would give the last. */
static Dwarf_Line *first_line_at(Dwarf_Die *unit, u64 address)
{
	Dwarf_Lines *table;
	size_t count;

	if (dwarf_getsrclines(unit, &table, &count))
		return NULL;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *line = dwarf_onesrcline(table, i);
		Dwarf_Addr at;
		bool ends;

		if (!dwarf_lineaddr(line, &at) && at == address &&
		    !dwarf_lineendsequence(line, &ends) && !ends)
			return line;
	}
	return NULL;
}

static void read_dwarf(Dwarf *dwarf, u64 address, bool is_entry, struct source_line *found)
{
	Dwarf_Die unit;

	if (!find_unit(dwarf, address, &unit))
		return;

	Dwarf_Line *line =
		is_entry ? first_line_at(&unit, address) : dwarf_getsrc_die(&unit, address);
	struct nearest nearest = { line ? dwarf_linesrc(line, NULL, NULL) : NULL };

	if (!nearest.path || dwarf_lineno(line, &nearest.line) || !nearest.line)
		return;
	found->line = intern_format("%s:%d", base_name(nearest.path), nearest.line);
	nearest.name = is_entry ? NULL : function_at(&unit, address);
	if (!nearest.name)
		find_nearest(&unit, &nearest, 0);
	if (nearest.name)
		found->function = intern(nearest.name);
}

struct source_line lines_find(struct lines *lines, const char *root, const char *path, u64 build_id,
			      u64 address)
{
	const struct file *file = file_at(lines, root, path);
	const char *place = intern_format("%s+%#llx", base_name(path), address);
	struct source_line found = { place, place };

	if (!file->symbols || !file->code.elf || load64(file->symbols->build_id.bytes) != build_id)
		return found;

	/*
	 * gcc gives the call the line of some statement nearby, but the outlined body that of the
	 * pragma.
	 */
	u64 body = outlined_argument(file->code.elf, file->symbols, address);
	const char *symbol = symtab_find(file->symbols, body ?: address, false);

	/* After a dot comes what the compiler has added, as in "main._omp_fn.0". */
	if (symbol && *symbol != '.')
		found.function = intern_n(symbol, strcspn(symbol, "."));
	if (file->dwarf)
		read_dwarf(file->dwarf, body ?: address, body, &found);
	return found;
}

void lines_free(struct lines *lines)
{
	map_each(slot, &lines->files) {
		struct file *file = slot->ptr;

		symtab_free(file->symbols);
		dwarf_end(file->dwarf);
		close_file(&file->code);
		close_file(&file->debug);
	}
	map_free_all(&lines->files);
}
