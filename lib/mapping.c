#include "lib/mapping.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/context.h"
#include "lib/intern.h"
#include "lib/spool.h"

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(at, size) ((void)(at), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION ASAN_POISON_MEMORY_REGION
#endif

#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22 /* from Linux 5.14; before it, pages come as they are read */
#endif

#define RESIDENT_BUDGET (4 * MIB) /* for each file, up to BUDGETS files */
#define BUDGETS 8
#define LONGEST_STEP (256 * KIB)
#define SHORTEST_STEP (4 * KIB)
#define OPENING_COST (128 * KIB) /* for what is read at either end, and not noted */
#define FAULT_REACH (2 * MIB) /* a fault may map this much around its address */

struct mapped_file {
	struct bytes bytes;
	const char *name;
	size_t low, high; /* around what has been read since pages were last given back */
	size_t picked; /* where the last read of mapping_picked() ended */
	struct pool_job job;
	size_t expected; /* where the pages start that the job maps */
};

static struct mappings *all_mappings(void)
{
	return &context_current()->mappings;
}

size_t mapping_step(void)
{
	return all_mappings()->step;
}

static void give_back(struct mapped_file *file)
{
	size_t low = (file->low - MIN(file->low, FAULT_REACH)) & ~(FAULT_REACH - 1);
	size_t high = MIN(file->high + FAULT_REACH, file->bytes.size);

	if (file->high)
		madvise((void *)(file->bytes.at + low), high - low, MADV_DONTNEED);
	file->low = SIZE_MAX;
	file->high = 0;
}

static void spend(size_t size)
{
	struct mappings *all = all_mappings();

	all->resident += size;
	if (all->resident < RESIDENT_BUDGET * MIN(all->files.n, BUDGETS))
		return;
	vec_each(file, &all->files)
		give_back(*file);
	all->resident = 0;
}

/* The zeros that fill the last page, in which a read past the end would go unnoticed. */
static size_t slack_after(struct bytes file)
{
	return -file.size % getpagesize();
}

static int map_file(struct mapping *m, int fd, const char *name)
{
	struct mappings *all = all_mappings();
	off_t size = lseek(fd, 0, SEEK_END);
	void *at = size > 0 ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;

	if (size < 0 || at == MAP_FAILED)
		return fail("%s: cannot map the file: %s\n"
			    "  Copy it to a local disk, or raise `ulimit -v`.",
			    name, strerror(errno));
	m->bytes = bytes_at(at, size);
	if (!size)
		return 0;
	spend(OPENING_COST);
	m->file = NEW(struct mapped_file);
	*m->file = (struct mapped_file){ m->bytes, intern(name), 0, size };
	vec_push(&all->files, m->file);
	all->step = MAX(LONGEST_STEP / all->files.n, SHORTEST_STEP);
	ASAN_POISON_MEMORY_REGION(m->bytes.at + size, slack_after(m->bytes));
	return 0;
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

const char *mapping_name_at(const void *address)
{
	vec_each(file, &all_mappings()->files)
		if ((uintptr_t)address - (uintptr_t)(*file)->bytes.at < (*file)->bytes.size)
			return (*file)->name;
	return NULL;
}

void mapping_close(struct mapping *m)
{
	if (m->file) {
		struct mappings *all = all_mappings();
		struct mapped_file **place = all->files.at;

		pool_await(&m->file->job);
		while (*place != m->file)
			place++;
		*place = all->files.at[--all->files.n];
		ASAN_UNPOISON_MEMORY_REGION(m->bytes.at + m->bytes.size, slack_after(m->bytes));
		munmap((void *)m->bytes.at, m->bytes.size);
		free(m->file);
	}
	*m = (struct mapping){ 0 };
}

void mapping_consumed(struct mapping *m, const u8 *from, size_t size)
{
	if (!size || !m->file)
		return;

	size_t start = from - m->bytes.at;

	m->file->low = MIN(m->file->low, start);
	m->file->high = MAX(m->file->high, start + size);
	spend(size);
}

void mapping_picked(struct mapping *m, const u8 *from, size_t size)
{
	if (!size || !m->file)
		return;

	size_t start = from - m->bytes.at;
	size_t leap = MIN(MIN(start - m->file->picked, FAULT_REACH), start);

	m->file->picked = start + size;
	mapping_consumed(m, from - leap, leap + size);
}

static void map_pages(struct pool_job *job)
{
	const struct mapped_file *file = container_of(job, struct mapped_file, job);

	madvise((void *)(file->bytes.at + file->expected), FAULT_REACH, MADV_POPULATE_READ);
}

void mapping_expect(struct mapping *m, const u8 *at)
{
	struct mapped_file *file = m->file;
	size_t start = ((at - m->bytes.at) & ~(FAULT_REACH - 1)) + 2 * FAULT_REACH;

	if (start == file->expected || start + FAULT_REACH > m->bytes.size)
		return;
	pool_await(&file->job);
	/* After a leap, the last job may have mapped pages that had been given back. */
	if (file->expected && file->expected + FAULT_REACH < start)
		mapping_consumed(m, m->bytes.at + file->expected, FAULT_REACH);
	file->expected = start;
	file->job.run = map_pages;
	pool_submit(&file->job);
}

void mappings_rest(void)
{
	vec_each(file, &all_mappings()->files)
		madvise((void *)(*file)->bytes.at, (*file)->bytes.size, MADV_DONTNEED);
	all_mappings()->resident = 0;
}
