#include "lib/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/mem.h"
#include "lib/sys.h"

const char *spool_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/tmp";
}

static int spool_failed(const char *name)
{
	return fail("%s: cannot keep a temporary copy in %s: %s\n"
		    "  Set TMPDIR to a folder with room for it.",
		    name, spool_folder(), strerror(errno));
}

char *spool_template(void)
{
	return xformat("%s/ptprv-XXXXXX", spool_folder());
}

int spool_try_open(void)
{
	char *path = spool_template();
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd >= 0)
		unlink(path);
	free(path);
	return fd;
}

int spool_open(const char *name)
{
	int fd = spool_try_open();

	return fd < 0 ? spool_failed(name) : fd;
}

int spool_write(int spool, const void *data, size_t size, const char *name)
{
	return write_all(spool, data, size) ? spool_failed(name) : 0;
}

static int copy_stream(int spool, int fd, const char *name, const char *magic)
{
	u8 block[64 * KIB];
	size_t unchecked = strlen(magic);
	bool foreign = false;

	for (ssize_t n; (unchecked || !foreign) && (n = read(fd, block, sizeof(block)));) {
		if (n < 0 && errno != EINTR)
			return fail("cannot read %s: %s", name, strerror(errno));
		if (n > 0 && spool_write(spool, block, n, name))
			return -1;
		for (ssize_t i = 0; i < n && unchecked; i++, unchecked--)
			foreign |= block[i] != (u8)*magic++;
	}
	return 0;
}

int spool_stream(int fd, const char *name, const char *magic)
{
	int spool = spool_open(name);

	if (spool >= 0 && copy_stream(spool, fd, name, magic)) {
		close(spool);
		return -1;
	}
	return spool;
}
