#include "lib/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/sys.h"

struct draft {
	char *path, *hidden;
	char *folder; /* to be made, or NULL */
	int fd;
	atomic_bool named;
	struct draft *next;
};

/* A list, since a signal may walk it at any time. */
static struct draft *_Atomic drafts;

static const int fatal_signals[] = { SIGHUP, SIGINT, SIGTERM, SIGPIPE };

void atomic_files_abandon(void)
{
	for (struct draft *d = drafts; d; d = d->next)
		if (d->named)
			unlink(d->hidden);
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

/* Drafts are made in the folder of @neighbour. Takes over @path. */
static int add_draft(char *path, const char *neighbour, const char *folder)
{
	static unsigned serial;
	struct draft *d = NEW(struct draft);
	int where = (int)(base_name(neighbour) - neighbour);
	char *here = xformat("%.*s.", where, neighbour);
	struct stat st;

	d->path = path;
	d->folder = folder ? xstrdup(folder) : NULL;
	d->hidden = xformat("%sptprv-%d-%u", here, getpid(), serial++);
	d->fd = -1;
	d->next = drafts;
	drafts = d;
	if (stat(path, &st) == 0 && !S_ISREG(st.st_mode)) {
		free(here);
		return fail("cannot write %s: it exists, and is not a plain file\n"
			    "  Name another place with -o.",
			    path);
	}
	if (access("/proc/self/fd", X_OK) == 0)
		d->fd = open(here, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
	free(here);
	if (d->fd < 0) {
		catch_signals();
		d->fd = open(d->hidden, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
		d->named = d->fd >= 0;
	}
	return d->fd < 0 ? atomic_file_failed(path) : d->fd;
}

int atomic_file_open(const char *path)
{
	struct stat st;
	bool is_link = lstat(path, &st) == 0 && S_ISLNK(st.st_mode);
	char *target = (is_link ? realpath(path, NULL) : NULL) ?: xstrdup(path);

	return add_draft(target, target, NULL);
}

int atomic_file_open_in(const char *folder, const char *name)
{
	char *path = xformat("%s/%s", folder, name);
	struct stat st;

	if (stat(folder, &st) != 0)
		return add_draft(path, folder, folder);
	return add_draft(path, path, NULL);
}

int atomic_file_fill(int fd, const char *path, buffer *text)
{
	int err = fd < 0 ? -1 : write_all(fd, text->at, text->n) ? atomic_file_failed(path) : 0;

	vec_free(text);
	return err;
}

/* Everything that can fail for lack of space, before the first real name changes hands. */
static int prepare(struct draft *d)
{
	char self[32];

	snprintf(self, sizeof(self), "/proc/self/fd/%d", d->fd);
	if (!d->named && linkat(AT_FDCWD, self, AT_FDCWD, d->hidden, AT_SYMLINK_FOLLOW))
		return atomic_file_failed(d->path);
	d->named = true;

	/* A network file system reports a full disk only now. */
	int err = close(d->fd);

	d->fd = -1;
	if (err || (d->folder && mkdir(d->folder, 0777) && errno != EEXIST))
		return atomic_file_failed(d->path);
	return 0;
}

int atomic_files_publish(void)
{
	sigset_t all, old;
	int err = 0;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &old);
	for (struct draft *d = drafts; d && !err; d = d->next)
		err = prepare(d);
	for (struct draft *d = drafts; d && !err; d = d->next) {
		d->named = rename(d->hidden, d->path) != 0;
		if (d->named)
			err = fail("cannot replace %s: %s\n  Name another place with -o.", d->path,
				   strerror(errno));
	}
	atomic_files_discard();
	sigprocmask(SIG_SETMASK, &old, NULL);
	return err;
}

void atomic_files_discard(void)
{
	atomic_files_abandon();
	for (struct draft *d = atomic_exchange(&drafts, NULL), *next; d; d = next) {
		next = d->next;
		if (d->fd >= 0)
			close(d->fd);
		free(d->path);
		free(d->hidden);
		free(d->folder);
		free(d);
	}
}
