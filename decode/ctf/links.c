#include "decode/ctf/links.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "lib/mapping.h"
#include "lib/spool.h"
#include "lib/sys.h"
#include "lib/intern.h"

#define MAGIC "\xc1\x1f\xfc\xc1"
#define HEADER_SIZE 10 /* with the stream's class and its CPU */

static void list_files(const char *folder, strings *paths)
{
	char *whole = realpath(folder, NULL);
	DIR *dir = whole ? opendir(whole) : NULL;

	for (const struct dirent *entry; dir && (entry = readdir(dir));)
		if (entry->d_name[0] != '.')
			strings_add(paths, "%s/%s", whole, entry->d_name);
	if (dir)
		closedir(dir);
	free(whole);
}

/*
 * Whether libbabeltrace2 would refuse a file. One that cannot be read is left in, so that it
 * reports why.
 */
static bool is_refused(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char header[HEADER_SIZE];

	if (fd < 0)
		return false;

	ssize_t size = read(fd, header, sizeof(header));

	close(fd);
	return size > 0 && !ends_with(path, "/metadata") &&
	       (size < HEADER_SIZE || memcmp(header, MAGIC, strlen(MAGIC)) != 0);
}

static bool link_all(const strings *paths, const char *folder)
{
	bool done = true;

	vec_each(path, paths)
		done = done &&
		       (is_refused(*path) ||
			symlink(*path, intern_format("%s%s", folder, strrchr(*path, '/'))) == 0);
	return done;
}

char *ctf_links_make(const char *folder)
{
	strings paths = { 0 };
	char *links = NULL;

	list_files(folder, &paths);
	vec_each(path, &paths)
		if (!links && is_refused(*path))
			links = spool_template();
	if (links && !mkdtemp(links)) {
		free(links);
		links = NULL;
	}
	if (links && !link_all(&paths, links)) {
		ctf_links_remove(links);
		links = NULL;
	}
	strings_free(&paths);
	return links;
}

void ctf_links_remove(char *links)
{
	if (links)
		remove_all(links);
	free(links);
}
