/* A function's name, as it is shown. Every result is interned. */
#pragma once

/* The name that was written for a symbol, or the symbol itself if it is not mangled. */
const char *name_demangled(const char *symbol);
/* A name that fits a table: without the arguments of its templates, and then without its start. */
const char *name_shortened(const char *name);
