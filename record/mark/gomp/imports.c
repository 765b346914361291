// SPDX-License-Identifier: MIT
#include "record/mark/gomp/imports.h"

#include <link.h>
#include <string.h>

/* The loader gives addresses as integers. */
/* NOLINTBEGIN(performance-no-int-to-ptr) */

struct object {
	const ElfW(Dyn) * dynamic;
	ElfW(Addr) bias;
};

struct search {
	bool (*matches)(const char *symbol);
	struct import found;
};

static struct object object_of(const struct dl_phdr_info *info)
{
	struct object object = { .bias = info->dlpi_addr };

	for (int i = 0; i < info->dlpi_phnum; i++)
		if (info->dlpi_phdr[i].p_type == PT_DYNAMIC)
			object.dynamic = (const void *)(object.bias + info->dlpi_phdr[i].p_vaddr);
	return object;
}

static ElfW(Xword) value_of(const struct object *object, int tag)
{
	for (const ElfW(Dyn) *item = object->dynamic; item && item->d_tag; item++)
		if (item->d_tag == tag)
			return item->d_un.d_val;
	return 0;
}

static const void *table_of(const struct object *object, int tag)
{
	ElfW(Addr) address = value_of(object, tag);

	/* The loader has added the bias, unless the dynamic section is read-only. */
	if (address && address < object->bias)
		address += object->bias;
	return (const void *)address;
}

static bool begins_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool needs(const struct object *object, const char *prefix)
{
	const char *names = table_of(object, DT_STRTAB);

	for (const ElfW(Dyn) *item = object->dynamic; names && item->d_tag; item++)
		if (item->d_tag == DT_NEEDED && begins_with(names + item->d_un.d_val, prefix))
			return true;
	return false;
}

/* A library that is linked with no runtime at all relies on the program's. */
static bool has_another_runtime(const struct object *object)
{
	return !needs(object, "libgomp.so") &&
	       (needs(object, "libomp") || needs(object, "libiomp") || needs(object, "libgomp-"));
}

/* The symbol table does not state its length, but every import that is used has a relocation. */
static const char *find_in(const struct object *object, int table_tag, int size_tag,
			   const struct search *search)
{
	const ElfW(Rela) *relocations = table_of(object, table_tag);
	const ElfW(Sym) *symbols = table_of(object, DT_SYMTAB);
	const char *names = table_of(object, DT_STRTAB);
	size_t count = value_of(object, size_tag) / sizeof(*relocations);
	size_t without_symbol = table_tag == DT_RELA ? value_of(object, DT_RELACOUNT) : 0;

	if (!relocations || !symbols || !names)
		return NULL;
	for (size_t i = without_symbol; i < count; i++) {
		const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
		const char *name = names + symbol->st_name;

		if (symbol->st_shndx == SHN_UNDEF &&
		    (begins_with(name, "GO") || begins_with(name, "omp_") ||
		     begins_with(name, "acc_")) &&
		    search->matches(name))
			return name;
	}
	return NULL;
}

static int find_import(struct dl_phdr_info *info, size_t size, void *context)
{
	struct search *search = context;
	struct object object = object_of(info);

	(void)size;
	if (has_another_runtime(&object))
		return 0;
	search->found.library = info->dlpi_name;
	search->found.symbol = find_in(&object, DT_JMPREL, DT_PLTRELSZ, search)
				       ?: find_in(&object, DT_RELA, DT_RELASZ, search);
	return !!search->found.symbol;
}

struct import imports_find(bool (*matches)(const char *symbol))
{
	struct search search = { matches };

	dl_iterate_phdr(find_import, &search);
	return search.found;
}

static int find_user(struct dl_phdr_info *info, size_t size, void *context)
{
	struct object object = object_of(info);

	(void)size;
	if (!needs(&object, "libgomp.so"))
		return 0;
	*(const char **)context = info->dlpi_name;
	return 1;
}

const char *imports_first_user(void)
{
	const char *path = NULL;

	dl_iterate_phdr(find_user, &path);
	return path;
}
/* NOLINTEND(performance-no-int-to-ptr) */
