// SPDX-License-Identifier: MIT
#include "record/mark/gomp/notes.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/formats/marks.h"

static unsigned long long hash_of(const char *text)
{
	unsigned long long hash = 0xcbf29ce484222325ULL;

	while (*text)
		hash = (hash ^ (unsigned char)*text++) * 0x100000001b3ULL;
	return hash;
}

void note_leave(const char *prefix, const char *library, const char *symbol)
{
	const char *folder = secure_getenv(MARKS_VARIABLE);
	char *text, *path;

	if (!folder || asprintf(&text, "%s uses %s%s%s", program_invocation_short_name, symbol,
				*library ? " in " : "", library) < 0)
		return;
	if (asprintf(&path, "%s/%s%016llx", folder, prefix, hash_of(text)) >= 0) {
		/* It fails if the note is there already, or if pt-record is out of reach. */
		__attribute__((unused)) int err = symlink(text, path);

		free(path);
	}
	free(text);
}
