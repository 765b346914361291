#include "lib/symbols/symtab.h"

#include <gelf.h>

#include "lib/intern.h"
#include "lib/map.h"

#define SEGMENTS_LIMIT 256 /* of code; each look-up goes through them */
#define NAMES_LIMIT GIB /* many symbols can point to one long name */
#define STUB_SIZE 16

/* While a table is read, its symbols' is_variable has these bits too. */
#define IS_LOCAL 2
#define IS_LABEL 4 /* it came without a size */

/* A version, as in "free@@GLIBC_2.2.5", is left out. */
static void add_symbol(struct symtab *table, struct symbol symbol, const char *name,
		       const char *suffix)
{
	size_t length = strnlen(name, NAME_LIMIT);
	const char *version = memchr(name, '@', length);

	table->is_damaged |= table->names.n > NAMES_LIMIT;
	if (table->names.n > NAMES_LIMIT || version == name || !length)
		return;
	symbol.name = table->names.n;
	vec_push(&table->symbols, symbol);
	buffer_add(&table->names, name, version ? (size_t)(version - name) : length);
	buffer_add(&table->names, suffix, strlen(suffix) + 1);
}

/* A function that is written in assembly may lack a size, and a type. */
static u64 size_to_section_end(Elf *elf, const GElf_Sym *sym)
{
	GElf_Shdr header;

	if (!gelf_getshdr(elf_getscn(elf, sym->st_shndx), &header) ||
	    !(header.sh_flags & SHF_EXECINSTR) || sym->st_value - header.sh_addr >= header.sh_size)
		return 0;
	return header.sh_addr + header.sh_size - sym->st_value;
}

static void read_symbols(struct symtab *table, Elf *elf, Elf_Data *data, const GElf_Shdr *header)
{
	GElf_Sym sym;

	for (int i = 0; gelf_getsym(data, i, &sym); i++) {
		const char *name = elf_strptr(elf, header->sh_link, sym.st_name);
		int type = GELF_ST_TYPE(sym.st_info);
		u32 flags = (type == STT_OBJECT) |
			    (GELF_ST_BIND(sym.st_info) == STB_LOCAL ? IS_LOCAL : 0);

		table->is_damaged |= !name;
		/* Only a full table has the next function, at which such a one ends. */
		if (!sym.st_size && header->sh_type == SHT_SYMTAB && name &&
		    (type == STT_FUNC || (type == STT_NOTYPE && !strchr("$.", *name)))) {
			sym.st_size = size_to_section_end(elf, &sym);
			flags |= IS_LABEL;
			type = STT_FUNC;
		}
		if (name && sym.st_size && sym.st_shndx != SHN_UNDEF &&
		    (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT))
			add_symbol(table, (struct symbol){ sym.st_value, sym.st_size, 0, flags },
				   name, "");
	}
}

/* Returns whether the file has a full symbol table. */
static bool read_sections(struct symtab *table, Elf *elf)
{
	bool seen[2] = { false };
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;

		bool is_full = header.sh_type == SHT_SYMTAB;
		Elf_Data *data = seen[is_full] ? NULL : elf_getdata(section, NULL);

		if (data)
			read_symbols(table, elf, data, &header);
		table->is_damaged |= !data;
		seen[is_full] = true;
	}
	return seen[true];
}

/* From the address of each slot that the dynamic linker fills to the name of its function. */
static struct map read_slots(const struct elf_file *file)
{
	Elf_Scn *section = elf_file_section(file, ".rela.plt"), *symbols;
	GElf_Shdr header, symbols_header;
	struct map slots = { 0 };
	GElf_Rela slot;
	GElf_Sym sym;

	if (!gelf_getshdr(section, &header) ||
	    !gelf_getshdr(symbols = elf_getscn(file->elf, header.sh_link), &symbols_header))
		return slots;
	for (int i = 0; gelf_getrela(elf_getdata(section, NULL), i, &slot); i++)
		if (gelf_getsym(elf_getdata(symbols, NULL), GELF_R_SYM(slot.r_info), &sym))
			map_put_ptr(&slots, slot.r_offset,
				    elf_strptr(file->elf, symbols_header.sh_link, sym.st_name)
					    ?: "");
	return slots;
}

/* On x86-64, the stub that calls a library's function has a `jmp *slot(%rip)`. */
static void read_stubs(struct symtab *table, const struct elf_file *file)
{
	struct map slots = read_slots(file);
	GElf_Shdr header;

	if (!gelf_getshdr(elf_file_section(file, ".plt.sec") ?: elf_file_section(file, ".plt"),
			  &header))
		header = (GElf_Shdr){ 0 };

	struct bytes code = elf_file_code(file, header.sh_addr, header.sh_size);

	for (u64 address = header.sh_addr; code.size >= STUB_SIZE; address += STUB_SIZE) {
		const u8 *stub = take(&code, STUB_SIZE).at;
		const u8 *jump = memmem(stub, STUB_SIZE / 2, "\xff\x25", 2);
		const char *name =
			jump ? map_ptr(&slots, address + (jump + 6 - stub) + (s32)load32(jump + 2))
			     : NULL;

		if (name)
			add_symbol(table, (struct symbol){ address, STUB_SIZE }, name, "@plt");
	}
	map_free(&slots);
}

static void read_segments(struct symtab *table, Elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; table->segments.n < SEGMENTS_LIMIT && gelf_getphdr(elf, i, &header); i++)
		if (header.p_type == PT_LOAD && (header.p_flags & PF_X))
			vec_push(&table->segments,
				 (struct load_segment){ .offset = header.p_offset,
							.address = header.p_vaddr,
							.size = header.p_filesz });
}

/*
 * Among names for one address, the one that a programmer would have typed comes first. Nobody types
 * a local alias, so there the order is perf's.
 */
static int by_address(const void *pa, const void *pb, void *names)
{
	const struct symbol *a = pa, *b = pb;
	const char *x = (char *)names + a->name, *y = (char *)names + b->name;
	bool is_local = a->is_variable & IS_LOCAL;

	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	if (a->is_variable / IS_LOCAL != b->is_variable / IS_LOCAL)
		return COMPARE(a->is_variable / IS_LOCAL, b->is_variable / IS_LOCAL);
	if (strspn(x, "_") != strspn(y, "_"))
		return COMPARE(strspn(x, "_"), strspn(y, "_"));
	return COMPARE(strlen(x), strlen(y)) * (is_local ? -1 : 1) ?: strcmp(x, y);
}

static void sort_and_drop_aliases(struct symtab *table)
{
	buffer all = table->names;
	size_t kept = 0;
	u64 sized_end = 0;

	if (!table->symbols.n)
		return;
	qsort_r(table->symbols.at, table->symbols.n, sizeof(struct symbol), by_address, all.at);
	table->names = (buffer){ 0 };
	vec_each(sym, &table->symbols) {
		const char *name = (char *)all.at + sym->name;

		if (kept && table->symbols.at[kept - 1].address == sym->address)
			continue;
		if (!(sym->is_variable & IS_LABEL))
			sized_end = sym->address + sym->size;
		else if (sym->address < sized_end)
			continue;
		sym->name = table->names.n;
		sym->is_variable &= ~(IS_LOCAL | IS_LABEL);
		buffer_add(&table->names, name, strlen(name) + 1);
		table->symbols.at[kept++] = *sym;
	}
	table->symbols.n = kept;
	vec_free(&all);
}

struct symtab *symtab_read(const struct dwarf_file *file)
{
	struct symtab *table = NEW(struct symtab);

	table->build_id = file->code.build_id;
	read_segments(table, file->code.elf);
	read_stubs(table, &file->code);
	if (!read_sections(table, file->code.elf) && file->debug.elf)
		read_sections(table, file->debug.elf);
	sort_and_drop_aliases(table);
	return table;
}

void symtab_free(struct symtab *table)
{
	if (!table)
		return;
	vec_free(&table->segments);
	vec_free(&table->symbols);
	vec_free(&table->names);
	free(table);
}

#define pack_array(out, v) \
	(buffer_add(out, &(v)->n, sizeof(u64)), buffer_add(out, (v)->at, (v)->n * vec_stride(v)))
#define unpack_array(in, v) ((v)->at = unpack(in, &(v)->n, vec_stride(v)))

static void *unpack(struct bytes *in, size_t *count, size_t size)
{
	struct bytes array = take_array(in, take64(in), size);
	void *copy = xcalloc(array.size, 1);

	bytes_copy(copy, array.size, array);
	*count = array.size / size;
	return copy;
}

void symtab_pack(const struct symtab *table, buffer *out)
{
	buffer_add(out, &table->build_id, sizeof(table->build_id));
	pack_array(out, &table->segments);
	pack_array(out, &table->symbols);
	pack_array(out, &table->names);
}

struct symtab *symtab_unpack(struct bytes packed)
{
	struct symtab *table = NEW(struct symtab);
	struct build_id *id = &table->build_id;

	bytes_copy(id, sizeof(*id), take(&packed, sizeof(*id)));
	unpack_array(&packed, &table->segments);
	unpack_array(&packed, &table->symbols);
	unpack_array(&packed, &table->names);

	bool sound = !packed.overrun && id->size <= sizeof(id->bytes) &&
		     table->segments.n <= SEGMENTS_LIMIT &&
		     (!table->names.n || !*vec_last(&table->names));

	vec_each(sym, &table->symbols)
		sound &= sym->name < table->names.n;
	if (sound)
		return table;
	symtab_free(table);
	return NULL;
}

bool symtab_bias(const struct symtab *table, struct load_segment code, u64 *bias)
{
	vec_each(segment, &table->segments) {
		if (segment->offset < code.offset + code.size &&
		    code.offset < segment->offset + segment->size) {
			*bias = (code.address - code.offset) - (segment->address - segment->offset);
			return true;
		}
	}
	return false;
}

const struct symbol *symtab_symbol(const struct symtab *table, u64 address)
{
	size_t after = vec_count_upto(&table->symbols, address, address);
	const struct symbol *sym = after ? &table->symbols.at[after - 1] : NULL;

	return sym && address - sym->address < sym->size ? sym : NULL;
}

const char *symtab_find(const struct symtab *table, u64 address, bool variable)
{
	const struct symbol *sym = symtab_symbol(table, address);

	return sym && !sym->is_variable == !variable ? symtab_name(table, sym) : NULL;
}
