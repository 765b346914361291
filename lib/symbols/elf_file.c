#include "lib/symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "lib/intern.h"

#define DEBUG_FOLDER "/usr/lib/debug"

bool build_id_fits(const struct build_id *recorded, const struct build_id *actual)
{
	/* Old files pad a short id with zeros, so sizes may differ. */
	return !recorded->size ||
	       memcmp(recorded->bytes, actual->bytes, sizeof(actual->bytes)) == 0;
}

static struct build_id build_id_of(struct bytes digest)
{
	struct build_id id = { .size = MIN(digest.size, sizeof(id.bytes)) };

	bytes_copy(id.bytes, id.size, digest);
	return id;
}

struct build_id build_id_in_notes(struct bytes notes)
{
	while (notes.size) {
		u64 name_size = take32(&notes), size = take32(&notes), type = take32(&notes);
		struct bytes name = take(&notes, (name_size + 3) & ~3ULL);
		struct bytes digest = take(&notes, (size + 3) & ~3ULL);

		if (type == NT_GNU_BUILD_ID && bytes_begin_with(name, "GNU"))
			return build_id_of(bytes_slice(digest, 0, size));
	}
	return (struct build_id){ 0 };
}

static const char *in_hex(const struct build_id *id)
{
	char text[2 * sizeof(id->bytes) + 1] = "";

	for (size_t i = 0; i < 2UL * id->size; i++)
		text[i] = "0123456789abcdef"[id->bytes[i / 2] >> (i % 2 ? 0 : 4) & 0xf];
	return intern(text);
}

static const char *in_folders(const struct build_id *id)
{
	return intern_format(".build-id/%.2s/%s", in_hex(id), in_hex(id) + 2);
}

/* libelf takes a file that is cut short for one that has no sections. */
static bool lacks_sections(Elf *elf)
{
	GElf_Ehdr header;

	return !gelf_getehdr(elf, &header) || (header.e_shnum && !elf_nextscn(elf, NULL));
}

static struct elf_file adopt(Elf *elf, const char *root, const char *path)
{
	struct elf_file file = { NULL, intern(root), intern(path), .is_damaged = true };
	const void *digest = NULL;

	if (!elf || elf_kind(elf) != ELF_K_ELF || lacks_sections(elf)) {
		elf_end(elf);
		return file;
	}

	ssize_t size = dwelf_elf_gnu_build_id(elf, &digest);

	file.elf = elf;
	file.is_damaged = false;
	file.build_id = build_id_of(bytes_at(digest, MAX(size, 0)));
	return file;
}

/* The path comes from a recording, so it may name a device or a pipe. */
struct elf_file elf_file_open(const char *root, const char *path)
{
	const char *full = intern_format("%s%s", root, path);
	struct stat st;
	int fd =
		stat(full, &st) == 0 && S_ISREG(st.st_mode) ? open(full, O_RDONLY | O_CLOEXEC) : -1;

	if (fd < 0)
		return (struct elf_file){ 0 };
	elf_version(EV_CURRENT);

	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);

	/* A job may have more files than a process may have descriptors. */
	elf_cntl(elf, ELF_C_FDDONE);
	close(fd);

	struct elf_file file = adopt(elf, root, path);

	file.modified = st.st_mtim.tv_sec * NS_PER_S + st.st_mtim.tv_nsec;
	return file;
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	file->elf = NULL;
}

/* Tries a path unless a file has been found. A damaged one is remembered, for a warning. */
static void try_build(struct elf_file *found, const char *root, const char *path,
		      const struct build_id *id)
{
	struct elf_file file =
		found->elf || !root ? (struct elf_file){ 0 } : elf_file_open(root, path);

	if (file.is_damaged || (file.elf && build_id_fits(id, &file.build_id)))
		*found = file;
	else
		elf_file_close(&file);
}

struct elf_file elf_file_open_cached(const struct build_id *id)
{
	struct elf_file found = { 0 };

	if (!id->size)
		return found;
	try_build(&found, getenv("HOME"), intern_format("/.debug/%s/elf", in_folders(id)), id);
	try_build(&found, getenv("HOME"), intern_format("/.debug/%s/vdso", in_folders(id)), id);
	return found;
}

struct elf_file elf_file_open_vdso(void)
{
	Elf64_Ehdr *header =
		(Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR); // NOLINT(performance-no-int-to-ptr)

	if (!header)
		return (struct elf_file){ 0 };
	elf_version(EV_CURRENT);
	return adopt(
		elf_memory((char *)header, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr)),
		"", "[vdso]");
}

static struct elf_file open_by_build_id(const char *root, const struct build_id *id)
{
	struct elf_file found = { 0 };

	if (!id->size)
		return found;

	const char *path = intern_format(DEBUG_FOLDER "/%s.debug", in_folders(id));

	try_build(&found, root, path, id);
	try_build(&found, "", path, id);
	/* debuginfod-find leaves here what the user has fetched. */
	try_build(&found, getenv("HOME"),
		  intern_format("/.cache/debuginfod_client/%s/debuginfo", in_hex(id)), id);
	return found;
}

static const char *folder_of(const struct elf_file *file)
{
	return intern_n(file->path, base_name(file->path) - file->path);
}

static bool has_checksum(const struct elf_file *file, u32 checksum)
{
	size_t size = 0;
	const char *bytes = elf_rawfile(file->elf, &size);

	return bytes && crc32_z(0, (const u8 *)bytes, size) == checksum;
}

struct elf_file elf_file_open_debug(const struct elf_file *code)
{
	static const char *const around[][2] = { { "", "" },
						 { "", ".debug/" },
						 { DEBUG_FOLDER, "" } };
	struct elf_file found = open_by_build_id(code->root, &code->build_id);
	GElf_Word checksum;
	const char *name = dwelf_elf_gnu_debuglink(code->elf, &checksum);

	for (size_t i = 0; name && !found.elf && i < COUNT(around); i++) {
		const char *path = intern_format("%s%s%s%s", around[i][0], folder_of(code),
						 around[i][1], name);

		if (path != code->path)
			try_build(&found, code->root, path, &code->build_id);
		if (found.elf && !code->build_id.size && !has_checksum(&found, checksum))
			elf_file_close(&found);
	}
	return found;
}

struct elf_file elf_file_open_shared(const struct elf_file *debug, const char *path,
				     struct bytes id)
{
	struct build_id wanted = build_id_of(id);
	struct elf_file found = open_by_build_id(debug->root, &wanted);

	try_build(&found, debug->root,
		  intern_format("%s%s", *path == '/' ? "" : folder_of(debug), path), &wanted);
	return found;
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;
	size_t names;

	if (!file->elf || elf_getshdrstrndx(file->elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
		    streq(elf_strptr(file->elf, names, header.sh_name) ?: "", name))
			return section;
	return NULL;
}

struct bytes elf_file_code(const struct elf_file *file, u64 address, u64 size)
{
	size_t file_size = 0;
	const char *all = elf_rawfile(file->elf, &file_size);
	GElf_Phdr header;

	for (int i = 0; all && gelf_getphdr(file->elf, i, &header); i++) {
		u64 offset = address - header.p_vaddr;

		if (header.p_type == PT_LOAD && offset < header.p_filesz)
			return bytes_slice(bytes_at(all, file_size), header.p_offset + offset,
					   MIN(size, header.p_filesz - offset));
	}
	return (struct bytes){ 0 };
}
