#include "record/marking/sites.h"

#include <fcntl.h>
#include <unistd.h>

#include "lib/formats/marks.h"
#include "lib/intern.h"
#include "lib/mapping.h"
#include "lib/symbols/lines.h"

/* This definition precedes the program's own for the same id in the side data, and so wins. */
static void store_name(struct output *output, u64 id, struct source_line found)
{
	size_t function = strlen(found.function) + 1, line = strlen(found.line) + 1;
	u32 words = ALIGN8(sizeof(struct definition) + function + line) / sizeof(u64);
	size_t size = sizeof(struct marks_chunk) + words * sizeof(u64);
	struct marks_chunk *chunk = xcalloc(size, 1);
	struct definition *name = (void *)chunk->words;

	*chunk = (struct marks_chunk){ .flags = CHUNK_DEFINITIONS, .room = words, .used = words };
	*name = (struct definition){ words, DEFINE_NAME, id };
	memcpy(name->strings, found.function, function);
	memcpy(name->strings + function, found.line, line);
	output_add(output, SIDE_MARKS, (u8 *)chunk + offsetof(struct marks_chunk, pid),
		   size - offsetof(struct marks_chunk, pid));
	free(chunk);
}

struct code_namer {
	struct output *output;
	struct lines lines;
	struct map named;
};

static void name_code_in(struct code_namer *n, struct bytes payload)
{
	struct marks_chunk chunk;
	struct bytes words = marks_chunk_of(payload, &chunk), texts;
	struct definition code;

	while ((chunk.flags & CHUNK_DEFINITIONS) && marks_next_definition(&words, &code, &texts)) {
		if (code.kind != DEFINE_CODE || map_get(&n->named, code.id))
			continue;
		map_put(&n->named, code.id, true);
		store_name(n->output, code.id,
			   lines_find(&n->lines, "", take_string(&texts), code.numbers[1],
				      code.numbers[0]));
	}
}

void sites_name(struct output *output)
{
	const char *path = intern_format("%s/" MARKS_FILE, output->folder);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct code_namer namer = { output };
	struct mapping file = { 0 };
	struct bytes rest, payload;

	if (fd < 0)
		return;
	mapping_open(&file, fd, path);
	close(fd);
	rest = file.bytes;
	for (u32 type; side_next(&rest, &type, &payload);) {
		if (type == SIDE_MARKS)
			name_code_in(&namer, payload);
		mapping_consumed(&file, payload.at, payload.size);
	}
	mapping_close(&file);
	lines_free(&namer.lines);
	map_free(&namer.named);
}
