#include "record/process/family.h"

#include <dirent.h>
#include <unistd.h>

#include "lib/sys.h"

bool family_is_visible(void)
{
	char self[16] = "";

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	       strtol(self, NULL, 10) == getpid();
}

void family_add_threads(id_list *tids, s32 pid)
{
	char *path = xformat("/proc/%d/task", pid);
	DIR *folder = opendir(path);
	u64 tid;

	for (struct dirent *entry; folder && (entry = readdir(folder));)
		if (parse_number(entry->d_name, INT32_MAX, &tid))
			vec_push(tids, (s32)tid);
	if (folder)
		closedir(folder);
	free(path);
}

void family_add_children_of_thread(id_list *pids, s32 pid, s32 tid)
{
	char *list = read_text("/proc/%d/task/%d/children", pid, tid), *rest = list;

	for (s32 child; rest && (child = (s32)strtol(rest, &rest, 10)) > 0;)
		vec_push(pids, child);
	free(list);
}

void family_add_children(id_list *pids, s32 pid)
{
	id_list tids = { 0 };

	family_add_threads(&tids, pid);
	vec_each(tid, &tids)
		family_add_children_of_thread(pids, pid, *tid);
	vec_free(&tids);
}
