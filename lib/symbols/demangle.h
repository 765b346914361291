/* The names that programmers wrote, from those that linkers see. */
#pragma once

#include "lib/base.h"

/*
 * Writes the name of a C++ or Rust function, or of one in a Fortran module, without its parameters.
 * Returns false if @symbol is none of those, or if the name does not fit @size bytes with its NUL.
 */
bool demangle(const char *symbol, char *name, size_t size);
