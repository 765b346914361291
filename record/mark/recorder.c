// SPDX-License-Identifier: MIT
#include "record/mark/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "lib/formats/time_offset.h"
#include "record/mark/leftovers.h"

#define POPULATE_WRITE 23 /* MADV_, since Linux 5.14 */
#define SMALLEST_PAGE 4096

struct marks_control *control;
char recorder_folder[PATH_MAX];
uint64_t clock_offset;

static char control_path[PATH_MAX], path[PATH_MAX];
static ino_t inode;
static uint64_t namespace; /* 1 + what recorder_namespace() returns, once that is known */

static int open_raw(const char *file)
{
	return (int)syscall(SYS_openat, AT_FDCWD, file, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
}

/*
 * Allocates disk space before it is mapped: a store to a page without any would be SIGBUS, and a
 * file past its limit SIGXFSZ. Unlike fallocate(), a write works on every file system, and leaves
 * the pages in the cache in large pieces.
 */
static bool reserve_disk(int fd, uint64_t at, uint32_t size)
{
	static char zeros[RECORDER_PIECE];
	struct rlimit limit;

	errno = EFBIG;
	if (getrlimit(RLIMIT_FSIZE, &limit) || at + size > limit.rlim_cur)
		return false;
	errno = ENOSPC; /* a short write sets none */
	for (uint64_t end = at + size, piece; at < end; at += piece) {
		piece = MIN(end - at, sizeof(zeros));
		if (syscall(SYS_pwrite64, fd, zeros, piece, at) != (long)piece)
			return false;
	}
	return true;
}

/* A program that outlives its recorder may find a later recording under the same name. */
static bool is_our_file(int fd)
{
	struct stat st;

	errno = ENOENT;
	return fstat(fd, &st) == 0 && st.st_ino == inode;
}

/*
 * Faulting all pages in at once is cheaper, and the faults are not counted as the program's. An
 * older kernel cannot, so each page is touched here, and not later inside some region.
 */
static bool populate(volatile char *space, uint32_t size)
{
	if (madvise((void *)space, size, POPULATE_WRITE) == 0)
		return true;
	if (errno != EINVAL)
		return false;
	for (uint32_t at = 0; at < size; at += SMALLEST_PAGE)
		space[at] = 0;
	return true;
}

void *recorder_map(uint64_t at, uint32_t size)
{
	int fd = open_raw(path);
	void *space = MAP_FAILED;

	if (fd >= 0 && is_our_file(fd) && reserve_disk(fd, at, size))
		space = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)at);
	if (fd >= 0)
		syscall(SYS_close, fd);
	if (space != MAP_FAILED && !populate(space, size)) {
		munmap(space, size);
		space = MAP_FAILED;
		errno = errno == EFAULT ? ENOSPC : errno;
	}
	return space == MAP_FAILED ? NULL : space;
}

/* The kernel tells who holds a lock by the pid that the holder has in the asker's namespace. */
static bool sees_recorder_by_another_pid(void)
{
	struct flock lock = { .l_type = F_WRLCK };
	int fd = open_raw(control_path);
	bool held =
		fd >= 0 && syscall(SYS_fcntl, fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;

	if (fd >= 0)
		syscall(SYS_close, fd);
	return held && control->recorder && lock.l_pid != control->recorder;
}

static uint64_t take_serial(void)
{
	return __atomic_add_fetch(&control->serial, 1, __ATOMIC_RELAXED);
}

/*
 * The kernel reuses both a namespace's inode and the pids in it, and the recorder sees no fork
 * under those pids. So each process there takes a number. Without /proc that number is all there
 * is.
 */
static uint64_t find_namespace(void)
{
	struct stat ns;

	if (control->pid_namespace && stat("/proc/self/ns/pid", &ns) == 0)
		return ns.st_ino == control->pid_namespace ? 0 : take_serial() << 32 | ns.st_ino;
	return sees_recorder_by_another_pid() ? take_serial() : 0;
}

uint64_t recorder_namespace(void)
{
	uint64_t unknown = 0;

	if (!__atomic_load_n(&namespace, __ATOMIC_RELAXED))
		__atomic_compare_exchange_n(&namespace, &unknown, 1 + find_namespace(), false,
					    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
	return __atomic_load_n(&namespace, __ATOMIC_RELAXED) - 1;
}

void recorder_after_fork(void)
{
	namespace = 0;
	clock_offset = time_offset();
}

void recorder_connect(void)
{
	const char *folder = secure_getenv(MARKS_VARIABLE);
	struct marks_control *shared = MAP_FAILED;
	struct stat page, file;

	if (!folder || snprintf(control_path, sizeof(control_path), "%s/" MARKS_CONTROL, folder) >=
			       (int)sizeof(control_path))
		return;

	int fd = open_raw(control_path);

	if (fd < 0)
		return;
	if (fstat(fd, &page) == 0 &&
	    (size_t)page.st_size >= offsetof(struct marks_control, counters))
		shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	syscall(SYS_close, fd);
	if (shared == MAP_FAILED)
		return;
	snprintf(path, sizeof(path), "%s/" MARKS_FILE, folder);
	if (shared->magic != MARKS_MAGIC || shared->state == MARKS_CLOSED || stat(path, &file)) {
		munmap(shared, sizeof(*shared));
		return;
	}
	snprintf(recorder_folder, sizeof(recorder_folder), "%s", folder);
	inode = file.st_ino;
	clock_offset = time_offset();
	control = leftovers_clear(shared, page.st_ino, inode);
}
