#include "decode/nanos6/folders.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/intern.h"
#include "lib/sys.h"

static bool has_streams(const char *folder)
{
	char *metadata = xformat("%s/metadata", folder);
	bool found = access(metadata, F_OK) == 0;

	free(metadata);
	return found;
}

static char *streams_in(const char *folder, const char *below)
{
	char *path = xformat("%s%s", folder, below);

	if (has_streams(path))
		return path;
	free(path);
	return NULL;
}

static bool add_rank(const char *folder, rank_folders_list *ranks)
{
	static const struct {
		const char *user, *kernel;
	} layouts[] = {
		{ "/ctf/user", "/ctf/kernel" },
		{ "/ctf/ust/uid/1000/64-bit", "/ctf/kernel" },
		{ "/user", "/kernel" },
		{ "/ust/uid/1000/64-bit", "/kernel" },
		{ "/uid/1000/64-bit" },
		{ "/1000/64-bit" },
		{ "/64-bit" },
		{ "" },
	};

	for (size_t i = 0; i < COUNT(layouts); i++) {
		char *user = streams_in(folder, layouts[i].user);

		if (!user)
			continue;

		char *kernel = layouts[i].kernel ? streams_in(folder, layouts[i].kernel) : NULL;

		vec_push(ranks, (struct rank_folders){ intern(folder), user, kernel });
		return true;
	}
	return false;
}

static int is_number(const struct dirent *entry)
{
	return !entry->d_name[strspn(entry->d_name, "0123456789")];
}

void nanos6_find_ranks(const char *path, rank_folders_list *found)
{
	struct dirent **entries = NULL;
	int count = add_rank(path, found) ? 0 : scandir(path, &entries, is_number, versionsort);

	for (int i = 0; i < count; i++) {
		add_rank(intern_format("%s%s%s", path, ends_with(path, "/") ? "" : "/",
				       entries[i]->d_name),
			 found);
		free(entries[i]);
	}
	free(entries);
}

void rank_folders_free(struct rank_folders *folders)
{
	free(folders->user);
	free(folders->kernel);
}

bool nanos6_recognises(const char *path)
{
	rank_folders_list ranks = { 0 };

	nanos6_find_ranks(path, &ranks);

	bool found = ranks.n;

	vec_each(rank, &ranks)
		rank_folders_free(rank);
	vec_free(&ranks);
	return found;
}
