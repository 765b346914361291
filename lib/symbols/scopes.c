/* dwarf_getscopes() reads a whole unit for each address, so this indexes each unit once. */
#include "lib/symbols/scopes.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "lib/intern.h"

#define DEPTH_LIMIT 200 /* of DIEs within each other */
#define STEPS_LIMIT (32 << 20) /* DIEs and ranges in one unit */

/* A function's own code, or a copy that is inlined. Indices count from 1, and 0 is none. */
struct scope {
	Dwarf_Off die;
	u32 inlined_in;
};

struct scope_range {
	u64 start, end;
	u32 scope, around; /* @around is the range that encloses this one */
};

struct unit {
	VEC(struct scope) scopes;
	VEC(struct scope_range) ranges; /* by address, the outer ones first */
	u64 dropped_end; /* code that the linker has dropped seems to lie from 0 up to here */
	size_t steps;
	bool is_damaged;
};

/* Returns the new scope's index, or 0 if the DIE has no code. */
static u32 add_scope(struct unit *unit, Dwarf_Die *die, u32 inlined_in)
{
	size_t before = unit->ranges.n;
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;

	while (++unit->steps < STEPS_LIMIT &&
	       (next = dwarf_ranges(die, next, &base, &start, &end)) > 0)
		if (!start)
			unit->dropped_end = MAX(unit->dropped_end, end);
		else if (start < end)
			vec_push(&unit->ranges,
				 (struct scope_range){ start, end, unit->scopes.n + 1 });
	unit->is_damaged |= next != 0;
	if (unit->ranges.n == before)
		return 0;
	vec_push(&unit->scopes, (struct scope){ dwarf_dieoffset(die), inlined_in });
	return unit->scopes.n;
}

static void add_children(struct unit *unit, Dwarf_Die *parent, u32 function, int depth)
{
	Dwarf_Die die;
	int status = depth < DEPTH_LIMIT ? dwarf_child(parent, &die) : -1;

	for (; !status && ++unit->steps < STEPS_LIMIT; status = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		u32 inner = function;

		if (tag == DW_TAG_subprogram)
			inner = add_scope(unit, &die, 0);
		else if (tag == DW_TAG_inlined_subroutine && function)
			inner = add_scope(unit, &die, function) ?: function;
		if (dwarf_haschildren(&die) > 0)
			add_children(unit, &die, inner, depth + 1);
	}
	unit->is_damaged |= status <= 0;
}

static int outer_first(const void *pa, const void *pb)
{
	const struct scope_range *a = pa, *b = pb;

	return COMPARE(a->start, b->start) ?: COMPARE(b->end, a->end) ?: COMPARE(a->scope, b->scope);
}

/* The first range that holds @address, from the one with index @range outwards; or 0. */
static u32 range_around(const struct unit *unit, u32 range, u64 address)
{
	while (range && unit->ranges.at[range - 1].end <= address)
		range = unit->ranges.at[range - 1].around;
	return range;
}

static struct unit *unit_of(struct scopes *scopes, Dwarf_Die *die)
{
	struct unit *unit = map_ptr(&scopes->units, dwarf_dieoffset(die));

	if (unit)
		return unit;
	map_put_ptr(&scopes->units, dwarf_dieoffset(die), unit = NEW(struct unit));
	add_children(unit, die, 0, 0);
	vec_sort(&unit->ranges, outer_first);
	for (size_t i = 0; i < unit->ranges.n; i++)
		unit->ranges.at[i].around = range_around(unit, i, unit->ranges.at[i].start);
	return unit;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* A mangled name has the function's class and namespace. Any other is only an alias. */
static const char *symbol_of(Dwarf_Die *die)
{
	const char *linked = text_of(die, DW_AT_linkage_name) ?: "";
	bool is_mangled =
		skip_prefix(linked, "_Z") || skip_prefix(linked, "_R") || strstr(linked, "_MOD_");
	const char *name = is_mangled ? linked : text_of(die, DW_AT_name);

	return name && *name ? intern(name) : NULL;
}

struct position {
	const char *path; /* NULL if unknown */
	u64 line;
};

/* dwarf_decl_file() takes file 0 to mean no file, but since DWARF 5 it is the unit's own file. */
static struct position position_in(Dwarf_Die *die, unsigned file_name, unsigned line_name)
{
	Dwarf_Attribute file, line;
	Dwarf_Word index, number;
	Dwarf_Files *files;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(die, file_name, &file), &index) ||
	    dwarf_formudata(dwarf_attr_integrate(die, line_name, &line), &number) ||
	    !dwarf_cu_die(file.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL))
		return (struct position){ 0 };
	return (struct position){ dwarf_filesrc(files, index, NULL, NULL), number };
}

static const char *position_text(struct position at)
{
	return at.path && at.line ? intern_format("%s:%llu", base_name(at.path), at.line) : NULL;
}

/* clang gives the line 0 to code that it has merged from several. */
static void set_line(struct code_site *site, struct position at)
{
	site->line =
		at.path && !at.line ? intern_format("%s:?", base_name(at.path)) : position_text(at);
	site->in_system_header =
		at.path && (skip_prefix(at.path, "/usr/include/") ||
			    strstr(at.path, "/include/c++/") || skip_prefix(at.path, "/rustc/"));
}

static void read_line(struct dwarf_file *file, Dwarf_Die *unit, u64 address, struct code_site *site)
{
	Dwarf_Lines *lines;
	Dwarf_Line *line;
	size_t count;
	int number;

	if (dwarf_getsrclines(unit, &lines, &count))
		file->is_damaged |= dwarf_hasattr(unit, DW_AT_stmt_list);
	else if ((line = dwarf_getsrc_die(unit, address)) && !dwarf_lineno(line, &number))
		set_line(site,
			 (struct position){ dwarf_linesrc(line, NULL, NULL), MAX(number, 0) });
}

void scopes_describe(struct scopes *scopes, struct dwarf_file *file, u64 address,
		     struct code_site *site)
{
	const struct code_site linked = *site;
	u64 offset = dwarf_file_unit_at(file, address);
	Dwarf_Die die;

	if (!offset || !dwarf_offdie(file->dwarf, offset, &die))
		return;

	const struct unit *unit = unit_of(scopes, &die);
	u32 range = range_around(unit, vec_count_upto(&unit->ranges, start, address), address);

	file->is_damaged |= unit->is_damaged;
	/* libdw mixes the lines of dropped code with those of the code that is really there. */
	if (address >= unit->dropped_end)
		read_line(file, &die, address, site);
	for (u32 index = range ? unit->ranges.at[range - 1].scope : 0;
	     index && dwarf_offdie(file->dwarf, unit->scopes.at[index - 1].die, &die);) {
		index = unit->scopes.at[index - 1].inlined_in;
		site->declared = position_text(position_in(&die, DW_AT_decl_file, DW_AT_decl_line));
		if (index || !site->symbol)
			site->symbol = symbol_of(&die);
		if (!index)
			break;
		site = site->inlined_in = NEW(struct code_site);
		*site = linked;
		set_line(site, position_in(&die, DW_AT_call_file, DW_AT_call_line));
	}
}

void scopes_free(struct scopes *scopes)
{
	map_each(slot, &scopes->units) {
		struct unit *unit = slot->ptr;

		vec_free(&unit->scopes);
		vec_free(&unit->ranges);
	}
	map_free_all(&scopes->units);
}
