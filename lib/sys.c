#include "lib/sys.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "lib/mem.h"

#define AT_POSITION U64_MAX

int pwrite_all(int fd, const void *data, size_t size, u64 offset)
{
	for (size_t done = 0; done < size;) {
		const char *rest = (const char *)data + done;
		ssize_t n = offset == AT_POSITION
				    ? write(fd, rest, size - done)
				    : pwrite(fd, rest, size - done, (off_t)(offset + done));

		if (n < 0 && errno != EINTR)
			return -1;
		done += MAX(n, 0);
	}
	return 0;
}

int write_all(int fd, const void *data, size_t size)
{
	return pwrite_all(fd, data, size, AT_POSITION);
}

static int remove_entry(const char *path, const struct stat *st, int kind, struct FTW *walk)
{
	(void)st, (void)kind, (void)walk;
	return remove(path);
}

void remove_all(const char *path)
{
	nftw(path, remove_entry, OPEN_FOLDERS, FTW_PHYS | FTW_DEPTH);
}

char *read_to_end(int fd)
{
	buffer text = { 0 };
	ssize_t n;

	do {
		vec_reserve(&text, 4 * KIB);
		n = read(fd, text.at + text.n, text.room - text.n);
		text.n += MAX(n, 0);
	} while (n > 0 || (n < 0 && errno == EINTR));
	if (n < 0) {
		vec_free(&text);
		return NULL;
	}
	while (text.n && isspace(*vec_last(&text)))
		text.n--;
	vec_push(&text, 0);
	return (char *)text.at;
}

static PRINTF(1, 0) char *vread_text(const char *format, va_list args)
{
	char path[PATH_MAX];

	vsnprintf(path, sizeof(path), format, args);

	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return NULL;

	char *text = read_to_end(fd);

	close(fd);
	return text;
}

char *read_text(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = vread_text(format, args);
	va_end(args);
	return text;
}

s64 read_number(int base, s64 otherwise, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = vread_text(format, args), *end = text;
	va_end(args);

	s64 value = text ? strtoll(text, &end, base) : 0;

	if (end == text)
		value = otherwise;
	free(text);
	return value;
}

bool parse_number(const char *text, u64 max, u64 *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, 10);
	return isdigit((u8)*text) && !*end && !errno && *value <= max;
}

char *installed_file(const char *path)
{
	char self[PATH_MAX];

	if (!realpath("/proc/self/exe", self))
		return NULL;

	char *rough = xformat("%.*s../%s", (int)(base_name(self) - self), self, path);
	char *found = realpath(rough, NULL);

	free(rough);
	return found;
}

static struct amount scaled(u64 value, const char *const units[4])
{
	struct amount amount;
	double size = (double)value;
	int unit = 0;

	for (; size >= 999.5 && unit < 3; unit++)
		size /= 1000;

	int decimals = unit ? (size < 99.95) + (size < 9.995) : 0; /* for three digits in all */

	snprintf(amount.text, sizeof(amount.text), "%.*f %s", decimals, size, units[unit]);
	return amount;
}

struct amount amount_bytes(u64 bytes)
{
	return scaled(bytes, (const char *const[]){ "bytes", "kB", "MB", "GB" });
}

struct amount amount_ns(u64 ns)
{
	return scaled(ns, (const char *const[]){ "ns", "us", "ms", "s" });
}

bool same_file(const char *a, const char *b)
{
	struct stat x, y;

	return stat(a, &x) == 0 && stat(b, &y) == 0 && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

/* Without a lock, a client of NFS writes whole pages back, with what it last saw of their rest. */
int pwrite_shared(int fd, const void *data, size_t size, u64 offset)
{
	struct flock range = { .l_type = F_WRLCK, .l_start = (off_t)offset, .l_len = (off_t)size };
	struct statfs fs;

	if (!size || (fstatfs(fd, &fs) == 0 && fs.f_type != NFS_SUPER_MAGIC))
		return pwrite_all(fd, data, size, offset);
	if (TEMP_FAILURE_RETRY(fcntl(fd, F_SETLKW, &range)) || pwrite_all(fd, data, size, offset))
		return -1;
	range.l_type = F_UNLCK;
	return fcntl(fd, F_SETLK, &range);
}
