/* Finds ELF files and their separate debug files. Nothing here uses the network. */
#pragma once

#include "lib/bytes.h"

struct Elf;

struct build_id {
	u8 bytes[20];
	u32 size; /* 0 if unknown */
};

/* Whether a file with id @actual may be the one that was recorded. */
bool build_id_fits(const struct build_id *recorded, const struct build_id *actual);
/* The id among some ELF notes, as /sys/kernel/notes has them. */
struct build_id build_id_in_notes(struct bytes notes);

/* All zeros is no file. */
struct elf_file {
	struct Elf *elf; /* NULL if there is none */
	const char *root, *path; /* interned */
	struct build_id build_id;
	u64 modified; /* in ns since 1970 */
	bool is_damaged; /* something is at that path, and is no whole ELF file */
};

/* Opens @path under the folder @root, which is "" for this machine's own files. */
struct elf_file elf_file_open(const char *root, const char *path);
/* The copy that `perf record` keeps in its cache, in ~/.debug. */
struct elf_file elf_file_open_cached(const struct build_id *id);
/* The code that the kernel maps into every process. */
struct elf_file elf_file_open_vdso(void);
/*
 * The debug file of a stripped file, by its build id or its .gnu_debuglink. A file of another build
 * is passed over.
 */
struct elf_file elf_file_open_debug(const struct elf_file *code);
/* The file to which dwz has moved what @debug shares with others. */
struct elf_file elf_file_open_shared(const struct elf_file *debug, const char *path,
				     struct bytes id);
void elf_file_close(struct elf_file *file);

/* The section with this name, if it has contents; else NULL. */
struct Elf_Scn *elf_file_section(const struct elf_file *file, const char *name);
/* As much as the file has of @size bytes of code at @address. */
struct bytes elf_file_code(const struct elf_file *file, u64 address, u64 size);
