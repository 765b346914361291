#include "lib/symbols/lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "lib/intern.h"
#include "lib/symbols/names.h"
#include "lib/symbols/outlined.h"

#define SCOPES_LIMIT 32 /* namespaces, classes and modules within each other */

struct file {
	struct dwarf_file open;
	struct symtab *symbols; /* NULL if it cannot be read */
};

static struct file *file_at(struct lines *lines, const char *root, const char *path)
{
	struct file *file = map_ptr(&lines->files, (uintptr_t)intern(path));

	if (file)
		return file;
	map_put_ptr(&lines->files, (uintptr_t)intern(path), file = NEW(struct file));
	file->open = dwarf_file_adopt(elf_file_open(root, path));
	if (file->open.code.elf)
		file->symbols = symtab_read(&file->open);
	return file;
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

static void read_dwarf(struct dwarf_file *file, u64 address, bool is_entry,
		       struct source_line *found)
{
	u64 offset = dwarf_file_unit_at(file, address);
	Dwarf_Die unit;

	if (!offset || !dwarf_offdie(file->dwarf, offset, &unit))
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
	struct file *file = file_at(lines, root, path);
	const char *place = intern_format("%s+%#llx", base_name(path), address);
	struct source_line found = { place, place };

	if (!file->symbols || load64(file->symbols->build_id.bytes) != build_id)
		return found;

	/*
	 * gcc gives the call the line of some statement nearby, but the outlined body that of the
	 * pragma.
	 */
	u64 body = outlined_argument(file->open.code.elf, file->symbols, address);
	const char *symbol = symtab_find(file->symbols, body ?: address, false);

	/* After a dot comes what the compiler has added, as in "main._omp_fn.0". */
	if (symbol && *symbol != '.')
		found.function = name_demangled(intern_n(symbol, strcspn(symbol, ".")));
	read_dwarf(&file->open, body ?: address, body, &found);
	return found;
}

void lines_free(struct lines *lines)
{
	map_each(slot, &lines->files) {
		struct file *file = slot->ptr;

		symtab_free(file->symbols);
		dwarf_file_close(&file->open);
	}
	map_free_all(&lines->files);
}
