#include "record/files/output.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/intern.h"
#include "lib/mapping.h"
#include "lib/sys.h"
#include "record/files/chunks.h"

#define IN_MEMORY "/dev/shm"
#define WAY_OUT "\n  Name another place with -o."

static int cannot_write(const char *path)
{
	return fail("cannot write %s: %s" WAY_OUT, path, strerror(errno));
}

/* Under `sudo pt-record`, a file that root made is given to the user who ran sudo. */
static int give_to_user(const char *path, const struct stat *st, int kind, struct FTW *walk)
{
	u64 user, group;

	(void)kind, (void)walk;
	if (st->st_uid == 0 && (S_ISDIR(st->st_mode) || st->st_nlink == 1) &&
	    parse_number(getenv("SUDO_UID") ?: "", UINT32_MAX, &user) &&
	    parse_number(getenv("SUDO_GID") ?: "", UINT32_MAX, &group) && lchown(path, user, group))
		diag_warn("%s still belongs to root: %s", path, strerror(errno));
	return 0;
}

static void give_all_to_user(const char *path)
{
	if (geteuid() == 0)
		nftw(path, give_to_user, OPEN_FOLDERS, FTW_PHYS | FTW_DEPTH);
}

static bool has_file(const char *folder, const char *name)
{
	char *path = xformat("%s/%s", folder, name);
	bool found = faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0;

	free(path);
	return found;
}

/*
 * Only a regular file or a recording's folder may be replaced. Such a folder holds a file named
 * @member.
 */
static int check_replaceable(const char *path, const char *suffix, const char *member)
{
	char *name = xformat("%s%s", path, suffix);
	struct stat st;
	int err = 0;

	if (stat(name, &st) == 0 && !S_ISREG(st.st_mode) && !has_file(name, member))
		err = fail("cannot write %s: it exists, and is not a recording" WAY_OUT, name);
	free(name);
	return err;
}

static int in_use(const char *path)
{
	return fail("another pt-record is writing %s" WAY_OUT, path);
}

/* A pt-record holds a lock on its side data while it runs. */
static int check_unused(const char *path)
{
	char *side = xformat("%s" SIDE_FOLDER_SUFFIX "/" SIDE_FILE, path);
	int fd = open(side, O_RDONLY | O_CLOEXEC);
	bool used = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;

	close(fd);
	free(side);
	return used ? in_use(path) : 0;
}

static int check_path(const char *path)
{
	if (streq(path, "-"))
		return fail("cannot record to standard output, which is the program's\n"
			    "  Name a file with -o.");
	if (!*base_name(path))
		return fail("cannot write '%s': it is not a file's name" WAY_OUT, path);
	if (check_replaceable(path, "", "data") || check_replaceable(path, ".old", "data") ||
	    check_replaceable(path, SIDE_FOLDER_SUFFIX, SIDE_FILE) ||
	    check_replaceable(path, ".old" SIDE_FOLDER_SUFFIX, SIDE_FILE))
		return -1;
	return check_unused(path);
}

static int link_to_scratch(const struct output *output, const char *name)
{
	return symlink(intern_format("%s/%s", output->scratch, name),
		       intern_format("%s/%s", output->folder, name));
}

static int make_scratch(struct output *output, const char *tmpdir, bool with_marks)
{
	char *place = realpath(tmpdir, NULL),
	     *scratch = xformat("%s/pt-record-XXXXXX", place ?: tmpdir);

	free(place);
	if (!mkdtemp(scratch)) {
		free(scratch);
		return fail("cannot write in %s: %s\n  Name another place with --tmpdir.", tmpdir,
			    strerror(errno));
	}
	free(output->scratch);
	output->scratch = scratch;
	if (link_to_scratch(output, SIDE_FILE) ||
	    (with_marks && link_to_scratch(output, MARKS_FILE)))
		return cannot_write(output->folder);
	return 0;
}

int output_open(struct output *output, const struct output_settings *settings)
{
	const char *path = settings->path, *tmpdir = settings->tmpdir;
	struct side_mark mark = side_mark(0);

	if (!tmpdir && settings->prefers_memory && access(IN_MEMORY, W_OK) == 0)
		tmpdir = IN_MEMORY;
	*output = (struct output){ .path = path,
				   .all_paths = settings->all_paths,
				   .side = -1,
				   .began = time(NULL),
				   .had_earlier = access(path, F_OK) == 0 };
	if (check_path(path))
		return -1;

	char *folder = xformat("%s" SIDE_FOLDER_SUFFIX "-XXXXXX", path);

	if (!mkdtemp(folder)) {
		free(folder);
		return cannot_write(path);
	}
	output->folder = folder;
	output->scratch = xstrdup(folder);
	output->perf_path =
		settings->perf_names_files ? xstrdup(path) : xformat("%s/perf.data", folder);

	if (tmpdir && make_scratch(output, tmpdir, settings->with_marks))
		return -1;

	char *side = xformat("%s/" SIDE_FILE, output->scratch);

	output->side = open(side, O_CREAT | O_EXCL | O_RDWR | O_APPEND | O_CLOEXEC, 0600);
	free(side);
	if (output->side < 0 || write_all(output->side, &mark, sizeof(mark)))
		return cannot_write(path);
	flock(output->side, LOCK_EX | LOCK_NB);
	return 0;
}

static bool is_in_folder(const struct output *output)
{
	return !streq(output->perf_path, output->path);
}

void output_prepare(const struct output *output, bool through_sudo)
{
	if (!is_in_folder(output))
		return;
	remove_all(output->perf_path);
	/* perf reuses an empty file, so the recording belongs to the user and not to root. */
	if (through_sudo)
		close(open(output->perf_path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600));
}

/* Renames @from over @to, even if @to is a folder. A missing @from is no error. */
static int move(const char *from, const char *to)
{
	struct stat st;

	if (lstat(from, &st) == 0 && lstat(to, &st) == 0 && rename(from, to) != 0)
		remove_all(to);
	return rename(from, to) && errno != ENOENT ? cannot_write(to) : 0;
}

static int take_names(struct output *output)
{
	char *side = xformat("%s" SIDE_FOLDER_SUFFIX, output->path);
	char *old = xformat("%s.old", output->path),
	     *old_side = xformat("%s" SIDE_FOLDER_SUFFIX, old);
	/* If perf names its files, it has already moved the earlier recording. */
	bool has_earlier =
		is_in_folder(output) ? access(output->path, F_OK) == 0 : output->had_earlier;
	int err = check_unused(output->path);

	if (!err && has_earlier) {
		remove_all(old_side);
		if (is_in_folder(output))
			err = move(output->path, old);
		if (!err)
			err = move(side, old_side);
	}
	if (!err && is_in_folder(output))
		err = move(output->perf_path, output->path);
	if (!err)
		err = move(output->folder, side);
	if (!err) {
		if (streq(output->scratch, output->folder)) {
			free(output->scratch);
			output->scratch = xstrdup(side);
		}
		free(output->folder);
		output->folder = xstrdup(side);
		give_all_to_user(side);
		give_all_to_user(output->path);
	}
	free(side);
	free(old);
	free(old_side);
	return err;
}

/*
 * The lock keeps two recorders from claiming one name at once. A recorder that gets the lock after
 * its file was removed finds the name in use. Some file systems have no locks, and there the claim
 * goes ahead.
 */
int output_claim(struct output *output)
{
	const char *lock = intern_format("%s" SIDE_FOLDER_SUFFIX "-lock", output->path);
	int fd = open(lock, O_CREAT | O_RDWR | O_NOFOLLOW | O_CLOEXEC, 0600);
	bool is_held = flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
	int err = is_held ? in_use(output->path) : take_names(output);

	if (fd >= 0 && !is_held)
		unlink(lock);
	close(fd);
	return err;
}

void output_add(struct output *output, enum side_type type, const void *data, size_t size)
{
	off_t whole = lseek(output->side, 0, SEEK_END);
	buffer record = { 0 };

	side_add(&record, type, data, size);
	if (write_all(output->side, record.at, record.n)) {
		output->side_error = output->side_error ?: errno;
		/* Half a record would hide all later records from the reader. */
		if (ftruncate(output->side, whole))
			output->side_error = errno;
	}
	vec_free(&record);
}

void output_add_named(struct output *output, enum side_type type, const char *name,
		      const void *data, size_t size)
{
	buffer payload = { 0 };

	buffer_add(&payload, name, strlen(name) + 1);
	buffer_add(&payload, data, size);
	output_add(output, type, payload.at, payload.n);
	vec_free(&payload);
}

void output_add_fact(struct output *output, const char *key, const char *value)
{
	if (value)
		output_add_named(output, SIDE_FACT, key, value, strlen(value) + 1);
}

void output_add_program(struct output *output, s32 pid, s32 rank)
{
	vec_push(&output->programs, pid);
	output_add(output, SIDE_PROGRAM, &(struct side_program){ pid, rank },
		   sizeof(struct side_program));
}

/* A glob() pattern for @path with the date that perf appends. The caller frees. */
static char *pattern_of_dated(const char *path)
{
	buffer pattern = { 0 };

	for (; *path; path++)
		buffer_printf(&pattern, strchr("[*?\\", *path) ? "\\%c" : "%c", *path);
	buffer_printf(&pattern, ".2[0-9][0-9][0-9][0-9][0-9][0-9][0-9]*[0-9]");
	return (char *)pattern.at;
}

strings output_files(const struct output *output)
{
	char *pattern = pattern_of_dated(output->path);
	strings files = { 0 };
	struct stat st;
	glob_t dated;

	if (access(output->path, F_OK) == 0)
		strings_add(&files, "%s", output->path);
	if (!is_in_folder(output) && glob(pattern, 0, NULL, &dated) == 0) {
		for (size_t i = 0; i < dated.gl_pathc; i++)
			if (stat(dated.gl_pathv[i], &st) == 0 && st.st_mtime >= output->began)
				strings_add(&files, "%s", dated.gl_pathv[i]);
		globfree(&dated);
	}
	free(pattern);
	return files;
}

static int append(int fd, struct mapping *side, const char *folder)
{
	off_t start = lseek(fd, 0, SEEK_END);

	for (struct bytes rest = side->bytes; rest.size;) {
		struct bytes part = take(&rest, MIN(rest.size, MIB));

		if (write_all(fd, part.at, part.size))
			return -1;
		mapping_consumed(side, part.at, part.size);
	}
	if (chunks_copy(folder, fd))
		return -1;

	struct side_mark mark = side_mark(lseek(fd, 0, SEEK_END) - start - sizeof(mark));

	return write_all(fd, &mark, sizeof(mark));
}

static bool is_elsewhere(const struct output *output)
{
	return !streq(output->scratch, output->folder);
}

const char *output_place_of_side_data(const struct output *output)
{
	if (!is_elsewhere(output))
		return output->folder;
	return intern_format("%s (only links to %s)", output->folder, output->scratch);
}

int output_complete(struct output *output, const char *path)
{
	char *file = xformat(has_file(path, "data") ? "%s/data" : "%s", path);
	int fd = open(file, O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
	off_t size = lseek(fd, 0, SEEK_END);
	struct mapping side = { 0 };
	int err = fd < 0 ? -1 : mapping_open(&side, output->side, path);

	if (!err)
		err = append(fd, &side, output->scratch);
	if (err) {
		diag_warn("cannot add the side data to %s: %s\n"
			  "  It stays in %s, where pt-report finds it. Copy the two together%s",
			  file, strerror(errno), output_place_of_side_data(output),
			  is_elsewhere(output) ? " soon, by cp -rL." : ".");
		if (fd >= 0 && ftruncate(fd, size))
			diag_warn("%s ends in a part of it", file);
	} else {
		output->appended += lseek(fd, 0, SEEK_END) - size;
	}
	if (output->side_error)
		diag_warn("some of the side data could not be written: %s",
			  strerror(output->side_error));
	mapping_close(&side);
	close(fd);
	free(file);
	give_all_to_user(path);
	return err;
}

void output_close(struct output *output, bool keep_folder)
{
	close(output->side);
	if (output->folder && !keep_folder) {
		remove_all(output->scratch);
		remove_all(output->folder);
	} else if (output->folder) {
		give_all_to_user(output->scratch);
	}
	free(output->scratch);
	free(output->folder);
	free(output->perf_path);
	vec_free(&output->programs);
}
