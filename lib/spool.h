/* Spools: temporary files without a name, in $TMPDIR. Errors are reported as being about @name. */
#pragma once

#include "lib/base.h"

/* Returns the descriptor of an empty spool, or -1. */
int spool_open(const char *name);
/* The same, but it reports nothing, and leaves the cause in errno. */
int spool_try_open(void);
int spool_write(int spool, const void *data, size_t size, const char *name);

/*
 * Returns a spool with all that @fd holds, or -1. A stream that does not begin with @magic may
 * never end, so only its start is copied.
 */
int spool_stream(int fd, const char *name, const char *magic);

const char *spool_folder(void);
/* A temporary name for mkstemp() or mkdtemp(). The caller frees it. */
char *spool_template(void);
