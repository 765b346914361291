#include "lib/symbols/dwarf_file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#define RANGES_LIMIT (8 << 20) /* many units can point to one long list */

static bool has_dwarf(const struct elf_file *file)
{
	return elf_file_section(file, ".debug_info") || elf_file_section(file, ".zdebug_info");
}

struct dwarf_file dwarf_file_adopt(struct elf_file code)
{
	struct dwarf_file file = { code };

	if (code.elf && !(has_dwarf(&code) && elf_file_section(&code, ".symtab")))
		file.debug = elf_file_open_debug(&code);
	return file;
}

void dwarf_file_close(struct dwarf_file *file)
{
	dwarf_end(file->dwarf);
	dwarf_end(file->shared_dwarf);
	elf_file_close(&file->code);
	elf_file_close(&file->debug);
	elf_file_close(&file->shared);
	vec_free(&file->units);
}

/* Left to itself, libdw would open whatever the link names, even a pipe. */
static bool attach_shared(struct dwarf_file *file, const struct elf_file *from)
{
	const char *path;
	const void *id;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(file->dwarf, &path, &id);

	if (size <= 0)
		return size == 0;
	file->shared = elf_file_open_shared(from, path, bytes_at(id, size));
	if (file->shared.elf)
		file->shared_dwarf = dwarf_begin_elf(file->shared.elf, DWARF_C_READ, NULL);
	if (file->shared_dwarf)
		dwarf_setalt(file->dwarf, file->shared_dwarf);
	return file->shared_dwarf;
}

static int by_start(const void *pa, const void *pb)
{
	const struct unit_range *a = pa, *b = pb;

	return COMPARE(a->start, b->start) ?: COMPARE(b->unit, a->unit);
}

/* clang writes no table of addresses, which dwarf_addrdie() needs. */
static void list_units(struct dwarf_file *file)
{
	Dwarf_CU *at = NULL;
	Dwarf_Die unit;
	size_t seen = 0;
	int status;

	while ((status = dwarf_get_units(file->dwarf, at, &at, NULL, NULL, &unit, NULL)) == 0) {
		Dwarf_Addr base, start, end;
		ptrdiff_t next = 0;

		/* The linker gives the address 0 to code that it has dropped. */
		while (++seen < RANGES_LIMIT &&
		       (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0)
			if (start && start < end)
				vec_push(&file->units,
					 (struct unit_range){ start, end, dwarf_dieoffset(&unit) });
		file->is_damaged |= next != 0 || dwarf_tag(&unit) == DW_TAG_invalid;
	}
	file->is_damaged |= status < 0 || !at;
	vec_sort(&file->units, by_start);
}

Dwarf *dwarf_file_load(struct dwarf_file *file)
{
	if (file->is_loaded)
		return file->dwarf;
	file->is_loaded = true;

	const struct elf_file *from = has_dwarf(&file->code) ? &file->code : &file->debug;

	if (!has_dwarf(from))
		return NULL;
	file->dwarf = dwarf_begin_elf(from->elf, DWARF_C_READ, NULL);
	if (file->dwarf && attach_shared(file, from)) {
		list_units(file);
		return file->dwarf;
	}
	dwarf_end(file->dwarf);
	file->is_damaged = true;
	return file->dwarf = NULL;
}

u64 dwarf_file_unit_at(struct dwarf_file *file, u64 address)
{
	size_t after = dwarf_file_load(file) ? vec_count_upto(&file->units, start, address) : 0;

	return after && address < file->units.at[after - 1].end ? file->units.at[after - 1].unit
								: 0;
}
