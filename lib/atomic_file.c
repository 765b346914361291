#include "lib/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/context.h"
#include "lib/sys.h"

#define KEPT_OPEN \
	200 /* files. A usual conversion has fewer, and a process may as a rule have 1024 */

struct atomic_file {
	char *path, *hidden;
	char *folder; /* to be made, or NULL */
	int fd;
	atomic_bool named;
	struct atomic_file *next;
};

static struct atomic_files *all_files(void)
{
	return &context_current()->atomic_files;
}

static const int fatal_signals[] = { SIGHUP, SIGINT, SIGTERM, SIGPIPE };

static void unlink_hidden(const struct atomic_files *files)
{
	for (struct atomic_file *file = files->first; file; file = file->next)
		if (file->named)
			unlink(file->hidden);
}

void atomic_files_abandon(void)
{
	for (const struct context *context = context_current(); context; context = context->outer)
		unlink_hidden(&context->atomic_files);
}

static void die_tidily(int signal)
{
	atomic_files_abandon();
	raise(signal);
}

static void catch_signals(void)
{
	struct sigaction action = { .sa_handler = die_tidily, .sa_flags = SA_RESETHAND }, old;

	for (size_t i = 0; i < COUNT(fatal_signals); i++)
		if (sigaction(fatal_signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
			sigaction(fatal_signals[i], &action, NULL);
}

int atomic_file_failed(const char *path)
{
	bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;

	return fail("cannot write %s: %s\n  %s No earlier output was touched.", path,
		    strerror(errno),
		    full ? "Free some space, or name another place with -o."
			 : "Name another place with -o.");
}

static char *new_hidden_name(const char *here)
{
	struct atomic_files *files = all_files();

	if (!files->token && getentropy(&files->token, sizeof(files->token)))
		diag_fatal("cannot get a random name for the output: %s", strerror(errno));

	char *stem = xformat("%sptprv-%016llx-", here, files->token);
	char *name = xformat("%s%u", stem, files->serial++);

	if (files->guard && !(files->first && skip_prefix(files->first->hidden, stem)))
		files->guard(stem);
	free(stem);
	return name;
}

/*
 * The file is made in the folder of @neighbour. This function takes over @path. A file without a
 * name lasts only while it is open.
 */
static int add_file(char *path, const char *neighbour, const char *folder, bool stays_open)
{
	struct atomic_file *file = NEW(struct atomic_file);
	int where = (int)(base_name(neighbour) - neighbour);
	char *here = xformat("%.*s.", where, neighbour);
	struct stat st;

	file->path = path;
	file->folder = folder ? xstrdup(folder) : NULL;
	file->hidden = new_hidden_name(here);
	file->fd = -1;
	file->next = all_files()->first;
	all_files()->first = file;
	if (stat(path, &st) == 0 && !S_ISREG(st.st_mode)) {
		free(here);
		return fail("cannot write %s: it exists, and is not a plain file\n"
			    "  Name another place with -o.",
			    path);
	}
	if (stays_open && access("/proc/self/fd", X_OK) == 0)
		file->fd = open(here, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
	free(here);
	if (file->fd < 0) {
		catch_signals();
		file->fd = open(file->hidden, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
		file->named = file->fd >= 0;
	}
	return file->fd < 0 ? atomic_file_failed(path) : file->fd;
}

int atomic_file_open(const char *path)
{
	struct stat st;
	bool is_link = lstat(path, &st) == 0 && S_ISLNK(st.st_mode);
	char *target = (is_link ? realpath(path, NULL) : NULL) ?: xstrdup(path);

	return add_file(target, target, NULL, true);
}

int atomic_file_fill(int fd, const char *path, buffer *text)
{
	int err = fd < 0 ? -1 : 0;

	if (!err && write_all(fd, text->at, text->n))
		err = atomic_file_failed(path);
	vec_free(text);
	return err;
}

/* A network file system reports a full disk only now. */
static int close_file(struct atomic_file *file)
{
	int err = close(file->fd);

	file->fd = -1;
	return err ? atomic_file_failed(file->path) : 0;
}

int atomic_file_save_in(const char *folder, const char *name, buffer *text)
{
	char *path = xformat("%s/%s", folder, name);
	struct stat st;
	bool stays_open = all_files()->serial < KEPT_OPEN;
	int fd = stat(folder, &st) == 0 ? add_file(path, path, NULL, stays_open)
					: add_file(path, folder, folder, stays_open);

	if (atomic_file_fill(fd, folder, text))
		return -1;
	return stays_open ? 0 : close_file(all_files()->first);
}

static int give_hidden_name(struct atomic_file *file)
{
	char self[32];

	snprintf(self, sizeof(self), "/proc/self/fd/%d", file->fd);
	if (!file->named && linkat(AT_FDCWD, self, AT_FDCWD, file->hidden, AT_SYMLINK_FOLLOW))
		return atomic_file_failed(file->path);
	file->named = true;
	return 0;
}

const char *atomic_file_share(int fd)
{
	struct atomic_file *file = all_files()->first;

	while (file->fd != fd)
		file = file->next;
	catch_signals();
	return give_hidden_name(file) ? NULL : file->hidden;
}

/* Does everything that can fail for lack of space, before any earlier output is replaced. */
static int prepare(struct atomic_file *file)
{
	if (give_hidden_name(file))
		return -1;
	if (file->fd >= 0 && close_file(file))
		return -1;
	if (file->folder && mkdir(file->folder, 0777) && errno != EEXIST)
		return atomic_file_failed(file->path);
	return 0;
}

int atomic_files_publish(void)
{
	sigset_t all, old;
	int err = 0;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &old);
	for (struct atomic_file *file = all_files()->first; file && !err; file = file->next)
		err = prepare(file);
	for (struct atomic_file *file = all_files()->first; file && !err; file = file->next) {
		file->named = rename(file->hidden, file->path) != 0;
		if (file->named)
			err = fail("cannot replace %s: %s\n  Name another place with -o.",
				   file->path, strerror(errno));
	}
	atomic_files_discard();
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return err;
}

void atomic_files_discard(void)
{
	unlink_hidden(all_files());
	for (struct atomic_file *file = atomic_exchange(&all_files()->first, NULL), *next; file;
	     file = next) {
		next = file->next;
		if (file->fd >= 0)
			close(file->fd);
		free(file->path);
		free(file->hidden);
		free(file->folder);
		free(file);
	}
}
