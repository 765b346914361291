#include "lib/symbols/symbol_map.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/stat.h>

#include "lib/heap.h"
#include "lib/intern.h"

#define JIT_FILE_LIMIT (256 * MIB)
#define KERNEL_FUNCTION_LIMIT (128 * KIB) /* the list has no sizes, and gaps between modules */

static void add(struct symbol_map *map, u64 address, u64 size, const char *name)
{
	vec_push(&map->symbols, (struct mapped_symbol){ address, size, map->names.n });
	buffer_add(&map->names, name, strlen(name) + 1);
}

/* The names are in the order of their lines. */
static int by_address(const void *pa, const void *pb)
{
	const struct mapped_symbol *a = pa, *b = pb;

	return COMPARE(a->address, b->address) ?: COMPARE(a->name, b->name);
}

/* Reads as much of a line as fits. Returns false at the end, or at a line that is not finished. */
static bool read_line(FILE *file, char *line, size_t size)
{
	size_t n = 0;
	int c;

	while ((c = getc_unlocked(file)) != '\n' && c != EOF)
		if (n + 1 < size)
			line[n++] = (char)c;
	line[n - (n && line[n - 1] == '\r')] = '\0';
	return c != EOF || n;
}

/* Takes a hexadecimal number and the blanks after it. */
static bool take_hex(char **text, u64 *number)
{
	if (!isxdigit((u8) * *text))
		return false;
	*number = strtoull(*text, text, 16);

	size_t blanks = strspn(*text, " \t");

	*text += blanks;
	return blanks;
}

static u64 end_of(const struct mapped_symbol *symbol)
{
	return symbol->address + symbol->size;
}

static void mark_reused(struct symbol_map *map)
{
	struct mapped_symbol *furthest = NULL;

	vec_each(symbol, &map->symbols) {
		if (furthest && symbol->address < end_of(furthest) &&
		    (furthest->is_reused ||
		     !streq(symbol_map_name(map, furthest), symbol_map_name(map, symbol))))
			furthest->is_reused = symbol->is_reused = true;
		if (!furthest || end_of(symbol) >= end_of(furthest))
			furthest = symbol;
	}
}

/* A JIT writes new code over old code, so at each address the last line that has it holds. */
static void drop_older_code(struct symbol_map *map)
{
	struct symbol_map parts = { .names = map->names };
	heap begun = { 0 }; /* the latest line first */
	u64 at = 0;

	vec_sort(&map->symbols, by_address);
	mark_reused(map);
	for (size_t i = 0; i <= map->symbols.n; i++) {
		u64 next = i < map->symbols.n ? map->symbols.at[i].address : U64_MAX;

		while (begun.n && at < next) {
			const struct mapped_symbol *top = begun.at->item;
			u64 end = MIN(end_of(top), next);

			if (at < end)
				vec_push(&parts.symbols,
					 (struct mapped_symbol){ at, end - at, top->name,
								 top->is_reused });
			at = MAX(at, end);
			if (end_of(top) <= at)
				heap_pop(&begun);
		}
		at = next;
		if (i < map->symbols.n)
			heap_push(&begun, (struct heap_entry){ ~map->symbols.at[i].name,
							       .item = &map->symbols.at[i] });
	}
	vec_free(&begun);
	vec_free(&map->symbols);
	*map = parts;
}

const char *symbol_map_read_jit(struct symbol_map *map, const char *path, time_t since)
{
	char line[NAME_LIMIT];
	struct stat st;
	u64 address, size, wrong = 0;

	if (stat(path, &st) || st.st_mtime < since)
		return NULL;
	if (!S_ISREG(st.st_mode))
		return "it is not a plain file";
	if ((u64)st.st_size > JIT_FILE_LIMIT)
		return "it is past the limit of 256 MiB";

	FILE *file = fopen(path, "re");

	if (!file)
		return "it may not be read";
	while (ftell(file) < st.st_size && read_line(file, line, sizeof(line))) {
		char *rest = line + (skip_prefix(line, "\xef\xbb\xbf") ? 3 : 0);

		if (!take_hex(&rest, &address) || !take_hex(&rest, &size) || !*rest ||
		    address + size < address)
			wrong += *line != '\0';
		else if (size)
			add(map, address, size, rest);
	}
	fclose(file);
	drop_older_code(map);
	return wrong ? intern_format("%llu of its lines are not \"START SIZE NAME\"", wrong) : NULL;
}

/* Of several names for one address, the one with the fewest underscores in front holds. */
static void end_at_next(struct symbol_map *map)
{
	size_t kept = 0;

	vec_sort(&map->symbols, by_address);
	vec_each(symbol, &map->symbols) {
		struct mapped_symbol *last = kept ? &map->symbols.at[kept - 1] : NULL;

		if (last && last->address == symbol->address) {
			if (strspn(symbol_map_name(map, symbol), "_") <=
			    strspn(symbol_map_name(map, last), "_"))
				*last = *symbol;
			continue;
		}
		if (last)
			last->size = MIN(last->size, symbol->address - last->address);
		map->symbols.at[kept++] = *symbol;
	}
	map->symbols.n = kept;
}

u64 symbol_map_read_kernel(struct symbol_map *map)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	char line[NAME_LIMIT];
	u64 address, text = 0;

	if (!file)
		return 0;
	while (read_line(file, line, sizeof(line))) {
		char *rest = line;

		if (!take_hex(&rest, &address) || !address || strlen(rest) < 3)
			continue;
		if (streq(rest + 2, "_text"))
			text = address;
		if (strchr("tTwW", *rest))
			add(map, address, streq(rest + 2, "_etext") ? 0 : KERNEL_FUNCTION_LIMIT,
			    rest + 2);
	}
	fclose(file);
	end_at_next(map);
	return text;
}

const struct mapped_symbol *symbol_map_find(const struct symbol_map *map, u64 address)
{
	size_t after = vec_count_upto(&map->symbols, address, address);
	const struct mapped_symbol *symbol = after ? &map->symbols.at[after - 1] : NULL;

	return symbol && address - symbol->address < symbol->size ? symbol : NULL;
}

void symbol_map_free(struct symbol_map *map)
{
	vec_free(&map->symbols);
	vec_free(&map->names);
}
