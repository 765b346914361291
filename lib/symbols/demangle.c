/* libiberty has its own xcalloc() and the like, so this file cannot use lib/mem.h. */
#include "lib/symbols/demangle.h"

#include <demangle.h>
#include <setjmp.h>
#include <stdio.h>

#define SYMBOL_LIMIT 4096 /* which bounds the C++ demangler's use of the stack */

struct writer {
	char *at, *end;
	jmp_buf when_full;
};

/* A short symbol can stand for a name of gigabytes, and the demanglers have no way to stop. */
static void write_part(const char *part, size_t size, void *opaque)
{
	struct writer *writer = opaque;

	if (size >= (size_t)(writer->end - writer->at))
		longjmp(writer->when_full, 1);
	writer->at = mempcpy(writer->at, part, size);
	*writer->at = '\0';
}

static bool by_library(int (*demangler)(const char *, int, demangle_callbackref, void *),
		       int options, const char *symbol, char *name, size_t size)
{
	struct writer writer = { name, name + size };

	*name = '\0';
	if (setjmp(writer.when_full))
		return false;
	return demangler(symbol, options, write_part, &writer) && *name;
}

/* The three forms are gfortran's, flang's and Intel's. */
static bool in_fortran_module(const char *symbol, char *name, size_t size)
{
	static const struct {
		const char *before, *between, *after;
	} forms[] = { { "__", "_MOD_", "" }, { "_QM", "P", "" }, { "", "_mp_", "_" } };

	for (size_t i = 0; i < COUNT(forms); i++) {
		const char *module = skip_prefix(symbol, forms[i].before);
		const char *middle = module ? strstr(module, forms[i].between) : NULL;
		const char *own = middle ? middle + strlen(forms[i].between) : "";

		if (*own && middle > module && *module != '_' && ends_with(own, forms[i].after))
			return (size_t)snprintf(name, size, "%.*s::%.*s", (int)(middle - module),
						module, (int)(strlen(own) - strlen(forms[i].after)),
						own) < size;
	}
	return false;
}

bool demangle(const char *symbol, char *name, size_t size)
{
	if (strnlen(symbol, SYMBOL_LIMIT) == SYMBOL_LIMIT)
		return false;
	/* Rust's older names are valid C++ too, with a hash at the end. */
	return by_library(rust_demangle_callback, DMGL_NO_OPTS, symbol, name, size) ||
	       by_library(cplus_demangle_v3_callback, DMGL_NO_RECURSE_LIMIT, symbol, name, size) ||
	       in_fortran_module(symbol, name, size);
}
