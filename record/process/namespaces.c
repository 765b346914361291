#include "record/process/namespaces.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/intern.h"
#include "lib/sys.h"

#define HELD_LIMIT 64 /* namespaces */
#define PROCESSES_LIMIT 4096 /* in one look */

static int open_in_process(s32 pid, const char *name, int flags)
{
	char *path = xformat("/proc/%d/%s", pid, name);
	int fd = open(path, flags | O_CLOEXEC);

	free(path);
	return fd;
}

static u64 inode_of(int fd)
{
	struct stat st;

	return fstat(fd, &st) ? 0 : st.st_ino;
}

/* A container's first process changes its root after it has got its namespace. */
static const char *hold_root(struct namespaces *all, s32 pid, int namespace)
{
	int root = open_in_process(pid, "root", O_PATH);
	u64 key = key_pair(inode_of(root), inode_of(namespace));

	if (root >= 0 && !map_ptr(&all->roots, key) && all->roots.n < HELD_LIMIT) {
		map_put_ptr(&all->roots, key, intern_format("/proc/self/fd/%d", root));
		vec_push(&all->descriptors, root);
		vec_push(&all->descriptors, fcntl(namespace, F_DUPFD_CLOEXEC, 0));
	} else {
		close(root);
	}
	return map_ptr(&all->roots, key);
}

/* The line has the pid in each namespace, from ours inwards. */
static s32 innermost_pid(s32 pid)
{
	char *status = read_text("/proc/%d/status", pid);
	char *rest = status ? strstr(status, "\nNSpid:") : NULL;

	if (rest)
		rest += strlen("\nNSpid:");
	while (rest && *rest == '\t')
		pid = (s32)strtol(rest, &rest, 10);
	free(status);
	return pid;
}

static void look_at(struct namespaces *all, s32 pid, u64 own)
{
	int namespace = open_in_process(pid, "ns/mnt", O_RDONLY);
	const char *root = namespace >= 0 && inode_of(namespace) != own
				   ? hold_root(all, pid, namespace)
				   : NULL;

	close(namespace);
	if (!root)
		return;

	struct process_view *view = map_ptr(&all->views, pid) ?: NEW(struct process_view);

	*view = (struct process_view){ root, view->pid ?: innermost_pid(pid) };
	map_put_ptr(&all->views, pid, view);
}

void namespaces_look(struct namespaces *all, const s32 *pids, size_t count)
{
	id_list family = { 0 };
	struct stat own;

	if (!family_is_visible() || stat("/proc/self/ns/mnt", &own))
		return;
	for (size_t i = 0; i < count; i++)
		vec_push(&family, pids[i]);
	for (size_t i = 0; i < MIN(family.n, PROCESSES_LIMIT); i++) {
		look_at(all, family.at[i], own.st_ino);
		family_add_children(&family, family.at[i]);
	}
	vec_free(&family);
}

const struct process_view *namespaces_view(const struct namespaces *all, s32 pid)
{
	return map_ptr(&all->views, pid);
}

void namespaces_close(struct namespaces *all)
{
	vec_each(fd, &all->descriptors)
		close(*fd);
	vec_free(&all->descriptors);
	map_free_all(&all->views);
	map_free(&all->roots);
}
