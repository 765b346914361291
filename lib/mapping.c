#include "lib/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/mem.h"
#include "lib/name.h"
#include "lib/sys.h"

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(at, size) ((void)(at), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION ASAN_POISON_MEMORY_REGION
#endif

#define RESIDENT_BUDGET (16 * MIB)
#define FAULT_REACH (2 * MIB) /* a fault may map this much around its address */

struct mapped_file {
	struct bytes bytes;
	const char *name;
};

static VEC(struct mapped_file) mapped;

static const char *spool_folder(void)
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

int spool_open(const char *name)
{
	char *path = spool_template();
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		spool_failed(name);
	else
		unlink(path);
	free(path);
	return fd;
}

int spool_write(int spool, const void *data, size_t size, const char *name)
{
	return write_all(spool, data, size) ? spool_failed(name) : 0;
}

/* The zeros that fill the last page, in which a read past the end would go unnoticed. */
static size_t slack_after(struct bytes file)
{
	return -file.size % getpagesize();
}

static int map_file(struct mapping *m, int fd, const char *name)
{
	off_t size = lseek(fd, 0, SEEK_END);
	void *at = size > 0 ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;

	if (size < 0 || at == MAP_FAILED)
		return fail("%s: cannot map the file: %s\n"
			    "  Copy it to a local disk, or raise `ulimit -v`.",
			    name, strerror(errno));
	m->bytes = bytes_at(at, size);
	if (!size)
		return 0;
	vec_push(&mapped, (struct mapped_file){ m->bytes, name_of(name) });
	ASAN_POISON_MEMORY_REGION(m->bytes.at + size, slack_after(m->bytes));
	return 0;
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

int mapping_open_expecting(struct mapping *m, int fd, const char *name, const char *magic)
{
	struct stat st;

	*m = (struct mapping){ 0 };
	if (fstat(fd, &st) == 0 && S_ISREG(st.st_mode))
		return map_file(m, fd, name);

	int spool = spool_stream(fd, name, magic);

	if (spool < 0)
		return -1;

	int err = map_file(m, spool, name);

	close(spool);
	return err;
}

int mapping_open(struct mapping *m, int fd, const char *name)
{
	return mapping_open_expecting(m, fd, name, "");
}

static struct mapped_file *file_at(const void *address)
{
	vec_each(file, &mapped)
		if ((uintptr_t)address - (uintptr_t)file->bytes.at < file->bytes.size)
			return file;
	return NULL;
}

const char *mapping_name_at(const void *address)
{
	const struct mapped_file *file = file_at(address);

	return file ? file->name : NULL;
}

void mapping_close(struct mapping *m)
{
	struct mapped_file *file = file_at(m->bytes.at);

	if (file) {
		ASAN_UNPOISON_MEMORY_REGION(m->bytes.at + m->bytes.size, slack_after(m->bytes));
		munmap((void *)m->bytes.at, m->bytes.size);
		*file = mapped.at[--mapped.n];
	}
	*m = (struct mapping){ 0 };
}

void mapping_consumed(struct mapping *m, const u8 *from, size_t size)
{
	size_t start = from - m->bytes.at;

	if (!size)
		return;
	m->low = m->amount ? MIN(m->low, start) : start;
	m->high = m->amount ? MAX(m->high, start + size) : start + size;
	m->amount += size;
	if (m->amount < RESIDENT_BUDGET)
		return;

	size_t low = (m->low - MIN(m->low, FAULT_REACH)) & ~(FAULT_REACH - 1);
	size_t high = MIN(m->high + FAULT_REACH, m->bytes.size);

	madvise((void *)(m->bytes.at + low), high - low, MADV_DONTNEED);
	m->amount = 0;
}
