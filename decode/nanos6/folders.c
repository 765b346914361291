/* Where each version of Nanos6 puts its streams. Any folder on the way there names the trace. */
#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decode/nanos6/rank.h"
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

static bool add_rank(const char *folder, rank_list *ranks)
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

		struct rank *rank = NEW(struct rank);

		rank->source.name = intern(folder);
		rank->user_folder = user;
		rank->kernel_folder =
			layouts[i].kernel ? streams_in(folder, layouts[i].kernel) : NULL;
		vec_push(ranks, rank);
		return true;
	}
	return false;
}

static int is_number(const struct dirent *entry)
{
	return !entry->d_name[strspn(entry->d_name, "0123456789")];
}

void nanos6_find_ranks(const char *path, rank_list *ranks)
{
	struct dirent **entries = NULL;
	int count = add_rank(path, ranks) ? 0 : scandir(path, &entries, is_number, versionsort);

	for (int i = 0; i < count; i++) {
		add_rank(intern_format("%s%s%s", path, ends_with(path, "/") ? "" : "/",
				       entries[i]->d_name),
			 ranks);
		free(entries[i]);
	}
	free(entries);
}

bool nanos6_recognises(const char *path)
{
	rank_list ranks = { 0 };

	nanos6_find_ranks(path, &ranks);

	bool found = ranks.n;

	vec_each(rank, &ranks)
		nanos6_close(&(*rank)->source);
	vec_free(&ranks);
	return found;
}
