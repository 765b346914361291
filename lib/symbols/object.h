/*
 * An object is one version of something that holds code: a file, a JIT's output or the kernel. It
 * remembers each answer that it gives. pt-record stores those, and so a recording needs no file.
 */
#pragma once

#include "lib/symbols/cfi.h"
#include "lib/symbols/scopes.h"
#include "lib/symbols/symbol_map.h"

#define KERNEL_OBJECT "[kernel.kallsyms]"
#define VDSO_OBJECT "[vdso]"
#define JIT_MAP "/tmp/perf-%d.map" /* by pid */

enum object_kind {
	OBJECT_FILE,
	OBJECT_VDSO,
	OBJECT_JIT,
	OBJECT_KERNEL,
	OBJECT_OTHER,
};

/* Where the objects of one host are looked for. */
struct object_search {
	const char *root; /* "" for this machine's own files */
	bool is_this_boot; /* so the running kernel is theirs, and so are the JITs' maps */
	time_t since; /* a JIT's map that is older is of another process */
	u64 until; /* in ns: a file that is newer is not the one that was mapped; or 0 */
	u64 kernel_text; /* where _text was, or 0 */
	struct abi abi;
	const char *way_out; /* for the warning of a file that is another build */
	bool expects_files; /* so that one that is missing gets a warning too */
};

/* What is known of one address. Each is NULL until it is asked for. */
struct code_point {
	struct code_site *site;
	const struct rule *rule;
};

struct object {
	const char *path; /* interned, and as perf would name it */
	enum object_kind kind;
	struct build_id build_id;
	const struct object_search *search;
	const char *root; /* of the mount namespace of a process that maps it, or NULL */
	s32 jit_pid; /* as the JIT's process knows itself */
	struct object *parent; /* the generated code that its process was forked with, or NULL */
	u64 mapped_by; /* a time in ns since 1970 by which it had been mapped, or 0 */
	struct object *next; /* with the same path */

	struct symtab *table; /* a file's symbols, or NULL */
	struct map points; /* by address */
	struct map rules; /* each that differs, by its hash */
	bool is_stored; /* the recording has the table, or the points */

	/* The rest is read when it is first needed. */
	bool is_open, has_warned;
	const char *complaint; /* a warning that is due once the user misses something */
	struct dwarf_file file;
	struct scopes scopes;
	struct cfi cfi;
	struct symbol_map map;
	u64 map_shift; /* what to add to an address, for the map */
};

struct object *object_new(const char *path, struct build_id id, const struct object_search *search);
void object_free(struct object *object);

/* The symbols of a file or of the vDSO, or NULL. It warns of nothing. */
const struct symtab *object_table(struct object *object);
/* Says once why names are missing or in doubt, if there is a reason. */
void object_complain(struct object *object);

/* These take an address as the file has it. A site or a rule lasts as long as the object. */
struct code_point *object_point(struct object *object, u64 address);
const struct code_site *object_site(struct object *object, u64 address);
const struct rule *object_rule(struct object *object, u64 address);
/* The outermost site's symbol, without reading any DWARF for it. */
const char *object_symbol(struct object *object, u64 address);

/* The object's own copy of a rule. */
const struct rule *object_keep_rule(struct object *object, const struct rule *rule);
