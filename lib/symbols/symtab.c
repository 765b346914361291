#include "lib/symbols/symtab.h"

#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/intern.h"

#define SEGMENTS_LIMIT 256 /* of code; each look-up goes through them */

static void read_build_id(struct build_id *id, Elf_Data *notes)
{
	size_t name, desc;
	GElf_Nhdr note;

	for (size_t at = 0; (at = gelf_getnote(notes, at, &note, &name, &desc));) {
		const u8 *base = notes->d_buf;

		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof("GNU") &&
		    memcmp(base + name, "GNU", sizeof("GNU")) == 0) {
			id->size = MIN(note.n_descsz, sizeof(id->bytes));
			memcpy(id->bytes, base + desc, id->size);
		}
	}
}

static void read_symbols(struct symtab *table, Elf *elf, Elf_Data *data, size_t names)
{
	GElf_Sym sym;

	for (int i = 0; gelf_getsym(data, i, &sym); i++) {
		const char *name = elf_strptr(elf, names, sym.st_name);
		int type = GELF_ST_TYPE(sym.st_info);

		if (!name || !*name || !sym.st_size || sym.st_shndx == SHN_UNDEF ||
		    (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_OBJECT))
			continue;
		vec_push(&table->symbols, (struct symbol){ .address = sym.st_value,
							   .size = sym.st_size,
							   .name = table->names.n,
							   .is_variable = type == STT_OBJECT });
		buffer_add(&table->names, name, strlen(name) + 1);
	}
}

/* Returns whether the file has a full symbol table. */
static bool read_sections(struct symtab *table, Elf *elf)
{
	bool full = false;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header))
			continue;

		bool symbols = header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM;
		Elf_Data *data =
			symbols || header.sh_type == SHT_NOTE ? elf_getdata(section, NULL) : NULL;

		if (data && symbols)
			read_symbols(table, elf, data, header.sh_link);
		else if (data)
			read_build_id(&table->build_id, data);
		full |= header.sh_type == SHT_SYMTAB;
	}
	return full;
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

/* The path comes from a recording, so it may name a device or a pipe. */
Elf *symtab_open_elf(const char *root, const char *path, int *fd)
{
	char *full = xformat("%s%s", root, path);
	struct stat st;
	Elf *elf = NULL;

	*fd = stat(full, &st) == 0 && S_ISREG(st.st_mode) ? open(full, O_RDONLY | O_CLOEXEC) : -1;
	free(full);
	if (*fd < 0)
		return NULL;
	elf_version(EV_CURRENT);
	elf = elf_begin(*fd, ELF_C_READ, NULL);
	if (elf && elf_kind(elf) == ELF_K_ELF)
		return elf;
	elf_end(elf);
	close(*fd);
	return NULL;
}

const char *build_id_debug_path(const struct build_id *id)
{
	const char *path = "/usr/lib/debug/.build-id/";

	for (u32 i = 0; i < id->size; i++)
		path = intern_format(i ? "%s%02x" : "%s%02x/", path, id->bytes[i]);
	return intern_format("%s.debug", path);
}

static void read_debug_file(struct symtab *table, const char *root)
{
	int fd;
	Elf *elf = symtab_open_elf(root, build_id_debug_path(&table->build_id), &fd);

	if (elf) {
		read_sections(table, elf);
		elf_end(elf);
		close(fd);
	}
}

/* Among names for one address, the one that a programmer would have typed comes first. */
static int by_address(const void *pa, const void *pb, void *names)
{
	const struct symbol *a = pa, *b = pb;
	const char *x = (char *)names + a->name, *y = (char *)names + b->name;
	int order = COMPARE(a->address, b->address) ?: COMPARE(strspn(x, "_"), strspn(y, "_"));

	if (order)
		return order;
	return COMPARE(strlen(x), strlen(y)) ?: strcmp(x, y);
}

static void sort_and_drop_aliases(struct symtab *table)
{
	buffer all = table->names;
	size_t kept = 0;

	if (!table->symbols.n)
		return;
	qsort_r(table->symbols.at, table->symbols.n, sizeof(struct symbol), by_address, all.at);
	table->names = (buffer){ 0 };
	vec_each(sym, &table->symbols) {
		const char *name = (char *)all.at + sym->name;

		if (kept && table->symbols.at[kept - 1].address == sym->address)
			continue;
		sym->name = table->names.n;
		buffer_add(&table->names, name, strlen(name) + 1);
		table->symbols.at[kept++] = *sym;
	}
	table->symbols.n = kept;
	vec_free(&all);
}

struct symtab *symtab_read(const char *root, const char *path)
{
	int fd;
	Elf *elf = symtab_open_elf(root, path, &fd);

	if (!elf)
		return NULL;

	struct symtab *table = NEW(struct symtab);

	read_segments(table, elf);
	if (!read_sections(table, elf) && table->build_id.size)
		read_debug_file(table, root);
	elf_end(elf);
	close(fd);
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

const char *symtab_find(const struct symtab *table, u64 address, bool variable)
{
	size_t after = vec_count_upto(&table->symbols, address, address);
	const struct symbol *sym = after ? &table->symbols.at[after - 1] : NULL;

	if (!sym || address - sym->address >= sym->size || !sym->is_variable != !variable)
		return NULL;
	return (const char *)table->names.at + sym->name;
}

bool build_id_fits(const struct build_id *recorded, const struct build_id *actual)
{
	/* Old files pad a short id with zeros, so sizes may differ. */
	return !recorded->size ||
	       memcmp(recorded->bytes, actual->bytes, sizeof(actual->bytes)) == 0;
}
